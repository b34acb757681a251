"""Stores the state of a unit of work, which is a match, a job or a query to a model.

A unit's row is stored before it runs. The last plan's rows are marked `current`, and a row whose unit met a
fault says why in its `error` column.
"""

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

from sqlalchemy import ColumnElement, Update
from sqlmodel import Session, bindparam, col, select, update

from arena.store.database import Store, insert_new
from arena.store.tables import JobRow, MatchRow, ModelQueryRow

UnitRow = MatchRow | JobRow | ModelQueryRow
R = TypeVar("R", MatchRow, JobRow, ModelQueryRow)


def mark_current(
    session: Session, table: type[R], rows: Sequence[R], replacing: ColumnElement[bool], *updated: str
) -> None:
    """Makes `rows` current instead of those that match `replacing`. Stored rows change only in `updated`."""
    insert_new(session, rows)
    session.exec(update(table).where(replacing).values(current=False))
    names = ("id", "current", *updated)
    session.bulk_update_mappings(table, [{name: getattr(row, name) for name in names} for row in rows])


def set_error(store: Store, table: type[UnitRow], id: str, error: str | None) -> None:
    """Records why a unit is unfinished. None clears the error."""
    store.write(_error_update(table), unit=id, error=error)


@cache
def _error_update(table: type[UnitRow]) -> Update:
    return update(table).where(col(table.id) == bindparam("unit"))


def current_errors(store: Store, table: type[UnitRow]) -> dict[str, str]:
    """Returns the error of each current unit that met a fault, by the unit's id."""
    query = select(table.id, table.error).where(table.current, col(table.error).is_not(None))
    with store.session() as session:
        return {id: error for id, error in session.exec(query) if error}
