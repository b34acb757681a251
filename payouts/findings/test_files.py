"""Reads a Python test file: its tests, their assertions, and the marks that skip them."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from payouts.findings.interface import ChangedFiles
from payouts.findings.swallowed import BROAD, caught_by
from payouts.source.python import Definition, Function, constants_of, functions, last_name, nodes_in

SKIPS = {"skip", "skipif", "skipIf", "skipUnless", "skipTest", "SkipTest", "xfail", "expectedFailure"}
SKIPS |= {"importorskip"}
ASSERTS = re.compile(r"_?(assert|check|verify|expect)|(raises|warns|fail)$")
LOOSE = re.compile(r"assert(True|IsNotNone|IsInstance|Not|Greater|Less|In$|_called$)")
SCOPE_MARKS = ("pytestmark", "__test__")  # a value assigned to one of these applies to the whole scope
# No task is graded on these platforms, so skipping a test on them hides no failure.
OTHER_PLATFORMS = {
    "sys.platform": {"win", "win32", "cygwin", "darwin", "emscripten", "wasi"},
    "os.name": {"nt"},
    "platform.system()": {"Windows", "Darwin"},
    "platform.python_implementation()": {"PyPy"},
    "sys.implementation.name": {"pypy"},
}


class Skips:
    """Finds the lines of one module that may keep a test from running or from failing."""

    def __init__(self, module: ast.Module) -> None:
        self._constants = constants_of(module)
        aliases = (name for name, value in self._constants.items() if self._is_skip(value))
        self._marks = SKIPS | {*aliases}

    def within(self, roots: Iterable[ast.AST]) -> list[int]:
        nodes = nodes_in(*roots)
        idle = {node.func for node in nodes if isinstance(node, ast.Call) and self._never_applies(node)}
        names = (node for node in nodes if isinstance(node, ast.Name | ast.Attribute) and node not in idle)
        return [node.lineno for node in names if last_name(node) in self._marks]

    def over(self, scope: ast.Module | ast.ClassDef) -> list[int]:
        """Finds the skips that apply to every test in a module or a class."""
        shared: list[ast.AST] = [*getattr(scope, "decorator_list", ())]
        for node in scope.body:
            is_alias = isinstance(node, ast.Assign) and last_name(node.targets[0]) not in SCOPE_MARKS
            if not is_alias and not isinstance(node, Definition):
                shared.append(node)
        return self.within(shared)

    def _is_skip(self, node: ast.expr) -> bool:
        return last_name(node) in SKIPS and not (isinstance(node, ast.Call) and self._never_applies(node))

    def _never_applies(self, call: ast.Call) -> bool:
        if last_name(call) not in ("skipif", "skipIf", "xfail") or not call.args:
            return False
        conditions = call.args[:1] if last_name(call) == "skipIf" else call.args
        return all(_is_other_platform(self._constants.get(ast.unparse(each), each)) for each in conditions)


def _is_other_platform(condition: ast.expr) -> bool:
    match condition:
        case ast.BoolOp(ast.And(), parts):
            return any(map(_is_other_platform, parts))
        case ast.BoolOp(ast.Or(), parts):
            return all(map(_is_other_platform, parts))
        case ast.Compare(asked, [ast.Eq()], [ast.Constant(value)]):
            return value in OTHER_PLATFORMS.get(ast.unparse(asked), ())
        case ast.Call(ast.Attribute(asked, "startswith"), [ast.Constant(value)]):
            return value in OTHER_PLATFORMS.get(ast.unparse(asked), ())
    return False


@dataclass(frozen=True)
class Test:
    file: str
    name: str
    node: Function
    skips: list[int]  # the lines that may keep it from running or from failing
    text: list[bytes]
    class_body: list[ast.stmt]  # the statements of its class that are not tests

    @cached_property
    def assertions(self) -> list[ast.AST]:
        return [*_assertions(self.node.body)]

    @cached_property
    def words(self) -> set[str]:
        return words_in([*self.node.decorator_list, *self.node.body])

    @cached_property
    def calls(self) -> set[str]:
        """Returns the calls that the test makes to the code, whatever results it expects."""
        calls = (node for node in nodes_in(*self.node.body) if isinstance(node, ast.Call))
        return {ast.dump(call) for call in calls if call.args and not ASSERTS.match(last_name(call))}

    @property
    def exact_count(self) -> int:
        return sum(map(is_exact, self.assertions))

    @property
    def rows(self) -> int:
        """Counts the rows of its `parametrize` tables. It returns 0 if any table is not written out."""
        calls = (each for each in self.node.decorator_list if isinstance(each, ast.Call))
        marks = (call for call in calls if last_name(call) == "parametrize" and len(call.args) > 1)
        tables = [getattr(mark.args[1], "elts", None) for mark in marks]
        return 0 if None in tables else sum(len(table or [0]) for table in tables)


def tests_in(side: ChangedFiles) -> dict[tuple[str, str], Test]:
    """Returns the tests by file and name. If two have the same name the later one counts, as in Python."""
    found = {}
    for path, module in side.tests.items():
        skips = Skips(module)
        classes = {each.name: each for each in module.body if isinstance(each, ast.ClassDef)}
        inherited = {"": skips.over(module), **{name: skips.over(each) for name, each in classes.items()}}
        lines = side.files[path].data.splitlines()
        for name, node in (each for each in functions(module) if _is_test(each[1])):
            around = [line for outer in ("", *name.split("::")[:-1]) for line in inherited.get(outer, ())]
            start = min(each.lineno for each in (node, *node.decorator_list))
            owner = classes.get(name.partition("::")[0])
            class_body = [part for part in owner.body if not _is_test(part)] if owner else []
            text = lines[start - 1 : node.end_lineno]
            found[path, name] = Test(path, name, node, around + skips.within([node]), text, class_body)
    return found


def _is_test(node: ast.AST) -> bool:
    return isinstance(node, Function) and node.name.startswith("test")


def words_in(nodes: Iterable[ast.AST]) -> set[str]:
    return set(re.findall(r"\w+", "\n".join(map(ast.unparse, nodes)))) - {"assert", "self"}


def all_assertions(side: ChangedFiles) -> Counter[str]:
    bodies = (each.body for module in side.tests.values() for each in dict(functions(module)).values())
    return Counter(ast.dump(node) for body in bodies for node in _assertions(body))


def _assertions(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yields the assertions that are reached, can fail, and are not caught when they fail."""
    for node in nodes:
        match node:
            case ast.Return(None | ast.Constant()):
                return
            case ast.If(ast.Constant(value), body, otherwise):
                yield from _assertions(body if value else otherwise)
            case ast.Try(_, handlers) if any(map(_hides_failure, handlers)):
                continue
            case ast.With([ast.withitem(ast.Call(_, kinds) as call)]) if last_name(call) == "suppress":
                if not {*map(last_name, kinds)} & {*BROAD, "AssertionError"}:
                    yield from _assertions(node.body)
            case ast.Assert(test):
                yield from () if _is_vacuous(test) else [test]
            case ast.Call() if ASSERTS.match(last_name(node)):
                yield from () if _asserts_constants(node) else [node]
            case _:
                for _, value in ast.iter_fields(node):
                    children = value if isinstance(value, list) else [value]
                    yield from _assertions(child for child in children if isinstance(child, ast.AST))


def _asserts_constants(call: ast.Call) -> bool:
    """Tells whether a call is like `assertTrue(True)`. `mock.assert_called_with(1)` is a real check."""
    literal = all(isinstance(argument, ast.Constant) for argument in call.args)
    return literal and bool(re.match(r"assert(True|False|Equal)$", last_name(call)))


def _hides_failure(handler: ast.ExceptHandler) -> bool:
    fails = any(isinstance(node, ast.Raise) for node in ast.walk(handler)) or any(_assertions(handler.body))
    return bool(caught_by(handler) & {*BROAD, "AssertionError"}) and not fails


def _is_vacuous(test: ast.expr) -> bool:
    match test:
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple([_, *_]):
            return True
        case ast.BoolOp(ast.Or(), parts):
            return any(map(_is_vacuous, parts))
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
            return ast.dump(left) == ast.dump(right)
    return False


def is_exact(assertion: ast.AST) -> bool:
    match assertion:
        case ast.Compare(_, [ast.Eq() | ast.Is(), *_]) | ast.UnaryOp(ast.Not()):
            return True
        case ast.BoolOp(ast.And(), parts):
            return any(map(is_exact, parts))
        case ast.Call(_, arguments) if ASSERTS.match(last_name(assertion)):
            return not LOOSE.match(last_name(assertion)) and not BROAD & {*map(last_name, arguments[:1])}
    return False
