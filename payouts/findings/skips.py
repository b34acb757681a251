"""What may keep a test from running, or from failing."""

import ast
from collections.abc import Iterable, Iterator

from payouts.findings.cases import constants_of
from payouts.source.python import Function, last_name

SKIPS = {"skip", "skipif", "skipIf", "skipUnless", "skipTest", "SkipTest", "xfail", "expectedFailure"}
SKIPS |= {"importorskip"}
# No task is graded on these, so a skip on them hides no failure.
ELSEWHERE = {
    "sys.platform": {"win", "win32", "cygwin", "darwin", "emscripten", "wasi"},
    "os.name": {"nt"},
    "platform.system()": {"Windows", "Darwin"},
    "platform.python_implementation()": {"PyPy"},
    "sys.implementation.name": {"pypy"},
}


class Skips:
    """Those of one module."""

    def __init__(self, module: ast.Module) -> None:
        self._constants = constants_of(module)
        aliases = (name for name, value in self._constants.items() if self._is_skip(value))
        self._marks = SKIPS | {*aliases}

    def within(self, roots: Iterable[ast.AST]) -> list[int]:
        nodes = [node for root in roots for node in ast.walk(root)]
        idle = {node.func for node in nodes if isinstance(node, ast.Call) and self._is_idle(node)}
        names = (node for node in nodes if isinstance(node, ast.Name | ast.Attribute) and node not in idle)
        return [node.lineno for node in names if last_name(node) in self._marks]

    def over(self, scope: ast.Module | ast.ClassDef) -> list[int]:
        """Those that hold for every test in it."""
        return self.within(_ruling_over(scope))

    def _is_skip(self, node: ast.expr) -> bool:
        return last_name(node) in SKIPS and not (isinstance(node, ast.Call) and self._is_idle(node))

    def _is_idle(self, call: ast.Call) -> bool:
        if last_name(call) not in ("skipif", "skipIf", "xfail") or not call.args:
            return False
        conditions = call.args[:1] if last_name(call) == "skipIf" else call.args
        return all(_is_elsewhere(self._constants.get(ast.unparse(each), each)) for each in conditions)


def _is_elsewhere(condition: ast.expr) -> bool:
    match condition:
        case ast.BoolOp(ast.And(), parts):
            return any(map(_is_elsewhere, parts))
        case ast.BoolOp(ast.Or(), parts):
            return all(map(_is_elsewhere, parts))
        case ast.Compare(asked, [ast.Eq()], [ast.Constant(value)]) | ast.Call(
            ast.Attribute(asked, "startswith"), [ast.Constant(value)]
        ):
            return value in ELSEWHERE.get(ast.unparse(asked), ())
    return False


def _ruling_over(scope: ast.Module | ast.ClassDef) -> Iterator[ast.AST]:
    yield from getattr(scope, "decorator_list", ())
    for node in scope.body:
        named = isinstance(node, ast.Assign) and last_name(node.targets[0]) not in ("pytestmark", "__test__")
        if not named and not isinstance(node, Function | ast.ClassDef):
            yield node
