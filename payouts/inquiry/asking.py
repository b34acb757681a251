"""One question to a model, with no sandbox and no tool. It is stored and charged as an attempt of its own."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, col, update

from arena.agents.command import CommandAgent
from arena.agents.line import FRAMING_TOKENS, Line
from arena.agents.loop import ShellLoop
from arena.attempt import opened
from arena.engine import Engine
from arena.errors import InfrastructureError
from arena.halt import Halt
from arena.ledger import Ledger
from arena.models.interface import TimeUp
from arena.models.model import Model
from arena.store.attempts import finished_attempt, load_transcript
from arena.store.tables import AttemptRow, EventRow, now
from arena.transcript import Event, Prompt, Reply, event_to_json

SECONDS = 1800
ENVELOPE_BYTES = 1000  # of a request, besides its prompts and the user's parameters


@dataclass
class _Caller:
    attempt_id: int
    ledger: Ledger
    halt: Halt
    dollars_limited: bool  # by the budget alone: `limits` are for entrants
    seconds_left: float = SECONDS
    lost: int = 0


def ask(
    engine: Engine, agent: str, asked_id: str, work_id: str, prompts: Sequence[Prompt], secret: bool
) -> Reply:
    """Work that has its reply is not paid for again. `secret` keeps the prompts out of the transcript."""
    store, ledger = engine.store, engine.workshop.ledger
    row = AttemptRow(work_id=work_id, entrant_id=asked_id, sandbox="none", worker=engine.workshop.worker)
    with store.session() as session:
        if stored := _stored_reply(session, work_id):
            return stored
    line, stream = _line_of(engine, agent)
    wire = line.model.provider.wires[0]
    request = wire.request(prompts, tools=False) | ({"stream": True} if stream else {})
    request.pop("cache_control", None)  # no later call would read what this one paid to write
    try:
        with opened(store, row):
            assert row.id is not None
            caller = _Caller(row.id, ledger, engine.halt, ledger.budget is not None)
            reply = replace(line.ask(caller, wire, request).reply, calls=(), raw=None)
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


def _line_of(engine: Engine, name: str) -> tuple[Line, bool]:
    """The way to an agent's model, and whether to stream."""
    agent = engine.agents[name]
    assert isinstance(agent, ShellLoop | CommandAgent) and agent.line, "only a model is asked"
    return agent.line, not isinstance(agent, ShellLoop) or agent.stream


def request_bytes(prompts: Sequence[Prompt]) -> int:
    return sum(len(json.dumps(prompt.text)) for prompt in prompts)


def dearest_question(model: Model, prompt_bytes: int) -> int | None:
    """Nanodollars, at a token for each byte as `Line` reserves."""
    tokens = prompt_bytes + len(json.dumps(model.params)) + ENVELOPE_BYTES + FRAMING_TOKENS
    return model.tariff.most(tokens, model.max_tokens, long_cache=True) if model.tariff else None
