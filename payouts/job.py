"""One entrant's one go at one task, from the attempt to the verdict."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlmodel import col, update

from arena.attempt import Work
from arena.checks.criteria import Criteria
from arena.engine import Engine
from arena.entrant import Entrant, Limits
from arena.identity import identify
from arena.store.database import Store
from arena.store.tables import EntrantRow, JobRow
from payouts.freelance import Freelance
from payouts.manager import Ballot, grade_choice
from payouts.patches import DoesNotApply, apply_patch
from payouts.preparation import Preparation
from payouts.suite import Suite
from payouts.task import Task
from payouts.verdict import Verdict, save_verdict


@dataclass(frozen=True)
class Job(ABC):
    suite: Suite
    task: Task
    number: int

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
    def work_on(self, engine: Engine, freelance: Freelance, criteria: Criteria) -> Verdict: ...

    @cached_property
    def id(self) -> str:
        return identify(self.task.id, self.entrant_row.id, self.number, self.terms)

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
        if self.task.kind == "manager":
            verdict = self.manage(engine)
        else:
            (preparation := Preparation(self.task)).run(engine)  # a worker may be installed unlike the first
            criteria = preparation.criteria(engine)
            assert criteria
            verdict = self.work_on(engine, preparation.freelance(engine), criteria)
        with engine.store.session() as session:
            save_verdict(session, self.id, verdict)

    def note_trouble(self, store: Store, trouble: str | None) -> None:
        with store.session() as session:
            session.exec(update(JobRow).where(col(JobRow.id) == self.id).values(trouble=trouble))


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
    def ballot(self) -> Ballot:
        return Ballot(self.task, self.seed, self.number)

    def manage(self, engine: Engine) -> Verdict:
        [attempt] = engine.attempt_all([(self.work[0], self.ballot.assignment)])
        return self.ballot.grade(attempt.files, attempt.transcript)

    def work_on(self, engine: Engine, freelance: Freelance, criteria: Criteria) -> Verdict:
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

    def work_on(self, engine: Engine, freelance: Freelance, criteria: Criteria) -> Verdict:
        files = freelance.environment.files
        try:
            if self.content and self.content.strip():
                files = apply_patch(freelance.sandbox, files, self.content.encode(errors="replace"))
        except DoesNotApply as error:
            return Verdict(False, f"The patch does not apply: {error}")
        return freelance.grade(files, criteria)
