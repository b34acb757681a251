"""A review, a probe or a search for wide tests, as a unit of work that is done once."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar

from sqlalchemy import ColumnElement
from sqlmodel import col, func, select, update

from arena.engine import Engine
from arena.errors import InfrastructureError, Paused, UserError
from arena.identity import identify
from arena.models.interface import ContextFull
from arena.store.database import Store, insert_new
from arena.store.tables import EntrantRow, InquiryRow
from arena.transcript import Prompt, Reply
from payouts.inquiry.asking import ask
from payouts.task import Task

TOO_LARGE = "too large"


class Answer(NamedTuple):
    outcome: str
    details: dict[str, Any]

    @classmethod
    def without_result(cls, outcome: str, why: str) -> "Answer":
        return cls(outcome, {"why": why})


@dataclass(frozen=True)
class Inquiry(ABC):
    """It holds the settings of the model that it asks. The client, with its key, comes from the engine."""

    KIND: ClassVar[str]
    SECRET: ClassVar[bool] = False  # whether its prompts hold what a shared transcript must not
    task: Task

    @property
    @abstractmethod
    def id(self) -> str: ...

    @property
    @abstractmethod
    def agent(self) -> str:
        """The name among the engine's agents of the one whose model is asked."""

    @property
    @abstractmethod
    def asked(self) -> EntrantRow:
        """Who is charged. It is never an entrant, so no entrant's cost includes it."""

    @abstractmethod
    def answer(self, engine: Engine) -> Answer: ...

    @property
    def row(self) -> InquiryRow:
        return InquiryRow(
            id=self.id, kind=self.KIND, task_id=self.task.id, task=self.task.name, asked_id=self.asked.id
        )

    def ask(self, engine: Engine, prompts: Sequence[Prompt], number: int = 0) -> Reply:
        return ask(engine, self.agent, self.asked.id, identify(self.id, number), prompts, self.SECRET)

    def run(self, engine: Engine) -> None:
        try:
            answer = self.answer(engine)
        except ContextFull:
            # A server may be given more room, so this is unfinished work and no result.
            raise InfrastructureError(
                f"{self.asked.name}: the question about {self.task.name} does not fit the model's context. "
                "Give it a larger one, or lower `params.max_tokens`."
            ) from None
        except (UserError, InfrastructureError) as error:
            if not isinstance(error, Paused):
                error.args = (f"{self.asked.name}: {error}",)
            raise
        unanswered = (col(InquiryRow.id) == self.id) & col(InquiryRow.outcome).is_(None)
        with engine.store.session() as session:
            session.exec(update(InquiryRow).where(unanswered).values(answer._asdict()))

    def note_trouble(self, store: Store, trouble: str | None) -> None:
        with store.session() as session:
            session.exec(update(InquiryRow).where(col(InquiryRow.id) == self.id).values(trouble=trouble))


U = TypeVar("U", bound=Inquiry)


def enter(store: Store, inquiries: Sequence[U], replacing: ColumnElement[bool]) -> list[U]:
    """Makes these current in place of others. Returns those that are still to be done."""
    rows = [inquiry.row for inquiry in inquiries]
    with store.session() as session:
        insert_new(session, {row.id: row for row in (inquiry.asked for inquiry in inquiries)}.values())
        insert_new(session, rows)
        session.exec(update(InquiryRow).where(replacing).values(current=False))
        session.bulk_update_mappings(
            InquiryRow, [{"id": r.id, "current": True, "left_out": r.left_out, "trouble": None} for r in rows]
        )
    return unanswered(store, inquiries)


def unanswered(store: Store | None, inquiries: Sequence[U]) -> list[U]:
    done = set[str]()
    if store:
        with store.session() as session:
            done = set(session.exec(select(InquiryRow.id).where(col(InquiryRow.outcome).is_not(None))))
    return [inquiry for inquiry in inquiries if inquiry.id not in done and not inquiry.row.left_out]


def inquiries_done(store: Store, kind: str) -> tuple[int, int]:
    """The current ones that have an outcome, and all that are to get one."""
    query = select(func.count(col(InquiryRow.outcome)), func.count()).where(InquiryRow.kind == kind)
    with store.session() as session:
        return session.exec(query.where(InquiryRow.current, col(InquiryRow.left_out).is_(None))).one()
