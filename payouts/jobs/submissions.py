"""Work made elsewhere: a file of rows, each a task's id with a patch, a choice or a completion."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from sqlalchemy import ColumnElement
from sqlmodel import col, select

from arena.errors import UserError
from arena.files.rows import Record, read_records
from arena.run.engine import Engine
from arena.store.database import Store
from arena.store.tables import JobRow, TaskRow
from arena.testrun.criteria import Criteria
from arena.words import some, suggest
from payouts.graders.function import FunctionGrader
from payouts.graders.tests import TestsGrader
from payouts.graders.verdict import Verdict
from payouts.jobs.job import OutsideJob
from payouts.jobs.schedule import chained_lines
from payouts.tasks.folder import MAX_PATCH_BYTES
from payouts.tasks.suite import Suite
from payouts.tasks.task import Task


class Sample(OutsideJob):
    """A completion of a function."""

    def work_on(self, engine: Engine, freelance: TestsGrader, criteria: Criteria) -> Verdict:
        assert isinstance(freelance, FunctionGrader)
        return freelance.grade(freelance.completed(self.content or ""), criteria, author=self.name)


Work = tuple[type[OutsideJob], str | None]
NO_WORK: Work = (OutsideJob, None)


def read_submissions(
    path: Path, suite: Suite, name: str, remark: Callable[[str], None] = lambda _: None
) -> list[OutsideJob]:
    """A job for each row, and an empty one for each task with no row: the total is the whole suite."""
    tasks, contents = {task.name: task for task in suite.tasks}, defaultdict[str, list[Work]](list)
    models, others = set[str](), list[str]()
    for place, row in read_records(path):
        if (id := row.get("task_id", row.get("instance_id"))) is None:
            raise UserError(f"{place}: the row needs a `task_id` or an `instance_id`.")
        if (id := str(id).strip()) in tasks:
            job, field = _form(row, tasks[id])
            contents[id].append((job, _content(place, row, field, tasks[id])))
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
        job(suite, task, number, name, content)
        for task in suite.tasks
        for number, (job, content) in enumerate(contents[task.name] or [NO_WORK], start=1)
    ]
    return chained_lines(path, jobs)


def _form(row: Record, task: Task) -> tuple[type[OutsideJob], str]:
    """The kind of job that a row is, and the field that holds its work."""
    if task.kind == "manager":
        return OutsideJob, "choice"
    if task.settings.grading == "function" and ("completion" in row or "patch" not in row):
        return Sample, "completion"
    return OutsideJob, "model_patch" if {"model_patch", "instance_id"} & row.keys() else "patch"


def _content(place: str, row: Record, field: str, task: Task) -> str:
    if field not in row:
        raise UserError(f"{place}: for {task.name}, the row needs a `{field}`.")
    content = "" if row[field] is None else row[field]
    if type(content) not in ((str, int) if field == "choice" else (str,)):
        raise UserError(f"{place}: `{field}` must be text or null, not {content!r:.60}.")
    if len(text := str(content)) > MAX_PATCH_BYTES:
        raise UserError(f"{place}: `{field}` is larger than the limit of {MAX_PATCH_BYTES // 2**20} MiB.")
    if field == "choice":
        alike = [proposal for proposal in task.proposals if proposal.casefold() == text.strip().casefold()]
        return alike[0] if len(alike) == 1 else text.strip()
    return text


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
