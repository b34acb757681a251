"""What would keep paid work from being merged, and which tasks may be unfair."""

from collections.abc import Callable, Mapping

import polars as pl
from rich.text import Text

from arena.words import counted
from payouts.results.jobs import StoredJob
from tui.browser.widgets.marks import BAD, DIM, WARN
from tui.browser.widgets.page import Cell, PageLoader, Pane, Table, columns, message
from tui.results import Results
from tui.text import plain
from tui.views.view import DOUBT_COLUMNS, FINDING_COLUMNS, Row

EFFECTS = {"blocking": ("✗ blocks", BAD), "unchecked": ("? unchecked", WARN), "advice": ("· advice", DIM)}
CELLS: dict[str, Cell] = {**FINDING_COLUMNS, "Effect": lambda row: Text(*EFFECTS[row["effect"]])}


def _table(
    frame: pl.DataFrame, cells: Mapping[str, Cell], open: Callable[[Row], PageLoader] | None, empty: str
) -> Table:
    """The last column is a sentence, so it goes below."""
    shown = {heading: cell for heading, cell in cells.items() if heading != "Why"}

    def detail(row: Row, *_: int) -> list[Text]:
        heading = CELLS["Place"](row) if "file" in row else row["task"]
        return [Text(plain(str(heading)), "bold"), Text(plain(str(cells["Why"](row))))]

    words = shown.keys() - {"Price"}
    return Table(
        frame.with_row_index("key"), columns(shown, words), "key", open, detail=detail, empty=empty, below=0.3
    )


def findings_pane(results: Results, open: Callable[[Row], PageLoader]) -> Pane:
    lead = Text("A blocking finding keeps a paid patch out of the mergeable dollars.", DIM)
    return Pane(_table(results.findings(), CELLS, open, "No paid patch has a finding."), [lead])


def doubts_pane(results: Results) -> Pane:
    lead = Text("These tasks may be unfair, or too easily passed. Their dollars still count.", DIM)
    empty = "No task is in doubt. `prizefight tasks check` looks for more kinds of doubt."
    return Pane(_table(results.doubts(), DOUBT_COLUMNS, None, empty), [lead] * bool(results.doubts().height))


def job_findings(results: Results, job: StoredJob) -> Pane:
    if not (job.verdict and job.verdict.passed):
        return message("Only paid work is checked for findings.")
    cells = {heading: cell for heading, cell in CELLS.items() if heading not in ("Task", "Entrant")}
    empty = "" if (lead := merit(results, job)) else "Nothing would keep this patch from being merged."
    return Pane(_table(results.findings().filter(job_id=job.row.id), cells, None, empty), lead)


def merit(results: Results, job: StoredJob) -> list[Text]:
    """A line for paid work that is not mergeable."""
    paid = results.stored_jobs.filter(job_id=job.row.id, passed=True)
    if paid.is_empty() or paid["mergeable"].item():
        return []
    found = results.findings().filter(pl.col("effect") != "advice", job_id=job.row.id)
    word = "? Not checked in full" if paid["mergeable"].item() is None else "✗ Not mergeable"
    why = ", ".join(found["kind"].unique(maintain_order=True)) or "run it again to finish"
    return [Text.assemble((f"{word}: ", f"bold {WARN}"), f"{why}.")]


def doubt_notes(results: Results, task_id: str) -> list[str]:
    kinds = results.doubts().filter(task_id=task_id)["kind"]
    listed = ", ".join(kinds.unique(maintain_order=True))
    return [f"This task has {counted(len(kinds), 'doubt')}: {listed}."] if len(kinds) else []
