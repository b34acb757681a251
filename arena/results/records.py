"""Reads single stored records, so that the code that shows them opens no transaction of its own."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from sqlmodel import Session

from arena.store.database import Store
from arena.store.tables import MatchRow, ObjectiveRow, RoundRow

P = ParamSpec("P")
T = TypeVar("T")


def in_session(
    store: Store, load: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
) -> T:
    """Call a function that takes a session, such as `load_transcript`, in a transaction of its own."""
    with store.session() as session:
        return load(session, *args, **kwargs)


def get_row(store: Store, table: type[T], id: object) -> T:
    return in_session(store, lambda session: session.get_one(table, id))


def objective_of(store: Store, match_id: str) -> ObjectiveRow:
    return get_row(store, ObjectiveRow, get_row(store, MatchRow, match_id).objective_id)


def codebases_after(store: Store, match_id: str, number: int, sides: int) -> list[str]:
    """Return each side's snapshot. On a ladder, the snapshots of round 0 are not the starter."""
    played = in_session(store, lambda session: session.get(RoundRow, (match_id, number)))
    return played.snapshots if played else [objective_of(store, match_id).starter_id] * sides
