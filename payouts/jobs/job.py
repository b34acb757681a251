"""A job is one entrant's work on one task, from the attempt to the verdict."""

import sys
import sysconfig
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any, NamedTuple, TypeVar

from sqlmodel import Session

from arena.entrant import Entrant, Limits
from arena.errors import InfrastructureError
from arena.files.tree import Tree, read_folder, tree_id
from arena.ids import identify
from arena.run.attempt import Work
from arena.run.engine import Engine, set_error
from arena.sandbox.backends.task_image import in_image
from arena.sandbox.interface import ROOT, Sandbox
from arena.store.attempts import abort_note, entrant_row
from arena.store.cache import once, pin_image
from arena.store.database import Store
from arena.store.snapshots import load_snapshot
from arena.store.tables import EntrantRow, JobRow, VerdictRow
from payouts.findings.inspection import Inspector, inspect
from payouts.findings.store import FINISHED_JOBS
from payouts.graders.interface import Grader, OutsideWork, Prepared, Submission, Ungradable
from payouts.graders.registry import grader_for, grader_type
from payouts.graders.verdict import GRADING, REPORTED, Verdict, load_verdict, save_verdict
from payouts.tasks.suite import Suite
from payouts.tasks.task import BrokenTask, Task

GRADING_CODE = ("arena/files", "arena/testrun", "payouts/graders")


@dataclass(frozen=True)
class Job(ABC):
    """The subclasses differ only in where the work comes from. The task's grader does the rest."""

    suite: Suite
    task: Task
    number: int
    previous: "Job | None" = field(default=None, kw_only=True, repr=False)  # the milestone that it continues
    regradings: int = field(default=0, kw_only=True)  # how many stored verdicts it takes the place of
    stored_work: str | None = field(default=None, kw_only=True)  # the work of an earlier job, which it grades

    @property
    @abstractmethod
    def entrant_row(self) -> EntrantRow: ...

    @property
    @abstractmethod
    def terms(self) -> dict[str, Any]:
        """Returns what defines the job, besides the task and the entrant."""

    @abstractmethod
    def submission(self, engine: Engine, grader: Grader[Any]) -> Submission:
        """Gets the work to grade. Raises Ungradable."""

    @property
    def reuses_work(self) -> bool:
        """Says whether its work stays the same if only the task's grading or price changes."""
        return True

    @cached_property
    def whose(self) -> tuple[object, ...]:
        return self.entrant_row.id, self.number, self.terms

    @cached_property
    def first_id(self) -> str:
        return identify(self.task.id, *self.whose, *(job.first_id for job in self.earlier))

    def id_after(self, regradings: int) -> str:
        return identify(self.first_id, regradings) if regradings else self.first_id

    @cached_property
    def id(self) -> str:
        return self.id_after(self.regradings)

    @property
    def work_id(self) -> str:
        return self.stored_work or self.id

    @cached_property
    def given_id(self) -> str:
        task = [self.task.name, self.task.given] if self.reuses_work else self.task.id
        return identify(task, *self.whose, self.previous and self.previous.work_id)

    @property
    def earlier(self) -> list["Job"]:
        return [*self.previous.earlier, self.previous] if self.previous else []

    @property
    def row(self) -> JobRow:
        return JobRow(
            id=self.id,
            work_id=self.work_id,
            given_id=self.given_id,
            grading=GRADING,
            task_id=self.task.id,
            suite=self.suite.name,
            entrant_id=self.entrant_row.id,
            number=self.number,
            outside=True,
            terms=self.terms,
            shown=[],
        )

    def run(self, engine: Engine) -> None:
        task, store = self.task, engine.store
        if previous := self._unfinished_previous(store):  # a fault in it leaves this job untouched
            previous.run(engine)
            previous.set_error(store, None)
        with store.session() as session:
            # A run that was stopped may have left a verdict whose patch is not inspected yet.
            verdict, start = load_verdict(session, self.id), self._earlier_code(session)
        grader = grader_for(task, engine.sandbox, store, start)
        prepared = prepared_for(task, grader, store)
        for name in task.settings.images:  # only after the preparation, so that a broken image can be rebuilt
            pin_image(store, (*task.earlier, task)[0].id, in_image(name).image)
        if verdict is None:
            try:
                verdict = grader.grade(self.submission(engine, grader), prepared)
            except Ungradable as error:
                verdict = Verdict(False, str(error))
            if note := self.note(store):
                verdict = replace(verdict, reason=f"{verdict.reason} {note}")
            verdict = store.call(save_verdict, self.id, verdict)
        if grader.reference:
            inspect(store, self.id, grader.reference, verdict, prepared)

    def note(self, store: Store) -> str | None:
        """Returns what the verdict should add about how the work came to be."""
        return None

    def _earlier_code(self, session: Session) -> Tree | None:
        """Loads the code that the earlier milestones left. One that handed in no files changes nothing."""
        saved = [id for job in self.earlier if (id := session.get_one(VerdictRow, job.id).snapshot_id)]
        return load_snapshot(session, saved[-1]) if saved else None

    def set_error(self, store: Store, error: str | None) -> None:
        """Records the error on the first milestone that is unfinished."""
        if previous := self._unfinished_previous(store):
            previous.set_error(store, error)
            error = None
        set_error(store, JobRow, self.id, error)

    def _unfinished_previous(self, store: Store) -> "Job | None":
        if self.previous is None:
            return None
        finished = store.rows(FINISHED_JOBS.where(VerdictRow.job_id == self.previous.id))
        return None if finished else self.previous


J = TypeVar("J", bound=Job)


@dataclass(frozen=True)
class AgentJob(Job):
    """This job gets its work from an attempt."""

    entrant: Entrant
    seed: int
    limits: Limits
    fresh: str | None = None  # the name of a run that makes its own attempts

    @property
    def reuses_work(self) -> bool:
        return not self.entrant.baseline  # its script may hold the solution

    @property
    def entrant_row(self) -> EntrantRow:
        return entrant_row(self.entrant)

    @property
    def terms(self) -> dict[str, Any]:
        terms = {"seed": self.seed, "limits": self.entrant.own_limits(self.limits).definition}
        return terms | ({"fresh": self.fresh} if self.fresh else {})

    @property
    def row(self) -> JobRow:
        shown = grader_type(self.task).shown(self.task, self.seed, self.number)
        return super().row.sqlmodel_update({"outside": False, "shown": shown})

    @property
    def work(self) -> list[Work]:
        return [Work(self.work_id, self.entrant)]

    def submission(self, engine: Engine, grader: Grader[Any]) -> Submission:
        [attempt] = engine.attempt_all([(self.work[0], grader.assignment(self.seed, self.number))])
        return grader.from_attempt(attempt, self.seed, self.number)

    def note(self, store: Store) -> str | None:
        return store.call(abort_note, self.work_id)


@cache
def _outside_entrant(name: str, **more: bool) -> EntrantRow:
    definition = {"name": name, "outside": True, **more}
    return EntrantRow(id=identify(definition), name=name + REPORTED * bool(more), definition=definition)


class Outcome(NamedTuple):
    passed: bool
    nanos: int | None


@dataclass(frozen=True)
class OutsideJob(Job):
    """This job gets its work from a row of a file, because the work was made elsewhere."""

    name: str
    content: OutsideWork | Outcome | None  # None if the file has no row for the task

    @property
    def entrant_row(self) -> EntrantRow:
        return _outside_entrant(self.name)

    @property
    def terms(self) -> dict[str, Any]:
        return {"content": identify(self.content.content if isinstance(self.content, OutsideWork) else None)}

    def submission(self, engine: Engine, grader: Grader[Any]) -> Submission:
        assert isinstance(self.content, OutsideWork), "a job with no work is never run"
        return grader.from_outside(self.content, self.name)


class ReportedJob(OutsideJob):
    """This job only stores an outcome that someone else has published. Its entrant's name says so."""

    @property
    def entrant_row(self) -> EntrantRow:
        return _outside_entrant(self.name, reported=True)

    @property
    def terms(self) -> dict[str, Any]:
        return {"reported": self.content and self.content._asdict()}

    def run(self, engine: Engine) -> None:
        assert isinstance(self.content, Outcome), "a job with no outcome is never run"
        reason = f"It was reported as {'passed' if self.content.passed else 'failed'}, and not graded here."
        engine.store.call(save_verdict, self.id, Verdict(self.content.passed, reason))


@dataclass(frozen=True)
class Preparation:
    """Works out what a task's grading needs, before any entrant is paid to attempt it."""

    task: Task
    job_ids: Sequence[str]  # this run's jobs that wait for it

    def run(self, engine: Engine) -> None:
        try:
            prepared_for(self.task, grader_for(self.task, engine.sandbox, engine.store), engine.store)
        except BrokenTask as error:  # the other tasks go on
            raise InfrastructureError(f"it is left ungraded, as {error.problem}") from None

    def set_error(self, store: Store, error: str | None) -> None:
        for id in self.job_ids if error else ():  # their earlier errors were cleared when they were entered
            set_error(store, JobRow, id, f"{self.task.name}: {error}")


def prepared_for(task: Task, grader: Grader[Prepared], store: Store) -> Prepared:
    """Returns the grader's preparation, which is made once for each installation. Raises BrokenTask."""

    def prepare() -> dict[str, Any]:
        prepared = grader.prepare()
        if grader.reference:
            Inspector(grader.reference).check_linters()
        return prepared.model_dump(mode="json")

    return grader.prepared_type.model_validate(once(store, preparation_id(task, grader.backend), prepare))


def preparation_id(task: Task, backend: Sandbox) -> str:
    """Identifies a preparation on this installation. On another, honest runs would look tampered with."""
    return identify(task.id, _installation(backend.installation.image))


@cache
def _installation(image: str | None) -> list[str]:
    code = [tree_id(read_folder(ROOT / folder)) for folder in GRADING_CODE]
    host = [sys.version, sysconfig.get_path("purelib"), version("pytest"), version("pluggy")]
    return [image, *code] if image else [*host, *code]
