"""One entrant's one go at one task, from the attempt to the verdict."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlmodel import bindparam, col, update

from arena.entrant import Entrant, Limits
from arena.ids import identify
from arena.run.attempt import Work
from arena.run.engine import Engine
from arena.store.database import Store
from arena.store.tables import EntrantRow, JobRow, VerdictRow
from arena.testrun.criteria import Criteria
from payouts.findings.inspection import inspect
from payouts.findings.store import FINISHED_JOBS
from payouts.graders.choice import ChoiceGrader, grade_choice
from payouts.graders.environment import pin_images
from payouts.graders.milestone import MilestoneGrader
from payouts.graders.tests import TestsGrader
from payouts.graders.verdict import Verdict, load_verdict, save_verdict
from payouts.jobs.preparation import Preparation
from payouts.source.patches import DoesNotApply
from payouts.tasks.suite import Suite
from payouts.tasks.task import Task

NOTE_TROUBLE = update(JobRow).where(col(JobRow.id) == bindparam("job"))


@dataclass(frozen=True)
class Job(ABC):
    suite: Suite
    task: Task
    number: int
    previous: "Job | None" = field(default=None, kw_only=True, repr=False)  # the milestone that it continues

    @property
    @abstractmethod
    def entrant_row(self) -> EntrantRow: ...

    @property
    @abstractmethod
    def terms(self) -> dict[str, Any]:
        """What defines the job, besides the task and the entrant."""

    @abstractmethod
    def manage(self, engine: Engine) -> Verdict: ...

    @abstractmethod
    def work_on(self, engine: Engine, freelance: TestsGrader, criteria: Criteria) -> Verdict: ...

    @cached_property
    def id(self) -> str:
        return identify(self.task.id, self.entrant_row.id, self.number, self.terms, *self.earlier_ids)

    @property
    def earlier_ids(self) -> list[str]:
        return [*self.previous.earlier_ids, self.previous.id] if self.previous else []

    @property
    def row(self) -> JobRow:
        return JobRow(
            id=self.id,
            task_id=self.task.id,
            suite=self.suite.name,
            entrant_id=self.entrant_row.id,
            number=self.number,
            outside=isinstance(self, OutsideJob),
            terms=self.terms,
            shown=list(self.ballot.names.values()) if isinstance(self, AgentJob) else [],
        )

    def run(self, engine: Engine) -> None:
        if previous := self._awaited(engine.store):  # a fault in it leaves this one untouched
            previous.run(engine)
            previous.set_error(engine.store, None)
        if self.task.kind == "manager":
            self._decide(engine.store, lambda: self.manage(engine))
            return
        criteria = (preparation := Preparation(self.task)).criteria(engine)
        pin_images(self.task, engine.store)  # only now, so that a broken image can be built again
        reference = freelance = preparation.freelance(engine)
        if self.task.milestone:
            freelance = MilestoneGrader.of(reference, engine.store, self.earlier_ids)
        verdict = self._decide(engine.store, lambda: self.work_on(engine, freelance, criteria))
        inspect(engine.store, self.id, reference, verdict)

    def _decide(self, store: Store, grade: Callable[[], Verdict]) -> Verdict:
        """A run that was stopped may have left a verdict whose patch is yet to be inspected."""
        with store.session() as session:
            if stored := load_verdict(session, self.id):
                return stored
        verdict = grade()
        with store.session() as session:
            return save_verdict(session, self.id, verdict)

    def set_error(self, store: Store, trouble: str | None) -> None:
        if previous := self._awaited(store):
            previous.set_error(store, trouble)
            trouble = None
        store.write(NOTE_TROUBLE, job=self.id, trouble=trouble)

    def _awaited(self, store: Store) -> "Job | None":
        """The milestone before, if it is not finished yet."""
        if self.previous is None:
            return None
        with store.session() as session:
            finished = session.exec(FINISHED_JOBS.where(VerdictRow.job_id == self.previous.id)).first()
        return None if finished else self.previous


@dataclass(frozen=True)
class AgentJob(Job):
    entrant: Entrant
    seed: int
    limits: Limits

    @property
    def entrant_row(self) -> EntrantRow:
        return EntrantRow(id=self.entrant.id, name=self.entrant.name, definition=self.entrant.definition)

    @property
    def terms(self) -> dict[str, Any]:
        return {"seed": self.seed, "limits": self.limits.definition}

    @property
    def work(self) -> list[Work]:
        return [Work(self.id, self.entrant)]

    @property
    def ballot(self) -> ChoiceGrader:
        return ChoiceGrader(self.task, self.seed, self.number)

    def manage(self, engine: Engine) -> Verdict:
        [attempt] = engine.attempt_all([(self.work[0], self.ballot.assignment)])
        return self.ballot.grade(attempt.files, attempt.transcript)

    def work_on(self, engine: Engine, freelance: TestsGrader, criteria: Criteria) -> Verdict:
        [attempt] = engine.attempt_all([(self.work[0], freelance.assignment)])
        if attempt.stop == "unsaveable":
            return Verdict(False, "The workspace was too large or unreadable to be saved.")
        return freelance.grade(attempt.files, criteria)


@dataclass(frozen=True)
class OutsideJob(Job):
    """Work made elsewhere."""

    name: str
    content: str | None  # a patch or a choice; None where the file has no line for the task

    @property
    def entrant_row(self) -> EntrantRow:
        definition = {"name": self.name, "outside": True}
        return EntrantRow(id=identify(definition), name=self.name, definition=definition)

    @property
    def terms(self) -> dict[str, Any]:
        return {"content": identify(self.content)}

    def manage(self, engine: Engine) -> Verdict:
        return (
            grade_choice(self.task, self.content) if self.content else Verdict(False, "No choice was made.")
        )

    def work_on(self, engine: Engine, freelance: TestsGrader, criteria: Criteria) -> Verdict:
        files = freelance.environment.files
        try:
            if self.content and self.content.strip():
                files = freelance.patched(self.content.encode(errors="replace"))
        except DoesNotApply as error:
            return Verdict(False, f"The patch does not apply: {error}")
        return freelance.grade(files, criteria)
