"""A verdict's tests, and for a task that asks for tests, which of its planted bugs they caught."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import polars as pl
from rich.text import Text

from arena.store.tables import TaskRow
from arena.testrun.junit import TestResult
from payouts.graders.bugs import BUG
from payouts.graders.verdict import Verdict, load_verdict
from payouts.results.jobs import StoredJob
from tui.browser.screens.attempts import lines_of
from tui.browser.widgets.marks import BAD, DIM, GOOD
from tui.browser.widgets.page import Block, Cell, Document, Page, Pane, Tab, Table, columns, message
from tui.results import Results
from tui.text import plain
from tui.views.view import Row, text

EXCERPT = 4000  # characters of a message or a patch that may show below the table
UNTRIED = TestResult("missing", "The tests were not run on it.")
BUG_WORDS = {"passed": ("✓ caught", GOOD), "failed": ("✗ missed", BAD), "missing": ("· not tried", DIM)}
OWN_WORDS = {"passed": ("✓ passed", GOOD), "failed": ("✗ failed", BAD), "skipped": ("· skipped", DIM)}


class Entry(NamedTuple):
    name: str
    outcome: str
    message: str
    must: str = ""
    patch: str = ""


def panes_of_tests(results: Results, task: TaskRow) -> dict[str, Callable[[StoredJob], Pane]]:
    """By their tabs' titles."""
    if task.bugs:
        return {"Bugs": partial(_bugs, results, task), "Tests": partial(_own_tests, results)}
    return {"Tests": partial(_hidden_tests, results)}


def output_pane(results: Results, job: StoredJob) -> Pane:
    if (verdict := _verdict(results, job)) and verdict.output:
        return Pane(Document([Block(Text("What the tests printed", "bold"), lines_of(verdict.output))]))
    return message("The tests' output is kept only when they fail.")


def _verdict(results: Results, job: StoredJob) -> Verdict | None:
    with results.store.session() as session:
        return load_verdict(session, job.row.id)


def _hidden_tests(results: Results, job: StoredJob) -> Pane:
    verdict = _verdict(results, job)
    tests, turning = (verdict.tests, set(verdict.fail_to_pass)) if verdict else ({}, set())
    entries = [
        Entry(name, *result, must="turn green" if name in turning else "stay green")
        for name, result in tests.items()
    ]
    entries.sort(key=lambda entry: (entry.outcome == "passed", entry.name not in turning))
    cells: dict[str, Cell] = {"Test": text("name"), "Had to": text("must"), "Result": _passed_or_not}
    return _table(job, entries, cells)


def _passed_or_not(row: Row) -> Text:
    """A hidden test that is skipped or missing counts against the entrant."""
    return Text("✓ passed", GOOD) if row["outcome"] == "passed" else Text(f"✗ {row['outcome']}", BAD)


def _bugs(results: Results, task: TaskRow, job: StoredJob) -> Pane:
    tests = verdict.tests if (verdict := _verdict(results, job)) else {}
    entries = [Entry(name, *tests.get(BUG + name, UNTRIED), patch=patch) for name, patch in task.bugs]
    entries.sort(key=lambda entry: entry.outcome != "failed")
    return _table(job, entries, {"Planted bug": text("name"), "Result": _worded(BUG_WORDS)})


def _own_tests(results: Results, job: StoredJob) -> Pane:
    tests = verdict.tests if (verdict := _verdict(results, job)) else {}
    entries = [Entry(name, *result) for name, result in tests.items() if not name.startswith(BUG)]
    entries.sort(key=lambda entry: entry.outcome != "failed")
    return _table(job, entries, {"Test": text("name"), "On right code": _worded(OWN_WORDS)})


def _worded(words: Mapping[str, tuple[str, str]]) -> Cell:
    return lambda row: Text(*words[row["outcome"]])


def _table(job: StoredJob, entries: list[Entry], cells: Mapping[str, Cell]) -> Pane:
    rows, schema = [[*map(plain, entry)] for entry in entries], dict.fromkeys(Entry._fields, pl.String)
    table = Table(
        pl.DataFrame(rows, schema, orient="row"),
        columns(cells, words=cells),
        "name",
        lambda row: lambda _: Page(next(iter(cells)).lower(), [Tab("Result", lambda _: _in_full(row))]),
        detail=_in_brief,
        empty="No test was run." if job.verdict else "",
    )
    return Pane(table)


def _in_brief(row: Row, *_: int) -> list[Text]:
    """Of a patch, only the lines that change, which is all that fits below the table."""
    lines = lines_of(row["patch"][:EXCERPT])
    edits = [_painted(line) for line in lines if line.startswith(("+", "-")) and not line.startswith("--- ")]
    said = Text(row["message"][:EXCERPT])
    return [said, *edits] if edits else [Text(row["name"], "bold"), said]


def _in_full(row: Row) -> Pane:
    blocks = [Block(Text(row["name"], "bold"), lines_of(row["message"]))]
    if row["patch"]:
        blocks.append(Block(Text("The patch", "bold"), lines_of(row["patch"]), _painted, code=True))
    return Pane(Document(blocks))


def _painted(line: str) -> Text:
    return Text(line, DIM if line.startswith(("+++ ", "--- ")) else {"+": GOOD, "-": BAD}.get(line[:1], ""))
