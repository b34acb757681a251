"""One entrant at one task: the brief, what it handed in, and why that was or was not paid."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from string import ascii_uppercase

import polars as pl
from rich.text import Text

from arena.money import NANOS
from arena.store.tables import TaskRow, VerdictRow
from payouts.verdict import load_verdict
from tui.columns import whole
from tui.queries.tasks import Go, job_ids, load_go, verdicts
from tui.results import Results
from tui.screens.attempts import diff, lines_of, transcript
from tui.screens.bugs import bug_panes
from tui.screens.findings import doubt_notes, job_findings, merit
from tui.screens.page import Block, Cell, Choice, Document, Page, Pane, Tab, Table, columns, message
from tui.text import plain
from tui.widgets.marks import BAD, DIM, GOOD, WARN
from tui.wording import counted, stop_words

WRAPPED = re.compile(r"(?<=.{70})\n(?=[A-Za-z(`\"])")
TESTS = dict.fromkeys(("test", "outcome", "must", "message"), pl.String)
TEST_CELLS: dict[str, Cell] = {
    "Test": lambda row: row["test"],
    "Had to": lambda row: row["must"],
    "Result": lambda row: (
        Text(f"✓ {row['outcome']}", GOOD) if row["outcome"] == "passed" else Text(f"✗ {row['outcome']}", BAD)
    ),
}


def _prose(text: str) -> list[str]:
    """Joins lines that were wrapped for a wider screen, except between fences."""
    parts = plain(text).split("```")
    parts[::2] = [WRAPPED.sub(" ", part) for part in parts[::2]]
    return lines_of("```".join(parts))


def _ruling(verdict: VerdictRow | None) -> Text:
    if verdict is None:
        return Text("· Not graded yet.", DIM)
    word = ("✓ Paid. ", f"bold {GOOD}") if verdict.passed else ("✗ Not paid. ", f"bold {BAD}")
    return Text.assemble(word, plain(verdict.reason[:1000]))


def reasons(results: Results, name: str, task_id: str) -> list[Text]:
    return [*map(_ruling, verdicts(results.store, job_ids(results.stored_jobs, name, task_id)[:50]))]


def task_page(name: str, task_id: str, results: Results) -> Page:
    store, ids = results.store, job_ids(results.stored_jobs, name, task_id)
    with store.session() as session:
        task = session.get_one(TaskRow, task_id)
    if not ids:
        return Page(task.name, [Tab("Task", lambda _: message("The latest run leaves this out."))])
    choice = Choice("a", "attempt", [f"{number + 1} of {len(ids)}" for number in range(len(ids))])

    def tab(title: str, pane: Callable[[Go], Pane]) -> Tab:
        return Tab(title, lambda option: pane(load_go(store, ids[option])), choice)

    def ruled(pane: Callable[[Go], Pane], go: Go) -> Pane:
        facts = [name, f"{task.kind} task", whole(task.price_nanos / NANOS)]
        if (tried := go.attempt) and tried.stop:
            facts.append(f"{counted(tried.steps, 'step')}, {stop_words(tried.stop)}")
        trouble = [Text(plain(go.job.trouble), WARN)] if go.job.trouble and not go.verdict else []
        notes = results.stored_jobs.filter(job_id=go.job.id)["note"].drop_nulls()
        return replace(
            pane(go),
            lead=[Text(" · ".join(facts), DIM), _ruling(go.verdict), *merit(results, go), *trouble],
            notes=[f"{go.job.suite}: {note}" for note in notes] + doubt_notes(results, task_id),
        )

    def change(go: Go) -> Pane:
        if go.verdict and go.verdict.snapshot_id:
            return diff(store, go.verdict.base_id, go.verdict.snapshot_id)
        return message("No files were graded, so there is no diff.")

    brief = tab("Brief", lambda _: Pane(Document([Block(Text(task.name, "bold"), _prose(task.brief))])))
    said = tab("Transcript", lambda go: transcript(store, go.attempt.id if go.attempt else None))
    if task.kind == "manager":
        return Page(task.name, [tab("Proposals", partial(ruled, partial(_proposals, task))), brief, said])
    panes = bug_panes(results, task) if task.bugs else {"Tests": partial(_tests, results)}
    tests = [tab(title, partial(ruled, pane)) for title, pane in panes.items()]
    found = tab("Findings", lambda go: job_findings(results, go))
    return Page(
        task.name, [*tests, brief, tab("Diff", change), said, tab("Output", partial(_output, results)), found]
    )


def _proposals(task: TaskRow, go: Go) -> Pane:
    pick, letters = go.verdict and go.verdict.choice, dict(zip(go.job.shown, ascii_uppercase, strict=False))
    blocks = [
        Block(
            Text.assemble(
                (f"Proposal {plain(name)}", "bold"),
                (f"  shown as {letters[name]}" if name in letters else "", DIM),
                ("  ◀ picked" if name == pick else "", GOOD if pick == task.answer else BAD),
                ("  ✓ the right answer" if name == task.answer else "", GOOD),
            ),
            _prose(text),
            folded=None if name in (pick, task.answer) else 2,
        )
        for name, text in sorted(task.proposals, key=lambda each: (each[0] != pick, each[0] != task.answer))
    ]
    return Pane(Document(blocks))


def _tests(results: Results, go: Go) -> Pane:
    with results.store.session() as session:
        verdict = load_verdict(session, go.job.id)
    turning = set(verdict.fail_to_pass if verdict else ())
    rows = [
        (
            plain(name),
            result.outcome,
            "turn green" if name in turning else "stay green",
            plain(result.message),
        )
        for name, result in (verdict.tests.items() if verdict else ())
    ]
    frame = pl.DataFrame(rows, TESTS, orient="row")
    table = Table(
        frame.sort(pl.col("outcome") == "passed", pl.col("must") != "turn green", maintain_order=True),
        columns(TEST_CELLS, words=TEST_CELLS),
        "test",
        lambda row: lambda _: Page("test", [Tab("Result", lambda _: _text(row["test"], row["message"]))]),
        detail=lambda row, *_: [Text(row["test"], "bold"), Text(row["message"][:4000])],
        empty="No test was run." if verdict else "",
    )
    return Pane(table)


def _text(heading: str, text: str) -> Pane:
    return Pane(Document([Block(Text(heading, "bold"), lines_of(text))]))


def _output(results: Results, go: Go) -> Pane:
    with results.store.session() as session:
        verdict = load_verdict(session, go.job.id)
    if verdict and verdict.output:
        return _text("What the tests printed", verdict.output)
    return message("The tests' output is kept only when they fail.")
