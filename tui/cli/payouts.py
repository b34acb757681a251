"""The commands about priced tasks."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from arena.errors import UserError, counted, errors_at
from tui.cli.options import Format, OnlyEntrant, Regrade, Run, SuiteName, Workers, stored
from tui.text import say
from tui.views.printing import RAW_FORMATS, FormatName, emit, print_view

if TYPE_CHECKING:
    from tui.results import Results

SPLIT = Option(help="Split each entrant's row.")
MAX_LISTED = 20  # the most doubts or unpaid tasks that are listed with the earnings


def earnings(
    by: Annotated[Literal["kind", "suite", "price"] | None, SPLIT] = None,
    k: Annotated[int | None, Option(min=1, help="The k of pass@k.  [default: all attempts]")] = None,
    after: Annotated[str | None, Option(metavar="DATE", help="Count only tasks with a later date.")] = None,
    format: Format = "table",
    run: Run = None,
) -> None:
    """Print the dollars earned out of the total."""
    from tui.views.payouts import earnings_view

    results = stored(run=run)
    print_view(earnings_view(by, k, after), results, format)
    print_caveats(results, format)


def print_caveats(results: "Results", format: FormatName) -> None:
    """After the earnings, point out the doubtful tasks and the paid work that can't be merged."""
    from payouts.results.findings import ALL_FAILED
    from tui.views.payouts import DOUBTS

    doubted = results.doubts()
    failed = doubted.filter(kind=ALL_FAILED).head(MAX_LISTED)
    if format in RAW_FORMATS:
        say(*map("{task}: {detail}".format_map, failed.to_dicts()))
    elif failed.height:
        emit(failed, format, DOUBTS.columns, "Failed by every entrant on the same test")
    if doubted.height > failed.height:
        say(f"`prizefight doubts` lists {counted(doubted['task_id'].n_unique(), 'task')} that may be unfair.")
    if blocked := results.jobs().filter("passed", mergeable=False).height:
        say(f"`prizefight findings` says what blocks {counted(blocked, 'paid attempt')} from being merged.")


def verdicts(entrant: OnlyEntrant = None, format: Format = "table", run: Run = None) -> None:
    """Print why each task was paid or not."""
    from tui.views.payouts import verdicts_view

    print_view(verdicts_view(entrant), stored(run=run), format)


def milestones(format: Format = "table", run: Run = None) -> None:
    """Print each milestone's pay, and how the code eroded."""
    from arena.results.code_health import record_health
    from payouts.results.milestones import unmeasured_milestones
    from tui.views.payouts import MILESTONES

    results = stored(run=run)
    if not results.has_milestones:
        raise UserError('The last run had no checkpoint task. To try one, add "checkpoints" to `suites`.')
    record_health(results.store, unmeasured_milestones(results.store))
    print_view(MILESTONES, results, format)


def findings(entrant: OnlyEntrant = None, format: Format = "table", run: Run = None) -> None:
    """Print what would keep each paid patch from being merged."""
    from tui.views.payouts import findings_view

    print_view(findings_view(entrant), stored(run=run), format)


def doubts(format: Format = "table", run: Run = None) -> None:
    """Print the tasks that may be unfair, and why."""
    from tui.views.payouts import DOUBTS

    print_view(DOUBTS, stored(run=run), format)


def reviews(
    by: Annotated[Literal["criterion", "judge", "patch", "mark"] | None, SPLIT] = None,
    format: Format = "table",
    run: Run = None,
) -> None:
    """Print the judges' scores for the patches."""
    from tui.views.judging import reviews_view

    print_view(reviews_view(by), stored(run=run), format)


def grade(
    suite: SuiteName,
    file: Annotated[Path, Argument(help="Each row has a task_id, and a patch, choice, sample or outcome.")],
    name: Annotated[str, Option("--as", metavar="NAME", help="The entrant to credit.")],
    workers: Workers = None,
    regrade: Regrade = False,
    format: Format = "table",
) -> None:
    """Grade work made elsewhere."""
    from arena.ids import check_name
    from arena.run.engine import RunSettings
    from arena.store.database import Store
    from arena.store.runs import current_units, record_current
    from payouts.graders.interface import OutsideWork
    from payouts.graders.samples import SAMPLE_FIELDS
    from payouts.jobs import outside
    from payouts.jobs.reuse import with_stored_work
    from payouts.jobs.schedule import enter_jobs, job_errors, prepare
    from payouts.results.earnings import job_results, pass_at_ks, verdict_table
    from payouts.tasks.suite import BUNDLED, find_suite
    from tui.plan.execute import finish, measure_code, open_runner, stoppable

    with errors_at("--as"):
        check_name(name)
    known = find_suite(suite) if suite in BUNDLED or Path(suite).expanduser().exists() else None
    reported = outside.is_reported(rows := outside.read_outside(file, name, known))
    tasks = known or (outside.suite_of_outcomes(suite, rows) if reported else find_suite(suite))
    jobs, store = outside.jobs_of(rows, tasks, name, say), Store.open()
    with stoppable() as problems, open_runner(RunSettings((tasks.folder,), workers), store) as engine:
        jobs = store.call(with_stored_work, jobs, regrade)
        given = [job for job in enter_jobs(store, jobs, outside.replaced_by(store, jobs)) if job.content]
        store.call(record_current, "grade", current_units(matches=False))
        engine.run(given if reported else prepare(engine, given, lambda: None))
        problems += job_errors(store, given)
    measure_code(store)
    own = job_results(store).filter(entrant_id=jobs[0].entrant_row.id, suite=tasks.name)
    unpaid = verdict_table(store, own.filter(reported=False)).filter(passed=False)
    say(*map("{task}: {reason}".format_map, unpaid.head(MAX_LISTED).to_dicts()))
    if len(unpaid) > MAX_LISTED:
        say(f"And {len(unpaid) - MAX_LISTED} more: `prizefight verdicts` has them all.")
    earnings(format=format)
    works = [job.content for job in jobs if isinstance(job.content, OutsideWork)]
    if samples := [work.content for work in works if work.field in SAMPLE_FIELDS]:
        say(*pass_at_ks(own, len(tasks.tasks)))
    if fenced := sum(bool(re.search(r"(?m)^```", sample)) for sample in samples):
        say(f"Samples with a Markdown fence: {fenced}. They were graded with it, and as code.")
    finish(problems)


COMMANDS = earnings, verdicts, milestones, findings, doubts, reviews, grade
