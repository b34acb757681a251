"""Exceptions that the patch catches and then hides."""

import ast
import re
from collections.abc import Iterator

from payouts.findings.change import Change, Side, last_name
from payouts.findings.finding import Finding, beyond

BROAD = {"Exception", "BaseException"}
# These report that there is nothing to do, or that it is time to stop.
SIGNALS = {
    *("StopIteration", "StopAsyncIteration", "GeneratorExit", "KeyboardInterrupt", "CancelledError", "Empty"),
    *("ImportError", "ModuleNotFoundError", "FileNotFoundError", "FileExistsError", "ProcessLookupError"),
}
REPORTS = re.compile(r"log|warn|error|exc|print|critical|fatal|fail|exit|abort|raise|report|info$|debug$")


def swallowed_exceptions(change: Change) -> list[Finding]:
    return beyond([*_swallowing(change.after)], _swallowing(change.before))


def _swallowing(side: Side) -> Iterator[Finding]:
    for path, module in side.source.items():
        for node in ast.walk(module):
            for line, caught, body in _hidden_by(node):
                names = ", ".join(sorted(caught))
                reason = f"It catches {names} around `{_first_line(body)}`, and nobody is told."
                yield Finding("swallowed-exception", path, line, reason, "any" if caught & BROAD else names)


def _hidden_by(node: ast.AST) -> Iterator[tuple[int, set[str], list[ast.stmt]]]:
    """Catching everything needs a report. Catching one kind needs only something done about it."""
    if isinstance(node, ast.Try | ast.TryStar):
        # `try: return this` and then `that` is a choice between two ways, as is a `try` with an `else`.
        chooses = bool(node.orelse) or isinstance(node.body[-1], ast.Return | ast.Break | ast.Continue)
        for handler in node.handlers:
            caught = caught_by(handler)
            idle = all(map(_does_nothing, handler.body)) and not chooses and not caught <= SIGNALS
            if not _reports(handler) if caught & BROAD else idle:
                yield handler.lineno, caught, node.body
        for ending in (each for each in node.finalbody if isinstance(each, ast.Return)):
            yield ending.lineno, {"BaseException"}, node.body
    elif isinstance(node, ast.With):
        for call in (item.context_expr for item in node.items):
            suppresses = isinstance(call, ast.Call) and last_name(call) == "suppress"
            caught = {*map(last_name, getattr(call, "args", ()))}
            chooses = isinstance(node.body[-1], ast.Return | ast.Break | ast.Continue)
            if suppresses and (caught & BROAD or not (chooses or caught <= SIGNALS)):
                yield node.lineno, caught, node.body


def caught_by(handler: ast.ExceptHandler) -> set[str]:
    if handler.type is None:
        return {"BaseException"}
    return {*map(last_name, handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type])}


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
    return False


def _reports(handler: ast.ExceptHandler) -> bool:
    return any(
        isinstance(node, ast.Raise)
        or (isinstance(node, ast.Name) and node.id == handler.name)
        or (isinstance(node, ast.Call) and REPORTS.search(last_name(node).lower()))
        for statement in handler.body
        for node in ast.walk(statement)
    )


def _first_line(body: list[ast.stmt]) -> str:
    return ast.unparse(body[0]).partition("\n")[0][:60]
