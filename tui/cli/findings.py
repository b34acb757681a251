"""`findings` and `doubts`."""

from typing import TYPE_CHECKING

from arena.errors import UserError
from arena.words import counted, suggest
from tui.cli.options import Format, FormatName, OnlyEntrant
from tui.views.view import DOUBT_COLUMNS, FINDING_COLUMNS

if TYPE_CHECKING:
    from arena.store.database import Store

MOST_DOUBTS = 20  # under the earnings


def findings(entrant: OnlyEntrant = None, format: Format = "table") -> None:
    """Print what would keep each paid patch from being merged."""
    from arena.store.database import Store
    from payouts.results.earnings import job_results, task_scores
    from payouts.results.findings import finding_table
    from tui.cli.output import emit

    table = finding_table(store := Store.find(), jobs := job_results(store))
    if entrant is not None and entrant not in (known := set(task_scores(jobs)["entrant"])):
        raise UserError(f"--entrant: {entrant!r} has no tasks. {suggest(entrant, known)}")
    table = table if entrant is None else table.filter(entrant=entrant)
    emit(table, format, FINDING_COLUMNS, notes=["There are no findings."] * table.is_empty())


def doubts(format: Format = "table") -> None:
    """Print the tasks that may be unfair, and why."""
    from arena.store.database import Store
    from payouts.results.earnings import job_results
    from payouts.results.findings import doubt_table
    from tui.cli.output import emit

    table = doubt_table(store := Store.find(), job_results(store))
    none = "No task that was run is in doubt. `prizefight tasks check` looks for more kinds of doubt."
    emit(table, format, DOUBT_COLUMNS, notes=[none] * table.is_empty())


def print_caveats(store: "Store", format: FormatName) -> None:
    """Under the earnings: where dollars were blocked, and the tasks that every entrant failed alike."""
    from payouts.results.earnings import job_results
    from payouts.results.findings import ALL_FAILED, doubt_table
    from tui.cli.output import emit, say

    doubted = doubt_table(store, jobs := job_results(store))
    failed = doubted.filter(kind=ALL_FAILED).head(MOST_DOUBTS)
    if format in ("json", "csv"):
        for task, detail in failed.select("task", "detail").iter_rows():
            say(f"{task}: {detail}")
    elif failed.height:
        emit(failed, format, DOUBT_COLUMNS, "Failed by every entrant on the same test")
    if doubted.height > failed.height:
        say(f"`prizefight doubts` lists {counted(doubted['task_id'].n_unique(), 'task')} that may be unfair.")
    if blocked := jobs.filter("current", "passed", mergeable=False).height:
        say(f"`prizefight findings` says what blocks {counted(blocked, 'paid attempt')} from being merged.")
