"""Work made elsewhere: a file of JSON lines, each a task_id with a patch or a choice."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import ColumnElement
from sqlmodel import col, select

from arena.errors import UserError, suggest
from arena.settings import read_text
from arena.store.database import Store
from arena.store.tables import JobRow, TaskRow
from payouts.chains import chained_lines
from payouts.job import OutsideJob
from payouts.suite import MAX_PATCH_BYTES, Suite
from payouts.task import Task

MAX_BYTES = 256 * 2**20
FIELDS = {"freelance": "patch", "manager": "choice"}


def read_submissions(path: Path, suite: Suite, name: str) -> list[OutsideJob]:
    """A job for each line, and an empty one for each task with no line: the total is the whole suite."""
    tasks, contents = {task.name: task for task in suite.tasks}, defaultdict[str, list[str | None]](list)
    for number, line in enumerate(read_text(path, MAX_BYTES).split("\n"), start=1):
        try:
            if line.strip():
                task, content = _read_line(line, tasks)
                contents[task.name].append(content)
        except ValueError as error:
            raise UserError(f"{path}:{number}: {error}") from None
    if not contents:
        raise UserError(f"{path}: there are no lines in it.")
    jobs = [
        OutsideJob(suite, task, number, name, content)
        for task in suite.tasks
        for number, content in enumerate(contents[task.name] or [None], start=1)
    ]
    return chained_lines(path, jobs)


def _read_line(line: str, tasks: dict[str, Task]) -> tuple[Task, str]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict) or "task_id" not in row:
        raise ValueError('each line must be one JSON object, such as {"task_id": "a-task", "patch": "..."}.')
    if (name := str(row["task_id"]).strip()) not in tasks:
        raise ValueError(f"the suite has no task {name!r:.80}. {suggest(name[:200], tasks)}")
    task = tasks[name]
    if (field := FIELDS[task.kind]) not in row:
        raise ValueError(f"{name} is a {task.kind} task, so the line needs a `{field}`.")
    if type(content := "" if row[field] is None else row[field]) not in (
        (str, int) if field == "choice" else (str,)
    ):
        raise ValueError(f"`{field}` must be text or null, not {content!r:.60}.")
    if len(content := str(content)) > MAX_PATCH_BYTES:
        raise ValueError(f"`{field}` is larger than the limit of {MAX_PATCH_BYTES // 2**20} MiB.")
    if field == "choice":
        content = content.strip()
        alike = [proposal for proposal in task.proposals if proposal.casefold() == content.casefold()]
        content = alike[0] if len(alike) == 1 else content
    return task, content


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
