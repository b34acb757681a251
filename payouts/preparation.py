"""Working out once, before any entrant is paid for, what a freelance task's grading needs."""

from dataclasses import dataclass

from sqlmodel import col, update

from arena.checks.criteria import Criteria
from arena.engine import Engine
from arena.store.database import Store, insert_new
from arena.store.tables import JobRow, PreparationRow
from payouts.environment import environment_of
from payouts.freelance import Freelance
from payouts.task import Task


@dataclass(frozen=True)
class Preparation:
    task: Task

    def run(self, engine: Engine) -> None:
        if self.criteria(engine.store) is None:
            criteria, _ = self.freelance(engine).derive_criteria()
            with engine.store.session() as session:
                insert_new(session, [PreparationRow(id=self.task.id, data=vars(criteria))])

    def criteria(self, store: Store) -> Criteria | None:
        with store.session() as session:
            row = session.get(PreparationRow, self.task.id)
        return Criteria(**row.data) if row else None

    def freelance(self, engine: Engine) -> Freelance:
        sandbox = engine.workshop.sandbox
        return Freelance(self.task, environment_of(self.task, sandbox, lambda: engine.store), sandbox)

    def note_trouble(self, store: Store, trouble: str | None) -> None:
        trouble = trouble and f"{self.task.name}: {trouble}"
        with store.session() as session:
            session.exec(update(JobRow).where(col(JobRow.task_id) == self.task.id).values(trouble=trouble))
