"""Makes mutants, which are small wrong versions of a solution. Tests that still pass on one are weak."""

import ast
import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, zip_longest
from time import monotonic
from typing import NamedTuple

from arena.files.tree import File, Tree, added_lines
from arena.store.database import Store
from payouts.graders.interface import Reference, Soundness, Submission
from payouts.graders.registry import grader_for
from payouts.source.python import parse_python
from payouts.source.text import changed_source, squeezed

SWAPS: dict[type, type] = {ast.Eq: ast.NotEq, ast.Lt: ast.GtE, ast.Gt: ast.LtE, ast.In: ast.NotIn}
SWAPS |= {ast.Is: ast.IsNot, ast.And: ast.Or, ast.Add: ast.Sub}
SWAPS |= {new: old for old, new in SWAPS.items()}
SLOWDOWN, MIN_SECONDS = 5, 10  # these limit the time for one mutant, which may never end


class Mutant(NamedTuple):
    file: str
    line: int
    old: str
    new: str
    span: tuple[int, int]  # where `old` is, in the file's text as UTF-8

    def __str__(self) -> str:
        return f"{self.file}:{self.line} has `{squeezed(self.new)[:80]}` for `{squeezed(self.old)[:80]}`"

    def planted_in(self, solved: Tree) -> Tree:
        data, mode = solved[self.file]
        data, (start, end) = data.decode("utf-8-sig", "replace").encode(), self.span
        return {**solved, self.file: File(data[:start] + self.new.encode() + data[end:], mode)}


def survivors(
    reference: Reference, store: Store, soundness: Soundness, limit: int, seconds: float
) -> tuple[list[Mutant], int]:
    """Returns the mutants that would be paid, and how many were tried. None is started after `seconds`."""
    minutes = min(reference.settings.test_minutes, max(SLOWDOWN * soundness.seconds, MIN_SECONDS) / 60)
    settings = reference.settings.model_copy(update={"test_minutes": minutes})
    grader = grader_for(replace(reference.task, settings=settings), reference.sandbox, store)
    deadline, paid = monotonic() + seconds, dict[Mutant, bool]()
    for mutant in mutants(reference.environment.files, reference.solved)[:limit]:
        files = mutant.planted_in(reference.solved)
        paid[mutant] = grader.grade(Submission(files), soundness.prepared).passed
        if monotonic() > deadline:
            break
    return [mutant for mutant in paid if paid[mutant]], len(paid)


def mutants(base: Tree, solved: Tree) -> list[Mutant]:
    """Lists mutants of the solution's new Python lines. The order is fixed, and the lines take turns."""
    by_line: dict[tuple[str, int], list[Mutant]] = {}
    for path, text in changed_source(base, solved).items():
        if not (module := parse_python(text, path)):
            continue
        data = text.encode()
        lines = data.splitlines(keepends=True)
        starts = [0, *accumulate(map(len, lines))]
        written = added_lines(base.get(path, File(b"")).data.splitlines(keepends=True), lines)
        for node, new in _edits(module):
            if node.lineno in written and node.end_lineno and node.end_col_offset:
                start = starts[node.lineno - 1] + node.col_offset
                end = starts[node.end_lineno - 1] + node.end_col_offset
                mutant = Mutant(path, node.lineno, data[start:end].decode(), new, (start, end))
                by_line.setdefault((path, node.lineno), []).append(mutant)
    rng = random.Random(0)
    turns = [rng.sample(each, len(each)) for each in rng.sample([*by_line.values()], len(by_line))]
    return [mutant for turn in zip_longest(*turns) for mutant in turn if mutant]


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
