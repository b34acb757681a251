"""Reads a file of work or of outcomes that were made elsewhere, as jobs."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement
from sqlmodel import col, select

from arena.errors import UserError, errors_at, list_some, suggest
from arena.files.rows import Record, read_rows, read_values, require_record
from arena.ids import MAX_TASK_NAME, check_name, natural_key
from arena.money import parse_usd, to_nanos
from arena.store.database import Store
from arena.store.tables import JobRow, TaskRow
from payouts.graders.interface import OutsideWork
from payouts.graders.registry import grader_type
from payouts.jobs.job import Outcome, OutsideJob, ReportedJob
from payouts.jobs.schedule import MAX_ATTEMPTS, MAX_JOBS, chained
from payouts.tasks.suite import DEFAULT_USD, Suite
from payouts.tasks.task import Task, TaskSettings

IDS, COSTS, OUTCOMES = ("task_id", "instance_id", "question_id"), ("cost_usd", "cost"), ("passed", "resolved")
WORK = {"patch", "model_patch", "choice", "completion", "solution", "code_list"}
WORDS = dict.fromkeys(("true", "1", "1.0", "yes"), True) | dict.fromkeys(("false", "0", "0.0", "no"), False)
NO_TASK = re.compile(r"(?i)\W*((grand )?totals?)?\W*")  # a row of a spreadsheet that is no outcome
Rows = list[tuple[str, Record]]


def read_outside(path: Path, name: str, suite: Suite | None) -> Rows:
    """Returns a row for each attempt, with its place in the file. `name` picks one model of a leaderboard."""
    if path.suffix.lower() in (".csv", ".tsv"):
        columns = ("task_id", "passed", "cost_usd")
        rows: Iterator[tuple[str, Record]] = (
            (f"{path}:{line}", dict(zip(columns, cells, strict=True)))
            for line, cells in read_rows(path, columns[:2], columns[2:])
            if not NO_TASK.fullmatch(cells[0])
        )
    else:
        rows = _attempts(path, [*islice(read_values(path, "instance_id"), MAX_JOBS + 1)], name, suite)
    if len(found := [*islice(rows, MAX_JOBS + 1)]) > MAX_JOBS:
        raise UserError(f"{path}: it has more than the limit of {MAX_JOBS:,} attempts. Grade fewer.")
    if not found:
        raise UserError(f"{path}: there are no rows in it.")
    return found


def _attempts(
    path: Path, values: list[tuple[str, Any]], name: str, suite: Suite | None
) -> Iterator[tuple[str, Record]]:
    # The BigCode harness writes a list of samples for each task.
    if suite and values and all(isinstance(samples, list) for _, samples in values):
        if len(values) != len(suite.tasks):
            problem = f"it has {len(values)} lists of samples, and the suite has {len(suite.tasks)} tasks"
            raise UserError(f"{path}: {problem}. Give one list for each task, in the order of their ids.")
        ids = sorted((task.name for task in suite.tasks), key=natural_key)
        values = [(at, {"task_id": id, "code_list": own}) for (at, own), id in zip(values, ids, strict=True)]
    records = [(place, require_record(place, value)) for place, value in values]
    if models := dict(filter(None, (_outcomes_of_model(row) for _, row in records))):
        if name not in models:
            raise UserError(f"--as: {path} has no model {name!r}. {suggest(name, models):.500}")
        records = [(f"{path}: {name}", models[name])]
    for place, row in records:
        is_by_task = row and row.keys().isdisjoint((*IDS, *WORK, *OUTCOMES))
        if is_by_task and all(type(value) in (bool, int, dict) for value in row.values()):
            for id, value in row.items():
                outcome = value if isinstance(value, dict) else {"passed": value}
                yield f"{place}: {id:.80}", {"instance_id": id, **outcome}
        elif isinstance(row.get("code_list"), list):
            yield from ((place, {**row, "solution": code}) for code in row["code_list"])
        else:
            yield place, row


def _outcomes_of_model(row: Record) -> tuple[str, Record] | None:
    """Recognises a row of a leaderboard, which holds one model's outcomes by task."""
    if isinstance(row.get("responses"), dict) and "subject_id" in row:
        return str(row["subject_id"]), row["responses"]
    own = {id: value for id, value in row.items() if id != "instance_id"}
    is_model = own and all(isinstance(value, dict) and value.keys() & OUTCOMES for value in own.values())
    return (str(row["instance_id"]), own) if is_model and "instance_id" in row else None


def is_reported(rows: Rows) -> bool:
    """Says whether the rows give outcomes. Work is always graded, whatever its row says about it."""
    keys = {key for _, row in rows for key in row}
    return keys.isdisjoint(WORK) and not keys.isdisjoint(OUTCOMES)


def suite_of_outcomes(name: str, rows: Rows) -> Suite:
    """Makes a suite of the tasks that the rows name, for a benchmark that has not been imported."""
    settings, tasks = TaskSettings(kind="freelance", price_usd=DEFAULT_USD), dict[str, Task]()
    with errors_at("SUITE"):
        name = check_name(Path(name).name)
    for place, row in rows:
        with errors_at(place):
            id = check_name(_id_in(row), MAX_TASK_NAME)
        brief = f"Only the outcomes of {id} in {name} are known."
        tasks[id] = Task(id, Path(name), settings, brief, None, {})
    note = "Only reported outcomes, of the tasks that a file names."
    note += f" Each task is priced at ${DEFAULT_USD:,.2f}."
    return Suite(name, Path(name), note, [*tasks.values()])


def _id_in(row: Record) -> str:
    if (id := next((row[key] for key in IDS if row.get(key) is not None), None)) is None:
        raise ValueError("the row needs a `task_id` or an `instance_id`.")
    return str(id).strip()


def _outcome(row: Record) -> Outcome | None:
    passed, cost = (
        next((str(row[k]).strip() for k in keys if row.get(k) is not None), "") for keys in (OUTCOMES, COSTS)
    )
    if passed and passed.lower() not in WORDS:
        raise ValueError(f"`passed` is {passed!r:.60}. Write true or false, with a row for each attempt.")
    return Outcome(WORDS[passed.lower()], _nanos(cost) if cost else None) if passed else None


def _nanos(cost: str) -> int:
    """A cost may be a fraction of a cent, or nothing, as a price may not."""
    with suppress(ValueError):
        if 0 <= float(cost.removeprefix("$")) < 10**7:
            return to_nanos(float(cost.removeprefix("$")))
    with suppress(ValueError):
        return to_nanos(parse_usd(cost))
    raise ValueError(
        f"the cost is {cost!r:.60}. Write dollars, such as 0.19, or leave it empty if it is unknown."
    )


def jobs_of(rows: Rows, suite: Suite, name: str, remark: Callable[[str], None]) -> list[OutsideJob]:
    """Returns a job for each row. A task with no row gets an empty job, so the total is the whole suite."""
    tasks, reported = {task.name: task for task in suite.tasks}, is_reported(rows)
    numbered = {re.sub(r".*/(?=\d+$)", "", id): task for id, task in tasks.items()}  # MBPP gives only numbers
    tasks |= numbered if len(numbered) == len(tasks) else {}
    contents = defaultdict[str, list[OutsideWork | Outcome | None]](list)
    models, others, path = set[str](), list[str](), re.split(r":(?: |\d+(?::|$))", rows[0][0])[0]
    for place, row in rows:
        with errors_at(place):
            if task := tasks.get(id := _id_in(row)):
                content = _outcome(row) if reported else grader_type(task).read_row(task, row)
                contents[task.name].append(content)
                models.add(str(row.get("model_name_or_path") or ""))
                if len(contents[task.name]) > MAX_ATTEMPTS:
                    raise ValueError(f"{id} has more than the limit of {MAX_ATTEMPTS:,} attempts.")
            elif reported or "task_id" not in row:  # a suite often has only some of a benchmark's instances
                others.append(id)
            else:
                hint = suggest(id[:200], [each.name for each in suite.tasks])
                raise ValueError(f"the suite has no task {id!r:.80}. {hint:.300}")
    if not contents:
        raise UserError(f"{path}: the suite has none of its instances: {list_some(others)}.")
    if len(models := models - {""}) > 1:
        raise UserError(
            f"{path}: it mixes the work of {list_some(sorted(models))}. Grade one model at a time."
        )
    if others:
        remark(f"Skipped the predictions for instances that are not in the suite: {list_some(others)}.")
    kind = ReportedJob if reported else OutsideJob
    each = ((task, *own) for task in suite.tasks for own in enumerate(contents[task.name] or [None], start=1))
    jobs = [kind(suite, task, number, name, content) for task, number, content in each]
    return jobs if reported else _linked(path, jobs)


def _linked(path: str, jobs: list[OutsideJob]) -> list[OutsideJob]:
    for job in (jobs := chained(jobs)):  # no milestone may be skipped
        has_previous = isinstance(job.previous, OutsideJob) and job.previous.content is not None
        if job.task.earlier and job.content is not None and not has_previous:
            raise UserError(
                f"{path}: {job.task.name} has more lines than {job.task.earlier[-1].name}, whose code it "
                'continues. Add the line, with "patch": "" if nothing was done.'
            )
    return jobs


def replaced_by(store: Store, jobs: Sequence[OutsideJob]) -> ColumnElement[bool]:
    """Selects the entrant's earlier jobs on this suite, even if its folder has been renamed since."""
    suite, theirs = jobs[0].suite, col(JobRow.entrant_id) == jobs[0].entrant_row.id
    query = select(JobRow.suite, TaskRow.id, TaskRow.name).join(TaskRow).where(theirs, JobRow.current)
    earlier = store.rows(query)
    earlier_tasks = {task for name, _, task in earlier if name == suite.name}
    if earlier_tasks and earlier_tasks.isdisjoint(task.name for task in suite.tasks):
        raise UserError(
            f"{suite.folder}: {jobs[0].name} has results on another suite called {suite.name!r}. "
            "Rename this folder to keep both."
        )
    ids = {task.id for task in suite.tasks}
    return theirs & col(JobRow.suite).in_({suite.name, *(name for name, id, _ in earlier if id in ids)})
