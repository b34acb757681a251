"""`earnings`, `verdicts`, `compare` and `grade`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from arena.errors import UserError
from arena.words import suggest
from tui.cli.findings import print_caveats
from tui.cli.options import Format, FormatName, Method, OnlyEntrant, SuiteName, Workers
from tui.text import plain
from tui.views.view import COMPARISON_COLUMNS, VERDICT_COLUMNS, earnings_columns, manager_columns, signed

if TYPE_CHECKING:
    from arena.store.database import Store

By = Literal["kind", "suite", "price"]
MOST_REASONS = 20  # that `grade` prints


def earnings(
    by: Annotated[By | None, typer.Option(help="Split each entrant's row.")] = None,
    k: Annotated[
        int | None, typer.Option(min=1, help="For pass@k.  [default: the number of attempts]")
    ] = None,
    after: Annotated[str | None, typer.Option(metavar="DATE", help="Only tasks dated later.")] = None,
    format: Format = "table",
) -> None:
    """Print the dollars earned out of the total."""
    from arena.store.database import Store

    print_earnings(Store.find(), format, by, k, after)


def print_earnings(
    store: "Store", format: FormatName, by: By | None = None, k: int | None = None, after: str | None = None
) -> None:
    import polars as pl

    from payouts.results import earnings as derive
    from tui.cli.output import emit

    result = derive.earnings(derive.job_results(store), by, k, after)
    columns = earnings_columns(result.table.to_dicts(), by, k)
    managers = result.table.filter(pl.col("manager_total_usd") > 0)
    if format in ("json", "csv") or managers.is_empty():
        emit(result.table, format, columns, "Earnings", result.notes)
    else:
        emit(result.table, format, columns, "Earnings")
        emit(managers, format, manager_columns(by), "Of that, manager tasks", result.notes)
    print_caveats(store, format)


def compare(
    first: Annotated[str, typer.Argument(metavar="A", help="An entrant's name.")],
    second: Annotated[str, typer.Argument(metavar="B", help="Another's.")],
    method: Method = "trueskill",
    format: Format = "table",
) -> None:
    """Say whether A and B differ by more than noise."""
    import polars as pl

    from arena.results.standings import standings
    from arena.store.database import Store
    from arena.tournament.outcomes import match_results
    from payouts.results import comparison
    from payouts.results.earnings import job_results, suite_notes
    from tui.cli.output import emit

    jobs, rows = job_results(store := Store.find()), []
    for each in comparison.compare(matches := match_results(store), jobs, first, second, method):
        ahead, behind = (first, second) if each.difference > 0 else (second, first)
        gap = signed(each.scoreboard, abs(each.difference)).lstrip("+")
        lead = (
            f"{ahead} leads {behind} by {gap}"
            if round(each.difference, 6)
            else f"{first} and {second} are level"
        )
        noise = "more than noise" if each.significant else "within noise"
        verdict = f"In {each.scoreboard}, {lead}, which is {noise} ({each.basis})."
        rows.append(
            {"a": first, "b": second, **vars(each), "significant": each.significant, "verdict": verdict}
        )
    words = [row["verdict"] for row in rows]
    caveats = standings(matches, method=method).notes if rows[0]["scoreboard"] == "rating" else []
    notes = [*(words if format == "markdown" else ()), *caveats, *suite_notes(jobs)]
    emit(pl.DataFrame(rows), format, COMPARISON_COLUMNS, f"{first} less {second}", notes)
    if format == "table":
        print("", *map(plain, words), sep="\n")


def verdicts(entrant: OnlyEntrant = None, format: Format = "table") -> None:
    """Print why each task was paid or not."""
    from arena.store.database import Store
    from payouts.results.earnings import job_results, suite_notes, verdict_table
    from tui.cli.output import emit

    table = verdict_table(store := Store.find(), stored := job_results(store))
    if entrant is not None and entrant not in (known := set(table["entrant"])):
        raise UserError(f"--entrant: {entrant!r} has no verdicts. {suggest(entrant, known)}")
    notes = suite_notes(stored)
    emit(table if entrant is None else table.filter(entrant=entrant), format, VERDICT_COLUMNS, notes=notes)


def grade(
    suite: SuiteName,
    file: Annotated[Path, typer.Argument(help="Rows of task_id, and a patch, choice or completion.")],
    name: Annotated[str, typer.Option("--as", metavar="NAME", help="The entrant to credit.")],
    workers: Workers = None,
    format: Format = "table",
) -> None:
    """Grade work made elsewhere."""
    from arena.entrant import Limits
    from arena.ids import check_name
    from arena.store.database import Store
    from payouts.jobs.schedule import enter_jobs, job_errors, prepare, read_submissions, replaced_by
    from payouts.results.earnings import job_results, pass_at_ks, verdict_table
    from payouts.tasks.suite import find_suite
    from tui.cli.output import say
    from tui.plan.execute import finish, measure_code, running

    try:
        check_name(name)
    except ValueError as error:
        raise UserError(f"--as: {error}") from None
    jobs, store = read_submissions(file, tasks := find_suite(suite), name, say), Store.open()
    problems: list[str] = []
    with running(store, {}, Limits(), None, workers, [tasks.folder], problems) as engine:
        given = [job for job in enter_jobs(store, jobs, replaced_by(store, jobs)) if job.content is not None]
        engine.run(prepare(engine, given, lambda: None))
        problems += job_errors(store, given)
    measure_code(store)
    own = job_results(store).filter(entrant_id=jobs[0].entrant_row.id, suite=tasks.name)
    unpaid = verdict_table(store, own).filter(passed=False)
    for task, reason in unpaid.select("task", "reason").head(MOST_REASONS).iter_rows():
        say(f"{task}: {reason}")
    if len(unpaid) > MOST_REASONS:
        say(f"And {len(unpaid) - MOST_REASONS} more: `prizefight verdicts` has them all.")
    print_earnings(store, format)
    for line in pass_at_ks(store, jobs):
        say(line)
    finish(problems)
