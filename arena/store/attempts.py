"""Reads and writes attempts, their transcripts and their charges."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, func, select, update

from arena.entrant import Entrant
from arena.ids import identify
from arena.store.database import Store, insert_new
from arena.store.tables import AttemptRow, ChargeRow, EntrantRow, EventRow, now
from arena.transcript import Event, Prompt, event_from_json, event_to_json

IS_FINISHED = col(AttemptRow.stop).is_not(None)
SPENT = select(func.sum(ChargeRow.nanos)).where(ChargeRow.basis != "copied")


def entrant_row(entrant: Entrant, role: str | None = None) -> EntrantRow:
    """Makes an entrant's row. A role, such as "probe", gives it a separate id, so its costs stay apart."""
    definition = entrant.definition | ({"role": role} if role else {})
    name = f"{role}: {entrant.name}" if role else entrant.name
    return EntrantRow(id=identify(definition), name=name, definition=definition)


def save_entrants(session: Session, entrants: Iterable[Entrant]) -> None:
    """Stores the entrants. One that is stored already gets its new name, and keeps it without `formerly`."""
    for entrant in entrants:
        insert_new(session, [entrant_row(entrant)])
        row = session.get_one(EntrantRow, entrant.id)
        row.name, row.agent_version = entrant.name, entrant.agent_version or row.agent_version
        if entrant.alias != entrant.id:
            row.aliases = sorted({*(row.aliases or ()), entrant.alias})


def save_events(session: Session, attempt_id: int, events: Iterable[Event]) -> None:
    rows = (EventRow(attempt_id=attempt_id, number=n, data=event_to_json(e)) for n, e in enumerate(events))
    insert_new(session, rows)


def finish_attempt(session: Session, attempt_id: int, **columns: object) -> None:
    session.exec(update(AttemptRow).where(col(AttemptRow.id) == attempt_id).values(ended_at=now(), **columns))


def stored_entrants(session: Session) -> list[EntrantRow]:
    return [*session.exec(select(EntrantRow))]


def finished_by_entrant(session: Session) -> dict[str, int]:
    counts = select(AttemptRow.entrant_id, func.count()).where(IS_FINISHED).group_by(AttemptRow.entrant_id)
    return dict(session.exec(counts).all())


def finished_work(session: Session) -> set[str]:
    return set(session.exec(select(AttemptRow.work_id).where(IS_FINISHED)))


def abort_note(session: Session, work_id: str) -> str | None:
    """Returns the note that says why the work's attempt was aborted, if it was."""
    aborted = select(AttemptRow.id).where(AttemptRow.work_id == work_id, AttemptRow.stop == "aborted")
    events = [event for id in session.exec(aborted).all() for event in load_transcript(session, id)]
    return next((event.text for event in reversed(events) if isinstance(event, Prompt) and event.aside), None)


def close_abandoned(store: Store, *which: ColumnElement[bool]) -> None:
    """Marks open attempts as interrupted."""
    store.write(update(AttemptRow).where(col(AttemptRow.ended_at).is_(None), *which).values(ended_at=now()))


def count_running(session: Session) -> int:
    return session.exec(select(func.count()).where(col(AttemptRow.ended_at).is_(None))).one()


def count_calls_in_flight(session: Session) -> int:
    query = select(func.count()).select_from(ChargeRow).join(AttemptRow)
    return session.exec(query.where(ChargeRow.basis == "reserved", col(AttemptRow.ended_at).is_(None))).one()


def load_transcript(session: Session, attempt_id: int | None) -> list[Event]:
    query = select(EventRow.data).where(EventRow.attempt_id == attempt_id).order_by(col(EventRow.number))
    return [event_from_json(data) for data in session.exec(query)]


def total_spent(session: Session) -> int:
    """Sums the nanodollars of every call ever made, even if the call or its attempt did not finish."""
    return int(session.exec(SPENT).one() or 0)


def total_settled(session: Session) -> int:
    """Returns `total_spent` minus the reservations for calls in flight. Show this figure during a run."""
    settled = (col(ChargeRow.basis) != "reserved") | col(AttemptRow.ended_at).is_not(None)
    return int(session.exec(SPENT.join(AttemptRow).where(settled)).one() or 0)
