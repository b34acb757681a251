"""A review, a probe or a search for wide tests, as a unit of work that is done once."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar

from sqlalchemy import ColumnElement
from sqlmodel import col, func, select, update

from arena.errors import InfrastructureError
from arena.ids import identify
from arena.models.interface import ContextFull
from arena.run.engine import Engine
from arena.run.units import mark_current, set_error
from arena.store.database import Store, insert_new
from arena.store.tables import EntrantRow, ModelQueryRow
from arena.transcript import Prompt, Reply
from payouts.tasks.task import Task

TOO_LARGE = "too large"


class QueryResult(NamedTuple):
    outcome: str
    details: dict[str, Any]

    @classmethod
    def without_result(cls, outcome: str, why: str) -> "QueryResult":
        return cls(outcome, {"why": why})


@dataclass(frozen=True)
class ModelQuery(ABC):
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
    def answer(self, engine: Engine) -> QueryResult: ...

    @property
    def row(self) -> ModelQueryRow:
        return ModelQueryRow(
            id=self.id, kind=self.KIND, task_id=self.task.id, task=self.task.name, asked_id=self.asked.id
        )

    def ask(self, engine: Engine, prompts: Sequence[Prompt], number: int = 0) -> Reply:
        return engine.ask_once(self.agent, self.asked, identify(self.id, number), prompts, self.SECRET)

    def run(self, engine: Engine) -> None:
        try:
            answer = self.answer(engine)
        except ContextFull:
            # A server may be given more room, so this is unfinished work and no result.
            raise InfrastructureError(
                f"{self.asked.name}: the question about {self.task.name} does not fit the model's context. "
                "Give it a larger one, or lower `params.max_tokens`."
            ) from None
        unanswered = (col(ModelQueryRow.id) == self.id) & col(ModelQueryRow.outcome).is_(None)
        with engine.store.session() as session:
            session.exec(update(ModelQueryRow).where(unanswered).values(answer._asdict()))

    def set_error(self, store: Store, error: str | None) -> None:
        set_error(store, ModelQueryRow, self.id, error)


U = TypeVar("U", bound=ModelQuery)


def enter(store: Store, queries: Sequence[U], replacing: ColumnElement[bool]) -> list[U]:
    """Makes these current in place of others. Returns those that are still to be done."""
    with store.session() as session:
        insert_new(session, {row.id: row for row in (query.asked for query in queries)}.values())
        mark_current(
            session, ModelQueryRow, [query.row for query in queries], replacing, "left_out", "trouble"
        )
    return unanswered(store, queries)


def unanswered(store: Store | None, queries: Sequence[U]) -> list[U]:
    done = set[str]()
    if store:
        with store.session() as session:
            done = set(session.exec(select(ModelQueryRow.id).where(col(ModelQueryRow.outcome).is_not(None))))
    return [query for query in queries if query.id not in done and not query.row.left_out]


def queries_done(store: Store, kind: str) -> tuple[int, int]:
    """The current ones that have an outcome, and all that are to get one."""
    query = select(func.count(col(ModelQueryRow.outcome)), func.count()).where(ModelQueryRow.kind == kind)
    with store.session() as session:
        return session.exec(query.where(ModelQueryRow.current, col(ModelQueryRow.left_out).is_(None))).one()
