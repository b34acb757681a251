"""The page of one entrant at one task: the brief, the work, and why it was or was not paid."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from string import ascii_uppercase
from typing import NamedTuple

import polars as pl
from rich.text import Text

from arena.errors import counted
from arena.money import NANOS
from arena.store.tables import TaskRow
from arena.testrun.junit import TestResult
from payouts.graders.verdict import BUG, Verdict, load_verdict
from payouts.results.jobs import StoredJob, job_ids, load_job, verdict_rows
from payouts.source.patches import parse_patch
from tui.browser.drawing import BAD, DIM, GOOD, WARN, bold, dim, lines_of
from tui.browser.page import Block, Choice, Document, Page, PageLoader, Pane, Tab, Table, message, one_tab
from tui.browser.screens.attempts import job_diff, job_transcript, verdict_line
from tui.browser.screens.rivals import rivals_pane
from tui.results import Results
from tui.text import plain
from tui.views.columns import ENTRANT, TASK, short_money, stop_words
from tui.views.payouts import EFFECT, PLACE, findings_view
from tui.views.view import Column, Columns, Row, edit_columns, left

WRAPPED = re.compile(r"(?<=.{70})\n(?=[A-Za-z(`\"])")
EFFECT_WORDS = {
    "blocking": ("✗ blocks", BAD),
    "unchecked": ("? unchecked", WARN),
    "advice": ("· advice", DIM),
}
EXCERPT = 4000  # characters of a message or a patch that may show below the table
UNTRIED = TestResult("missing", "The tests were not run on it.")
BUG_WORDS = {"passed": ("✓ caught", GOOD), "failed": ("✗ missed", BAD), "missing": ("· not tried", DIM)}
OWN_WORDS = {"passed": ("✓ passed", GOOD), "failed": ("✗ failed", BAD), "skipped": ("· skipped", DIM)}


class TestLine(NamedTuple):
    name: str
    outcome: str
    message: str
    must: str = ""
    patch: str = ""


def _prose(text: str) -> list[str]:
    """Join lines that were wrapped for a wider screen, except between fences."""
    parts = plain(text).split("```")
    parts[::2] = [WRAPPED.sub(" ", part) for part in parts[::2]]
    return lines_of("```".join(parts))


def reasons(results: Results, name: str, task_id: str) -> list[Text]:
    ids = job_ids(results.stored_jobs, name, task_id)[:50]
    return [verdict_line(verdict) for verdict in verdict_rows(results.store, ids)]


def task_page(name: str, task_id: str, results: Results, attempt: int = 1) -> Page:
    store, ids = results.store, job_ids(results.stored_jobs, name, task_id)
    task = store.get(TaskRow, task_id)
    if not ids:
        return Page(task.name, [Tab("Task", lambda _: message("The latest run leaves this out."))])
    choice = Choice(
        "a",
        "attempt",
        [f"{number + 1} of {len(ids)}" for number in range(len(ids))],
        min(attempt, len(ids)) - 1,
    )

    def tab(title: str, pane: Callable[[StoredJob], Pane]) -> Tab:
        return Tab(title, lambda option: pane(load_job(store, ids[option])), choice)

    def with_verdict(body: Table | Document, job: StoredJob) -> Pane:
        facts = [name, f"{task.kind} task", short_money(task.price_nanos / NANOS)]
        if job.attempt and job.attempt.stop:
            facts.append(f"{counted(job.attempt.steps, 'step')}, {stop_words(job.attempt.stop)}")
        header = [dim(" · ".join(facts)), verdict_line(job.verdict), *_not_mergeable(results, job)]
        if job.row.error and not job.verdict:
            header.append(Text(plain(job.row.error), WARN))
        notes = results.stored_jobs.filter(job_id=job.row.id)["note"].drop_nulls()
        return Pane(body, header, [f"{job.row.suite}: {note}" for note in notes] + _doubts(results, task_id))

    def tests(table: Callable[[TaskRow, Verdict | None], Table], job: StoredJob) -> Pane:
        return with_verdict(table(task, store.call(load_verdict, job.row.id)), job)

    brief = tab("Brief", lambda _: Pane(Document([Block(bold(task.name), _prose(task.brief))])))
    said = tab("Transcript", partial(job_transcript, results))
    rivals = Tab("Rivals", lambda _: rivals_pane(name, task_id, results))
    if task.proposals:
        proposals = tab("Proposals", lambda job: with_verdict(_proposals(task, job), job))
        return Page(task.name, [proposals, brief, said, rivals])
    tables = {"Bugs": _bugs, "Tests": _own_tests} if task.bugs else {"Tests": _hidden_tests}
    before = [tab(title, partial(tests, table)) for title, table in tables.items()]
    after = [tab("Output", partial(_output, results)), tab("Findings", partial(_findings, results))]
    return Page(task.name, [*before, brief, tab("Diff", partial(job_diff, results)), said, *after, rivals])


def _proposals(task: TaskRow, job: StoredJob) -> Document:
    pick, blocks = job.verdict and job.verdict.choice, []
    letters = dict(zip(job.row.shown, ascii_uppercase, strict=False))
    for name, text in sorted(task.proposals, key=lambda each: (each[0] != pick, each[0] != task.answer)):
        heading = Text.assemble(
            (f"Proposal {plain(name)}", "bold"),
            (f"  shown as {letters[name]}" if name in letters else "", DIM),
            ("  ◀ picked" if name == pick else "", GOOD if pick == task.answer else BAD),
            ("  ✓ the right answer" if name == task.answer else "", GOOD),
        )
        blocks.append(Block(heading, _prose(text), folded=None if name in (pick, task.answer) else 2))
    return Document(blocks)


def finding_table(frame: pl.DataFrame, columns: Columns, empty: str) -> Table:
    """List findings or doubts. Their reasons are sentences, so they go below the table."""
    [why] = (column for column in columns if column.wraps)
    columns = edit_columns(columns, {why: None, EFFECT: _worded("Effect", "effect", EFFECT_WORDS)})

    def detail(row: Row, *_: int) -> list[Text]:
        return [bold(plain(PLACE.cell(row) if "file" in row else row["task"])), Text(plain(why.cell(row)))]

    return Table(frame.with_row_index("key"), columns, ["key"], detail=detail, empty=empty, below=0.3)


def _findings(results: Results, job: StoredJob) -> Pane:
    if not (job.verdict and job.verdict.passed):
        return message("Only paid work is checked for findings.")
    columns = edit_columns(findings_view().columns, {TASK: None, ENTRANT: None})
    header = _not_mergeable(results, job)
    empty = "" if header else "Nothing would keep this patch from being merged."
    return Pane(finding_table(results.findings().filter(job_id=job.row.id), columns, empty), header)


def _not_mergeable(results: Results, job: StoredJob) -> list[Text]:
    paid = results.stored_jobs.filter(job_id=job.row.id, passed=True)
    if paid.is_empty() or paid["mergeable"].item():
        return []
    found = results.findings().filter(pl.col("effect") != "advice", job_id=job.row.id)
    word = "? Not checked in full" if paid["mergeable"].item() is None else "✗ Not mergeable"
    why = ", ".join(found["kind"].unique(maintain_order=True)) or "run it again to finish"
    return [Text.assemble((f"{word}: ", f"bold {WARN}"), f"{why}.")]


def _doubts(results: Results, task_id: str) -> list[str]:
    kinds = results.doubts().filter(task_id=task_id)["kind"]
    listed = ", ".join(kinds.unique(maintain_order=True))
    return [f"This task has {counted(len(kinds), 'doubt')}: {listed}."] if len(kinds) else []


def _output(results: Results, job: StoredJob) -> Pane:
    verdict = results.store.call(load_verdict, job.row.id)
    if verdict and verdict.output:
        return Pane(Document([Block(bold("What the tests printed"), lines_of(verdict.output))]))
    return message("The tests' output is kept only when they fail.")


def _hidden_tests(task: TaskRow, verdict: Verdict | None) -> Table:
    tests, fail_to_pass = (verdict.tests, set(verdict.fail_to_pass)) if verdict else ({}, set())
    lines = [
        TestLine(name, *result, must="turn green" if name in fail_to_pass else "stay green")
        for name, result in tests.items()
    ]
    lines.sort(key=lambda line: (line.outcome == "passed", line.name not in fail_to_pass))
    result = _worded("Result", "outcome", {"passed": OWN_WORDS["passed"]})  # a skipped test counts as failed
    return _test_table(verdict, lines, [left("Test", "name"), left("Had to", "must"), result])


def _bugs(task: TaskRow, verdict: Verdict | None) -> Table:
    tests = verdict.tests if verdict else {}
    lines = [TestLine(name, *tests.get(BUG + name, UNTRIED), patch=patch) for name, patch in task.bugs]
    lines.sort(key=lambda line: line.outcome != "failed")
    return _test_table(verdict, lines, [left("Planted bug", "name"), _worded("Result", "outcome", BUG_WORDS)])


def _own_tests(task: TaskRow, verdict: Verdict | None) -> Table:
    tests = verdict.tests if verdict else {}
    lines = [TestLine(name, *result) for name, result in tests.items() if not name.startswith(BUG)]
    lines.sort(key=lambda line: line.outcome != "failed")
    return _test_table(verdict, lines, [left("Test", "name"), _worded("On right code", "outcome", OWN_WORDS)])


def _worded(heading: str, field: str, words: Mapping[str, tuple[str, str]]) -> Column:
    return left(heading, field, lambda value: Text(*words.get(value, (f"✗ {value}", BAD))))


def _test_table(verdict: Verdict | None, lines: list[TestLine], columns: Columns) -> Table:
    title = columns[0].heading.lower()
    rows, schema = [[*map(plain, line)] for line in lines], dict.fromkeys(TestLine._fields, pl.String)
    frame, empty = pl.DataFrame(rows, schema, orient="row"), "No test was run." if verdict else ""
    return Table(frame, columns, ["name"], partial(_in_full, title), _in_brief, empty=empty)


def _in_brief(row: Row, *_: int) -> list[Text]:
    """Show only the changed lines of a patch, as no more fits below the table."""
    edits = []
    for file in parse_patch(row["patch"][:EXCERPT]):
        edits += [f"+++ {max(file.paths, key=file.paths.__getitem__)}"]
        edits += lines_of("\n".join(line for line in file.lines if line[0] != " "))
    said = Text(row["message"][:EXCERPT])
    return [said, *map(_highlight, edits)] if edits else [bold(row["name"]), said]


def _in_full(title: str, row: Row) -> PageLoader:
    blocks = [Block(Text(row["name"], "bold"), lines_of(row["message"]))]
    if row["patch"]:
        blocks.append(Block(Text("The patch", "bold"), lines_of(row["patch"]), _highlight, code=True))
    return one_tab(title, "Result", lambda _: Pane(Document(blocks)))


def _highlight(line: str) -> Text:
    return Text(line, DIM if line.startswith(("+++ ", "--- ")) else {"+": GOOD, "-": BAD}.get(line[:1], ""))
