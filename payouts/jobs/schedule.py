"""Which jobs a payout run has, and the running of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from pydantic import Field
from sqlalchemy import ColumnElement
from sqlmodel import col, func, select

from arena.entrant import Entrant, Limits
from arena.errors import BadKey, UserError
from arena.files.toml import Settings
from arena.money import to_nanos
from arena.run.engine import Runner
from arena.run.units import current_errors, mark_current
from arena.store.database import Store, insert_new
from arena.store.tables import JobRow, SuiteRow, TaskRow, VerdictRow
from payouts.findings.store import FINISHED_JOBS
from payouts.jobs.job import AgentJob, Job, Preparation
from payouts.tasks.suite import Suite, find_suite
from payouts.tasks.task import Task

MAX_JOBS = 500_000
J = TypeVar("J", bound=Job)


class Payouts(Settings):
    suites: list[str] = Field(min_length=1)
    attempts: int = Field(1, gt=0, le=1000)


def plan_jobs(
    payouts: Payouts, beside: Path, entrants: Sequence[Entrant], limits: Limits, seed: int
) -> list[AgentJob]:
    """Everyone gets a task before anyone gets the next, so that a paused run is still balanced."""
    suites: list[Suite] = []
    for name in payouts.suites:
        suite = find_suite(name, beside)
        if any(suite.name == other.name for other in suites):
            raise BadKey("suites", f"two are called {suite.name!r}. Remove one, or rename its folder.")
        suites.append(suite)
    tasks = [(suite, task) for suite in suites for task in suite.tasks]
    seen: dict[str, Task] = {}
    for _, task in tasks:
        if (other := seen.setdefault(task.id, task)) is not task:
            raise UserError(
                f"{task.folder}: it is a copy of {other.folder}, and would be paid twice. Remove one."
            )
    if (total := len(tasks) * len(entrants) * payouts.attempts) > MAX_JOBS:
        raise BadKey("attempts", f"that makes {total:,} in all, and the limit is {MAX_JOBS:,}.")
    return chained(
        AgentJob(suite, task, number, entrant, seed, limits)
        for number in range(1, payouts.attempts + 1)
        for suite, task in tasks
        for entrant in entrants
    )


def enter_jobs(store: Store, jobs: Sequence[J], replacing: ColumnElement[bool] | None = None) -> list[J]:
    """Makes these jobs current in place of others, by default the last run's. Returns the ungraded."""
    with store.session() as session:
        for suite in {job.suite.name: job.suite for job in jobs}.values():
            session.merge(SuiteRow(name=suite.name, note=suite.note))
        insert_new(session, {row.id: row for row in (job.entrant_row for job in jobs)}.values())
        insert_new(session, map(_task_row, {job.task.id: job.task for job in jobs}.values()))
        dates = {job.task.id: job.task.settings.date for job in jobs}
        session.bulk_update_mappings(
            TaskRow, [{"id": id, "date": day and str(day)} for id, day in dates.items()]
        )
        replacing = ~col(JobRow.outside) if replacing is None else replacing
        mark_current(session, JobRow, [job.row for job in jobs], replacing, "suite", "trouble")
        graded = set(session.exec(FINISHED_JOBS))
    return [job for job in jobs if job.id not in graded]


def _task_row(task: Task) -> TaskRow:
    return TaskRow(
        id=task.id,
        name=task.name,
        kind=task.kind,
        price_nanos=to_nanos(task.settings.price_usd),
        brief=task.brief,
        proposals=list(task.proposals.items()),
        answer=task.answer,
        choices=len(task.proposals),
        longest_is_right=task.answer is not None and task.longest == task.answer,
        checkpoint=task.milestone.checkpoint if task.milestone else None,
        milestone=len(task.earlier) + 1 if task.milestone else None,
        bugs=[(name, patch.decode(errors="replace")) for name, patch in task.bugs.items()],
    )


def prepare(runner: Runner, jobs: Sequence[J], tick: Callable[[], None]) -> list[J]:
    """Prepares the tasks, which finds a broken one before money is spent, and returns the jobs to run."""
    waiting = defaultdict[str, list[Job]](list)
    for job in jobs:
        waiting[job.task.id].append(job)
    errors = runner.run([Preparation(own[0].task, [job.id for job in own]) for own in waiting.values()], tick)
    unready = {id for id, error in zip(waiting, errors, strict=True) if error}
    ready = [job for job in jobs if unready.isdisjoint(task.id for task in (*job.task.earlier, job.task))]
    continued = {job.previous.id for job in ready if job.previous}  # running a job runs those before it
    return [job for job in ready if job.id not in continued]


def job_errors(store: Store, jobs: Sequence[Job]) -> list[str]:
    """Says why each of these jobs that met a fault is unfinished."""
    errors = current_errors(store, JobRow)
    return [errors[job.id] for job in jobs if job.id in errors]


def jobs_graded(store: Store) -> tuple[int, int]:
    """The last run's jobs: those with a verdict, and all."""
    query = select(func.count(col(VerdictRow.job_id)), func.count()).select_from(JobRow).outerjoin(VerdictRow)
    with store.session() as session:
        return session.exec(query.where(JobRow.current, ~col(JobRow.outside))).one()


def chained(jobs: Iterable[J]) -> list[J]:
    """Of jobs in their suite's order. An entrant's second attempt continues its second, and so on."""
    linked, milestones = list[J](), dict[tuple[str, str, int], J]()
    for job in jobs:
        if job.task.milestone:
            whose = job.entrant_row.id, job.number
            previous = milestones.get((job.task.earlier[-1].id, *whose)) if job.task.earlier else None
            job = milestones[job.task.id, *whose] = replace(job, previous=previous)
        linked.append(job)
    return linked
