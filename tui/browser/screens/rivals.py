"""Shows two entrants' work on one task side by side."""

from collections.abc import Callable
from functools import partial

from rich.text import Text

from payouts.results.jobs import StoredJob, job_ids, load_job
from tui.browser.drawing import bold, dim, score_mark
from tui.browser.page import Choice, Document, Page, Pane, SideBySide, Tab, Table
from tui.browser.screens.attempts import job_diff, job_transcript, verdict_line
from tui.results import Results
from tui.text import plain
from tui.views.columns import ENTRANT, money
from tui.views.view import Column, left


def rivals_pane(name: str, task_id: str, results: Results) -> Pane:
    frame = results.task_scores().filter(task_id=task_id)
    table = Table(
        frame.filter(frame["entrant"] != name),
        [ENTRANT, left("Verdict", score_mark), Column("Spent", "spent_usd", money)],
        open=lambda row: partial(_pair_page, (name, row["entrant"]), task_id),
        empty="Nobody else was given this task.",
    )
    return Pane(table, [dim(plain(f"Enter shows an entrant's work beside that of {name}."))])


def _pair_page(names: tuple[str, str], task_id: str, results: Results) -> Page:
    ids = [job_ids(results.stored_jobs, name, task_id) for name in names]
    choice = Choice("a", "attempt", [str(number + 1) for number in range(max(1, *map(len, ids)))])

    def tab(title: str, show: Callable[[Results, StoredJob], Pane]) -> Tab:
        def column(name: str, own: list[str], option: int) -> list[Text]:
            if option >= len(own):
                return [bold(plain(name)), dim("It has no such attempt.")]
            body = show(results, job := load_job(results.store, own[option])).body
            assert isinstance(body, Document)
            texts = (
                text
                for block in body.blocks
                for text in (Text(), block.heading, *map(block.highlight, block.lines))
            )
            return [bold(plain(name)), verdict_line(job.verdict), *texts]

        def load(option: int) -> Pane:
            return Pane(
                SideBySide(*(column(name, own, option) for name, own in zip(names, ids, strict=True)))
            )

        return Tab(title, load, choice)

    return Page(" and ".join(names), [tab("Diffs", job_diff), tab("Transcripts", job_transcript)])
