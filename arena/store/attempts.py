"""Stored attempts and their transcripts."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, func, select, update

from arena.entrant import Entrant
from arena.ids import identify
from arena.store.database import insert_new
from arena.store.tables import AttemptRow, ChargeRow, EntrantRow, EventRow, now
from arena.transcript import Event, event_from_json, event_to_json


def entrant_row(entrant: Entrant, role: str | None = None) -> EntrantRow:
    """With a role, such as "probe", it is another entrant, so that its calls are not in this one's cost."""
    definition = entrant.definition | ({"role": role} if role else {})
    name = f"{role}: {entrant.name}" if role else entrant.name
    return EntrantRow(id=identify(definition), name=name, definition=definition)


def save_entrants(session: Session, entrants: Iterable[Entrant]) -> None:
    insert_new(session, map(entrant_row, entrants))


def save_events(session: Session, attempt_id: int, events: Iterable[Event]) -> None:
    rows = (EventRow(attempt_id=attempt_id, number=n, data=event_to_json(e)) for n, e in enumerate(events))
    insert_new(session, rows)


def finish_attempt(session: Session, attempt_id: int, **columns: object) -> None:
    session.exec(update(AttemptRow).where(col(AttemptRow.id) == attempt_id).values(ended_at=now(), **columns))


def finished_attempt(session: Session, work_id: str) -> AttemptRow | None:
    query = select(AttemptRow).where(AttemptRow.work_id == work_id, col(AttemptRow.stop).is_not(None))
    return session.exec(query).first()


def entrant_ids(session: Session) -> set[str]:
    return set(session.exec(select(EntrantRow.id)))


def finished_work(session: Session) -> set[str]:
    return set(session.exec(select(AttemptRow.work_id).where(col(AttemptRow.stop).is_not(None))))


def close_abandoned(session: Session, *which: ColumnElement[bool]) -> None:
    """Marks open attempts as interrupted."""
    session.exec(update(AttemptRow).where(col(AttemptRow.ended_at).is_(None), *which).values(ended_at=now()))


def count_running(session: Session) -> int:
    return session.exec(select(func.count()).where(col(AttemptRow.ended_at).is_(None))).one()


def count_calls_in_flight(session: Session) -> int:
    query = select(func.count()).select_from(ChargeRow).join(AttemptRow)
    return session.exec(query.where(ChargeRow.basis == "reserved", col(AttemptRow.ended_at).is_(None))).one()


def load_transcript(session: Session, attempt_id: int | None) -> list[Event]:
    query = select(EventRow.data).where(EventRow.attempt_id == attempt_id).order_by(col(EventRow.number))
    return [event_from_json(data) for data in session.exec(query)]


def total_spent(session: Session) -> int:
    """Nanodollars over every call ever made, whether or not it or its attempt finished."""
    return int(session.exec(select(func.sum(ChargeRow.nanos))).one() or 0)


def total_settled(session: Session) -> int:
    """`total_spent` less the reservations for calls in flight, which is the figure to show during a run."""
    settled = (col(ChargeRow.basis) != "reserved") | col(AttemptRow.ended_at).is_not(None)
    return int(session.exec(select(func.sum(ChargeRow.nanos)).join(AttemptRow).where(settled)).one() or 0)
