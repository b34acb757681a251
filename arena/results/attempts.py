"""The table of attempts, and what is stored about a single attempt."""

from datetime import datetime
from typing import Any

import polars as pl
from sqlalchemy import ColumnElement
from sqlmodel import col, func

from arena.results import costs
from arena.results.costs import IS_OWN, known_total
from arena.store.attempts import load_transcript
from arena.store.database import Store
from arena.store.tables import AttemptRow, ChargeRow, EntrantRow
from arena.transcript import Event

COUNTS = ("nudges", "loops", "commands", "failed_commands", "cut_replies", "steps", "seconds")


def attempts(store: Store, *conditions: ColumnElement[bool]) -> pl.DataFrame:
    """Return a row for each attempt, oldest first. `stop` is null unless the attempt finished.

    The three amounts add up to what the attempt took from the budget. `cost_usd` is null if it is unknown.
    """
    keys: tuple[Any, ...] = col(AttemptRow.id).label("attempt_id"), col(EntrantRow.name).label("entrant")
    facts = [column for column in AttemptRow.metadata.tables["attempt"].c if column.name != "id"]
    sums: dict[str, Any] = {
        "calls": costs.count_calls(IS_OWN),
        "input_tokens": func.sum(ChargeRow.input_tokens).filter(IS_OWN),
        "output_tokens": func.sum(ChargeRow.output_tokens).filter(IS_OWN),
        "unpriced_calls": costs.UNPRICED_CALLS,
        "cost_usd": costs.OWN_NANOS,
        "lost_usd": costs.LOST_NANOS,
        "reserved_usd": known_total(ChargeRow.nanos, costs.IS_RESERVED),
    }
    query = costs.sum_charges(*keys, **sums).add_columns(*facts).join(EntrantRow).where(*conditions)
    frame = store.frame(query.order_by(col(AttemptRow.id)))
    return frame.select(pl.exclude(*sums), *sums).with_columns(
        pl.col("started_at", "ended_at").cast(pl.Datetime("us", "UTC")),
        costs.in_dollars(pl.col("cost_usd", "lost_usd", "reserved_usd")),
        pl.when(pl.col("stop").is_not_null()).then(pl.col(*COUNTS)),  # they are stored only at the end
    )


def attempt_events(store: Store, attempt_id: int | None) -> list[Event]:
    with store.session() as session:
        return load_transcript(session, attempt_id)


def attempt_end(store: Store, attempt_id: int) -> datetime | None:
    with store.session() as session:
        return session.get_one(AttemptRow, attempt_id).ended_at
