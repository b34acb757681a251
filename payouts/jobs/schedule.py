"""Plans jobs from entrants or from a file of work made elsewhere, stores them, and prepares their tasks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field
from sqlalchemy import ColumnElement
from sqlmodel import col, func, select

from arena.entrant import Entrant, Limits
from arena.errors import BadKey, UserError
from arena.files.toml import Settings
from arena.money import to_nanos
from arena.run.engine import Runner, current_errors, mark_current
from arena.store.attempts import save_entrants
from arena.store.database import Store, insert_new
from arena.store.tables import JobRow, SuiteRow, TaskRow, VerdictRow
from payouts.findings.store import FINISHED_JOBS
from payouts.jobs.job import AgentJob, J, Job, Preparation
from payouts.jobs.selection import matching, sampled
from payouts.tasks.sources import Commit
from payouts.tasks.suite import Suite, find_suite
from payouts.tasks.task import Task

MAX_JOBS, MAX_ATTEMPTS = 500_000, 1000


class Payouts(Settings):
    suites: list[str] = Field(min_length=1)
    attempts: int = Field(1, gt=0, le=MAX_ATTEMPTS)
    tasks: list[str] = Field(["*"], min_length=1)  # names or patterns
    sample: int | None = Field(None, gt=0)
    format: Literal["full", "find_best"] = "full"
    confidence: float = Field(0.95, gt=0.5, le=0.999)


def plan_jobs(
    payouts: Payouts,
    beside: Path,
    entrants: Sequence[Entrant],
    limits: Limits,
    seed: int,
    fresh: str | None = None,
) -> list[AgentJob]:
    """Lists the jobs, task by task. Every entrant gets a task before the next, so a paused run is fair."""
    if payouts.format == "find_best" and sum(not entrant.baseline for entrant in entrants) < 2:
        raise BadKey("format", "find_best needs two entrants that are not baselines.")
    if "confidence" in payouts.model_fields_set and payouts.format != "find_best":
        raise BadKey("confidence", 'this key needs format = "find_best". Add that, or remove the key.')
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
            problem = f"it is a copy of {other.folder}, and would be paid twice."
            raise UserError(f"{task.folder}: {problem} Remove one.")
    tasks = matching(tasks, payouts.tasks)
    tasks = sampled(tasks, payouts.sample, seed) if payouts.sample else tasks
    if (total := len(tasks) * len(entrants) * payouts.attempts) > MAX_JOBS:
        raise BadKey("attempts", f"that makes {total:,} in all, and the limit is {MAX_JOBS:,}.")
    return chained(
        AgentJob(suite, task, number, entrant, seed, limits, fresh)
        for number in range(1, payouts.attempts + 1)
        for suite, task in tasks
        for entrant in entrants
    )


def enter_jobs(store: Store, jobs: Sequence[J], replacing: ColumnElement[bool] | None = None) -> list[J]:
    """Makes these jobs current in place of others (by default the last run's). Returns the unfinished."""
    with store.session() as session:
        for suite in {job.suite.name: job.suite for job in jobs}.values():
            session.merge(SuiteRow(name=suite.name, note=suite.note, tasks=len(suite.tasks)))
        insert_new(session, {row.id: row for row in (job.entrant_row for job in jobs)}.values())
        save_entrants(session, {j.entrant.name: j.entrant for j in jobs if isinstance(j, AgentJob)}.values())
        tasks = {job.task.id: job.task for job in jobs}.values()
        insert_new(session, map(_task_row, tasks))
        session.bulk_update_mappings(TaskRow, [*map(_description, tasks)])
        replacing = ~col(JobRow.outside) if replacing is None else replacing
        mark_current(session, JobRow, [job.row for job in jobs], replacing, "suite", "error", "skipped")
        graded = set(session.exec(FINISHED_JOBS))
    return [job for job in jobs if job.id not in graded]


def _description(task: Task) -> dict[str, str | None]:
    """Returns the columns that are not part of a task's id."""
    repository = task.repo.name if isinstance(task.repo, Commit) else None
    return {"id": task.id, "date": str(task.settings.date or "") or None, "repository": repository}


def _task_row(task: Task) -> TaskRow:
    return TaskRow(
        id=task.id,
        name=task.name,
        kind=task.kind,
        price_nanos=to_nanos(task.settings.price_usd),
        brief=task.brief,
        proposals=list(task.proposals.items()),
        answer=task.answer,
        given=task.given,
        choices=len(task.proposals),
        longest_is_right=task.answer is not None and task.longest == task.answer,
        checkpoint=task.milestone.checkpoint if task.milestone else None,
        milestone=len(task.earlier) + 1 if task.milestone else None,
        bugs=[(name, patch.decode(errors="replace")) for name, patch in task.bugs.items()],
    )


def prepare(runner: Runner, jobs: Sequence[J], tick: Callable[[], None]) -> list[J]:
    """Prepares the tasks, and returns the jobs to run. No money is spent on a task that is broken."""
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
    """Counts the last run's jobs. It returns how many have a verdict, and how many there are."""
    query = select(func.count(col(VerdictRow.job_id)), func.count()).select_from(JobRow).outerjoin(VerdictRow)
    with store.session() as session:
        return session.exec(query.where(JobRow.current, ~col(JobRow.outside), ~col(JobRow.skipped))).one()


def chained(jobs: Iterable[J]) -> list[J]:
    """Links each milestone's job to the one before it, which has the same entrant and attempt number."""
    linked, milestones = list[J](), dict[tuple[str, str, int], J]()
    for job in jobs:
        if job.task.milestone:
            whose = job.entrant_row.id, job.number
            previous = milestones.get((job.task.earlier[-1].id, *whose)) if job.task.earlier else None
            job = milestones[job.task.id, *whose] = replace(job, previous=previous)
        linked.append(job)
    return linked
