"""Matches planned jobs with stored work, so that an attempt is paid for once, however often it is graded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from typing import Any

from sqlmodel import Session, col, select

from arena.files.tree import Manifest
from arena.ids import identify
from arena.store.snapshots import load_manifest
from arena.store.tables import AttemptRow, JobRow, SnapshotRow, TaskRow, VerdictRow
from payouts.graders.verdict import GRADING
from payouts.jobs.job import J, Job
from payouts.tasks.task import RULES_HEADING, Task


def with_stored_work(session: Session, jobs: Sequence[J], regrade: bool = False) -> list[J]:
    """Gives each job the stored attempt that it can use, and a new id if its stored verdict can't stand."""
    stored, done = StoredJobs(session), dict[str, J]()
    last = {job.first_id: stored.last_grading(job) for job in jobs}
    taken = {row.work_id for _, row in last.values() if row}  # no two jobs of a run may share an attempt
    for job in jobs:
        regradings, row = last[job.first_id]
        planned = replace(job, previous=job.previous and done[job.previous.first_id])
        own = [row.work_id] if row and row.given_id in (None, planned.given_id) else []
        others = [work for work in stored.same_work(planned) if work not in taken]
        work = max([*own, *others], key=stored.progress, default=None)
        is_outdated = row is not None and (regrade or row.grading != GRADING or row.work_id != work)
        taken.add(work)
        done[job.first_id] = replace(planned, regradings=regradings + is_outdated, stored_work=work)
    return [*done.values()]


class StoredJobs:
    def __init__(self, session: Session) -> None:
        self._session, self._given = session, defaultdict[str | None, list[str]](list)
        query = select(JobRow.id, JobRow.work_id, JobRow.given_id, JobRow.grading)
        self._rows = {row.id: row for row in session.execute(query.order_by(col(JobRow.current).desc()))}
        for row in self._rows.values():
            self._given[row.given_id].append(row.work_id)
        attempts = session.exec(select(AttemptRow.work_id, AttemptRow.stop).filter_by(match_id=None))
        self._progress = dict(sorted((work, 2 if stop else 1) for work, stop in attempts))
        self._old_tasks = defaultdict[str, list[TaskRow]](list)
        for task in session.exec(select(TaskRow).where(col(TaskRow.given).is_(None))):
            self._old_tasks[task.name].append(task)
        self._alike: dict[str, list[str]] = {}

    def progress(self, work_id: str) -> int:
        """Ranks finished work above interrupted work, and that above work which has not begun."""
        return self._progress.get(work_id, 0)

    def last_grading(self, job: Job) -> tuple[int, Any]:
        """Returns how often the job has been graded again, and its last row if it has one."""
        times = next(n for n in count() if job.id_after(n + 1) not in self._rows)
        return times, self._rows.get(job.id_after(times))

    def same_work(self, job: Job) -> Iterator[str]:
        """Yields the stored work for which the entrant was given what this job gives it."""
        yield from self._given.get(job.given_id, ())
        if job.reuses_work and (old_tasks := self._old_tasks.get(job.task.name)):
            if job.task.id not in self._alike:
                self._alike[job.task.id] = self._given_alike(job.task, old_tasks)
            earlier = [each.work_id for each in job.earlier]
            ids = (identify(old, *job.whose, *earlier) for old in self._alike[job.task.id])
            yield from (id for id in ids if id in self._rows)

    def _given_alike(self, task: Task, old_tasks: Sequence[TaskRow]) -> list[str]:
        """The first release did not store what its tasks gave, so this compares their texts and files."""

        @cache
        def repo() -> Manifest:
            return task.repo.read().manifest if task.repo else {}

        def same_files(old: TaskRow) -> bool:
            # A manager's repository was not stored, and a later milestone continues work that was compared.
            if task.repo is None or task.proposals or task.earlier:
                return True
            bases = (load_manifest(self._session, id) for id in self._bases(old))
            if task.given["setup"]:  # that may have added files
                return any(repo().items() <= base.items() for base in bases)
            return repo() in bases

        return [
            old.id
            for old in old_tasks
            if task.story in (old.brief, old.brief.rpartition(RULES_HEADING)[0])
            and [*map(tuple, old.proposals)] == [*task.proposals.items()]
            and bool(old.bugs) == bool(task.bugs)
            and same_files(old)
        ]

    def _bases(self, task: TaskRow) -> set[str]:
        graded = select(VerdictRow.base_id).join(JobRow)
        handed_in = select(SnapshotRow.base_id).join(AttemptRow).where(AttemptRow.work_id == JobRow.id)
        queries = (query.where(JobRow.task_id == task.id).distinct() for query in (graded, handed_in))
        return {id for query in queries for id in self._session.exec(query) if id}
