"""Small wrong versions of a solution. Tests that still pass on one are weak."""

import ast
import difflib
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from time import monotonic

from arena.checks.restore import overlay
from arena.files import File, Tree
from payouts.fairness.texts import changed_texts, is_test, parsed
from payouts.freelance import Freelance

SWAPS: dict[type, type] = {
    **{ast.Eq: ast.NotEq, ast.Lt: ast.GtE, ast.Gt: ast.LtE, ast.In: ast.NotIn, ast.Is: ast.IsNot},
    **{ast.And: ast.Or, ast.Add: ast.Sub},
}
SWAPS |= {new: old for old, new in SWAPS.items()}
SLOWDOWN, LEAST_SECONDS = 5, 10  # for one mutant, which may never end


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    old: str
    new: str
    span: tuple[int, int]  # of `old`, in the file's bytes

    def __str__(self) -> str:
        old, new = (" ".join(text.split()) for text in (self.old, self.new))
        return f"{self.file}:{self.line} has `{new[:80]}` for `{old[:80]}`"


def survivors(freelance: Freelance, solved: Tree, most: int, seconds: float) -> tuple[list[Mutant], int]:
    """The mutants that would be paid, and how many were tried. None is started after `seconds`."""
    texts = _sources(freelance.environment.files, solved)
    if not (chosen := mutants(freelance.environment.files, solved)[:most]):
        return [], 0
    task, criteria = freelance.task, freelance.derive()
    minutes = min(task.settings.test_minutes, max(SLOWDOWN * criteria.seconds, LEAST_SECONDS) / 60)
    settings = task.settings.model_copy(update={"test_minutes": minutes})
    hurried, deadline, paid = (
        replace(freelance, task=replace(task, settings=settings)),
        monotonic() + seconds,
        {},
    )
    for mutant in chosen:
        data, (start, end) = texts[mutant.file].encode(), mutant.span
        file = File(data[:start] + mutant.new.encode() + data[end:], solved[mutant.file].mode)
        paid[mutant] = hurried.grade(overlay(solved, {mutant.file: file}), criteria).passed
        if monotonic() > deadline:
            break
    return [mutant for mutant in paid if paid[mutant]], len(paid)


def mutants(base: Tree, solved: Tree) -> list[Mutant]:
    """On the Python lines that the solution writes. The order is fixed, and gives each line a turn."""
    by_line: dict[tuple[str, int], list[Mutant]] = {}
    for path, text in sorted(_sources(base, solved).items()):
        data = text.encode()
        lines, starts = data.splitlines(keepends=True), [0]
        for line in lines:
            starts.append(starts[-1] + len(line))
        matcher = difflib.SequenceMatcher(
            None, base.get(path, File(b"")).data.splitlines(keepends=True), lines
        )
        written = {n + 1 for tag, *_, i, j in matcher.get_opcodes() if tag != "equal" for n in range(i, j)}
        for node, new in _edits(parsed(path, text) or ast.Module([], [])):
            if node.lineno in written and node.end_lineno and node.end_col_offset:
                span = (
                    starts[node.lineno - 1] + node.col_offset,
                    starts[node.end_lineno - 1] + node.end_col_offset,
                )
                mutant = Mutant(path, node.lineno, data[slice(*span)].decode(), new, span)
                by_line.setdefault((path, node.lineno), []).append(mutant)
    chance = random.Random(0)
    turns = [chance.sample(each, len(each)) for each in chance.sample([*by_line.values()], len(by_line))]
    return [mutant for turn in zip_longest(*turns) for mutant in turn if mutant]


def _sources(base: Tree, solved: Tree) -> dict[str, str]:
    return {path: text for path, text in changed_texts(base, solved).items() if not is_test(path)}


def _edits(node: ast.AST) -> Iterator[tuple[ast.expr | ast.stmt, str]]:
    match node:
        case ast.JoinedStr():  # before Python 3.12 its parts have no true positions
            return
        case ast.Compare(left, [op], rights) if type(op) in SWAPS:
            yield node, ast.unparse(ast.Compare(left, [SWAPS[type(op)]()], rights))
        case ast.BoolOp(op, values):
            yield node, f"({ast.unparse(ast.BoolOp(SWAPS[type(op)](), values))})"
        case ast.BinOp(left, op, right) if type(op) in SWAPS:
            yield node, ast.unparse(ast.BinOp(left, SWAPS[type(op)](), right))
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            yield node, f"({ast.unparse(operand)})"
        case ast.Constant(bool(value)):
            yield node, str(not value)
        case ast.Constant(int(value)) if abs(value) < 2**64:
            yield node, str(value + 1)
        case ast.If(test) | ast.IfExp(test):
            yield test, "False"
        case ast.Expr(ast.Call()) | ast.Raise() | ast.AugAssign() | ast.Continue() | ast.Break():
            yield node, "pass"
    for child in ast.iter_child_nodes(node):
        yield from _edits(child)
