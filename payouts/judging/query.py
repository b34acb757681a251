"""A review, a probe or a search for wide tests, as a unit of work that is done once."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, TypeVar

from sqlalchemy import ColumnElement
from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, col, func, select, update

from arena.agents.command import CommandAgent
from arena.agents.loop import ShellLoop
from arena.cancel import CancelToken
from arena.errors import InfrastructureError, Paused, UserError
from arena.ids import identify
from arena.models.budget import Budget
from arena.models.client import FRAMING_TOKENS, ModelClient
from arena.models.interface import ContextFull, TimeUp
from arena.models.model import Model
from arena.run.attempt import opened
from arena.run.engine import Engine
from arena.run.units import mark_current, set_error
from arena.store.attempts import finished_attempt, load_transcript
from arena.store.database import Store, insert_new
from arena.store.tables import AttemptRow, EntrantRow, EventRow, ModelQueryRow, now
from arena.transcript import Event, Prompt, Reply, event_to_json
from payouts.tasks.task import Task

TOO_LARGE = "too large"
SECONDS = 1800
ENVELOPE_BYTES = 1000  # of a request, besides its prompts and the user's parameters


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


@dataclass
class _Caller:
    attempt_id: int
    budget: Budget
    cancel: CancelToken
    dollars_limited: bool  # by the budget alone: `limits` are for entrants
    seconds_left: float = SECONDS
    lost: int = 0


def ask(
    engine: Engine, agent: str, asked_id: str, work_id: str, prompts: Sequence[Prompt], secret: bool
) -> Reply:
    """Work that has its reply is not paid for again. `secret` keeps the prompts out of the transcript."""
    store, budget = engine.store, engine.attempt_runner.budget
    row = AttemptRow(
        work_id=work_id, entrant_id=asked_id, sandbox="none", worker=engine.attempt_runner.worker
    )
    with store.session() as session:
        if stored := _stored_reply(session, work_id):
            return stored
    client, stream = _client_of(engine, agent)
    api = client.model.provider.apis[0]
    request = api.request(prompts, tools=False) | ({"stream": True} if stream else {})
    request.pop("cache_control", None)  # no later call would read what this one paid to write
    try:
        with opened(store, row):
            assert row.id is not None
            caller = _Caller(row.id, budget, engine.cancel, budget.limit is not None)
            reply = replace(client.ask(caller, api, request).reply, calls=(), raw=None)
            events: list[Event] = [reply] if secret else [*prompts, reply]
            with store.session() as session:
                session.add_all(
                    EventRow(attempt_id=row.id, number=number, data=event_to_json(event))
                    for number, event in enumerate(events)
                )
                ending = update(AttemptRow).where(col(AttemptRow.id) == row.id)
                session.exec(ending.values(stop="done", steps=1, seconds=reply.seconds, ended_at=now()))
            return reply
    except TimeUp:
        raise InfrastructureError(f"The model was still writing after {SECONDS // 60} minutes.") from None
    except IntegrityError:  # a cluster did the same work twice, and the first reply is the one
        with store.session() as session:
            if stored := _stored_reply(session, work_id):
                return stored
        raise


def _stored_reply(session: Session, work_id: str) -> Reply | None:
    events = load_transcript(session, done.id) if (done := finished_attempt(session, work_id)) else []
    return next((event for event in events if isinstance(event, Reply)), None)


def _client_of(engine: Engine, name: str) -> tuple[ModelClient, bool]:
    """The way to an agent's model, and whether to stream."""
    agent = engine.agents[name]
    assert isinstance(agent, ShellLoop | CommandAgent) and agent.client, "only a model is asked"
    return agent.client, not isinstance(agent, ShellLoop) or agent.stream


def request_bytes(prompts: Sequence[Prompt]) -> int:
    return sum(len(json.dumps(prompt.text)) for prompt in prompts)


def max_query_cost(model: Model, prompt_bytes: int) -> int | None:
    """Nanodollars, at a token for each byte as `ModelClient` reserves."""
    tokens = prompt_bytes + len(json.dumps(model.params)) + ENVELOPE_BYTES + FRAMING_TOKENS
    return model.pricing.max_cost(tokens, model.max_tokens, long_cache=True) if model.pricing else None
