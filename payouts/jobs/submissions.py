"""Work made elsewhere: a file of rows, each a task's id with a patch, a choice or a completion."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from sqlalchemy import ColumnElement
from sqlmodel import col, select

from arena.errors import UserError
from arena.files.rows import read_records
from arena.store.database import Store
from arena.store.tables import JobRow, TaskRow
from arena.words import some, suggest
from payouts.graders.interface import OutsideWork
from payouts.graders.registry import grader_type
from payouts.jobs.job import OutsideJob
from payouts.jobs.schedule import chained
from payouts.tasks.suite import Suite


def read_submissions(
    path: Path, suite: Suite, name: str, remark: Callable[[str], None] = lambda _: None
) -> list[OutsideJob]:
    """A job for each row, and an empty one for each task with no row: the total is the whole suite."""
    tasks, contents = (
        {task.name: task for task in suite.tasks},
        defaultdict[str, list[OutsideWork | None]](list),
    )
    models, others = set[str](), list[str]()
    for place, row in read_records(path):
        if (id := row.get("task_id", row.get("instance_id"))) is None:
            raise UserError(f"{place}: the row needs a `task_id` or an `instance_id`.")
        if (id := str(id).strip()) in tasks:
            try:
                contents[id].append(grader_type(tasks[id]).read_row(tasks[id], row))
            except ValueError as error:
                raise UserError(f"{place}: {error}") from None
            models.add(str(row.get("model_name_or_path") or ""))
        elif "instance_id" in row:  # a suite often has only some of SWE-bench's instances
            others.append(id)
        else:
            raise UserError(f"{place}: the suite has no task {id!r:.80}. {suggest(id[:200], tasks):.300}")
    if not contents:
        raise UserError(f"{path}: the suite has none of its instances: {some(others)}.")
    if len(models := models - {""}) > 1:
        raise UserError(f"{path}: it mixes the work of {some(sorted(models))}. Grade one model at a time.")
    if others:
        remark(f"Predictions for instances that the suite lacks were passed over: {some(others)}.")
    jobs = [
        OutsideJob(suite, task, number, name, content)
        for task in suite.tasks
        for number, content in enumerate(contents[task.name] or [None], start=1)
    ]
    return _chained_rows(path, jobs)


def replaced_by(store: Store, jobs: Sequence[OutsideJob]) -> ColumnElement[bool]:
    """The entrant's earlier jobs on this suite, even if its folder has been renamed since."""
    suite, theirs = jobs[0].suite, col(JobRow.entrant_id) == jobs[0].entrant_row.id
    with store.session() as session:
        query = select(JobRow.suite, TaskRow.id, TaskRow.name).join(TaskRow).where(theirs, JobRow.current)
        earlier = session.exec(query).all()
    namesake = {task for name, _, task in earlier if name == suite.name}
    if namesake and namesake.isdisjoint(task.name for task in suite.tasks):
        raise UserError(
            f"{suite.folder}: {jobs[0].name} has results on another suite called {suite.name!r}. "
            "Rename this folder to keep both."
        )
    ids = {task.id for task in suite.tasks}
    return theirs & col(JobRow.suite).in_({suite.name, *(name for name, id, _ in earlier if id in ids)})


def _chained_rows(path: Path, jobs: Iterable[OutsideJob]) -> list[OutsideJob]:
    """Work made elsewhere, in which no milestone may be passed over."""
    for job in (linked := chained(jobs)):
        given = isinstance(job.previous, OutsideJob) and job.previous.content is not None
        if job.task.earlier and job.content is not None and not given:
            raise UserError(
                f"{path}: {job.task.name} has more lines than {job.task.earlier[-1].name}, whose code it "
                'continues. Add the line, with "patch": "" if nothing was done.'
            )
    return linked
