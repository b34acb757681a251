"""A task that asks for tests: which of its planted bugs the entrant's tests caught."""

from collections.abc import Callable
from functools import partial

import polars as pl
from rich.text import Text

from arena.checks.junit import TestResult
from arena.store.tables import TaskRow
from payouts.bug_hunt import BUG
from payouts.verdict import load_verdict
from tui.columns import Row
from tui.queries.tasks import Go
from tui.results import Results
from tui.screens.attempts import lines_of
from tui.screens.page import Block, Cell, Document, Page, Pane, Tab, Table, columns
from tui.text import plain
from tui.widgets.marks import BAD, DIM, GOOD

SCHEMA = dict.fromkeys(("name", "outcome", "message", "patch"), pl.String)
UNTRIED = TestResult("missing", "The tests were not run on it.")
BUG_WORDS = {"passed": ("✓ caught", GOOD), "failed": ("✗ missed", BAD), "missing": ("· not tried", DIM)}
TEST_WORDS = {"passed": ("✓ passed", GOOD), "failed": ("✗ failed", BAD), "skipped": ("· skipped", DIM)}


def bug_panes(results: Results, task: TaskRow) -> dict[str, Callable[[Go], Pane]]:
    """By their tabs' titles."""
    return {"Bugs": partial(_bugs, results, task), "Tests": partial(_tests, results)}


def _outcomes(results: Results, go: Go) -> dict[str, TestResult]:
    with results.store.session() as session:
        return verdict.tests if (verdict := load_verdict(session, go.job.id)) else {}


def _bugs(results: Results, task: TaskRow, go: Go) -> Pane:
    outcomes = _outcomes(results, go)
    rows = [(name, *outcomes.get(BUG + name, UNTRIED), patch) for name, patch in task.bugs]
    return _table(rows, "Planted bug", "Result", BUG_WORDS)


def _tests(results: Results, go: Go) -> Pane:
    rows = [
        (name, *result, "") for name, result in _outcomes(results, go).items() if not name.startswith(BUG)
    ]
    return _table(rows, "Test", "On right code", TEST_WORDS)


def _table(
    rows: list[tuple[str, str, str, str]], what: str, how: str, words: dict[str, tuple[str, str]]
) -> Pane:
    frame = pl.DataFrame([[*map(plain, row)] for row in rows], SCHEMA, orient="row")
    cells: dict[str, Cell] = {what: lambda row: row["name"], how: lambda row: Text(*words[row["outcome"]])}
    table = Table(
        frame.sort(pl.col("outcome") != "failed", maintain_order=True),
        columns(cells, words=cells),
        "name",
        lambda row: lambda _: Page(what.lower(), [Tab("Result", lambda _: _in_full(row))]),
        detail=lambda row, *_: [Text(row["message"][:4000]), *map(_painted, _edits(row["patch"][:4000]))],
        empty="No test was run.",
    )
    return Pane(table)


def _edits(patch: str) -> list[str]:
    """Only the lines that change, which is all that fits below the table."""
    return [line for line in lines_of(patch) if line.startswith(("+", "-")) and not line.startswith("--- ")]


def _painted(line: str) -> Text:
    return Text(line, DIM if line.startswith(("+++ ", "--- ")) else {"+": GOOD, "-": BAD}.get(line[:1], ""))


def _in_full(row: Row) -> Pane:
    patch = [Block(Text("The patch", "bold"), lines_of(row["patch"]), _painted, code=True)]
    return Pane(
        Document([Block(Text(row["name"], "bold"), lines_of(row["message"])), *patch * bool(row["patch"])])
    )
