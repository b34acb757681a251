"""One entrant at one task: the brief, what it handed in, and why that was or was not paid."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from string import ascii_uppercase

from rich.text import Text

from arena.money import NANOS
from arena.store.tables import TaskRow, VerdictRow
from arena.words import counted
from payouts.results.jobs import StoredJob, job_ids, load_job, verdicts
from tui.browser.screens.attempts import diff, lines_of, transcript
from tui.browser.screens.findings import doubt_notes, job_findings, merit
from tui.browser.screens.tests import output_pane, panes_of_tests
from tui.browser.widgets.marks import BAD, DIM, GOOD, WARN
from tui.browser.widgets.page import Block, Choice, Document, Page, Pane, Tab, message
from tui.results import Results
from tui.text import plain
from tui.views.view import stop_words, whole

WRAPPED = re.compile(r"(?<=.{70})\n(?=[A-Za-z(`\"])")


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

    def tab(title: str, pane: Callable[[StoredJob], Pane]) -> Tab:
        return Tab(title, lambda option: pane(load_job(store, ids[option])), choice)

    def ruled(pane: Callable[[StoredJob], Pane], job: StoredJob) -> Pane:
        facts = [name, f"{task.kind} task", whole(task.price_nanos / NANOS)]
        if (tried := job.attempt) and tried.stop:
            facts.append(f"{counted(tried.steps, 'step')}, {stop_words(tried.stop)}")
        trouble = [Text(plain(job.row.trouble), WARN)] if job.row.trouble and not job.verdict else []
        notes = results.stored_jobs.filter(job_id=job.row.id)["note"].drop_nulls()
        return replace(
            pane(job),
            lead=[Text(" · ".join(facts), DIM), _ruling(job.verdict), *merit(results, job), *trouble],
            notes=[f"{job.row.suite}: {note}" for note in notes] + doubt_notes(results, task_id),
        )

    def change(job: StoredJob) -> Pane:
        if job.verdict and job.verdict.snapshot_id:
            return diff(store, job.verdict.base_id, job.verdict.snapshot_id)
        return message("No files were graded, so there is no diff.")

    brief = tab("Brief", lambda _: Pane(Document([Block(Text(task.name, "bold"), _prose(task.brief))])))
    said = tab("Transcript", lambda job: transcript(store, job.attempt.id if job.attempt else None))
    if task.kind == "manager":
        return Page(task.name, [tab("Proposals", partial(ruled, partial(_proposals, task))), brief, said])
    tests = [tab(title, partial(ruled, pane)) for title, pane in panes_of_tests(results, task).items()]
    after = [tab("Output", partial(output_pane, results)), tab("Findings", partial(job_findings, results))]
    return Page(task.name, [*tests, brief, tab("Diff", change), said, *after])


def _proposals(task: TaskRow, job: StoredJob) -> Pane:
    pick = job.verdict and job.verdict.choice
    letters = dict(zip(job.row.shown, ascii_uppercase, strict=False))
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
