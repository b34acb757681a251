"""Attempts, with what each one cost."""

import polars as pl
from sqlalchemy import ColumnElement, select
from sqlmodel import col, func

from arena.money import NANOS
from arena.store.database import Store
from arena.store.tables import AttemptRow, ChargeRow, EntrantRow


def attempts(store: Store, *conditions: ColumnElement[bool]) -> pl.DataFrame:
    """A row for each try, oldest first. `stop` is null unless it counts, and `cost_usd` if it is unknown."""
    unpriced = func.count(col(ChargeRow.id)) - func.count(col(ChargeRow.nanos))
    frame = store.frame(
        select(
            col(AttemptRow.id).label("attempt_id"),
            col(EntrantRow.name).label("entrant"),
            *(column for column in AttemptRow.metadata.tables["attempt"].c if column.name != "id"),
            func.count(col(ChargeRow.id)).label("calls"),
            func.sum(ChargeRow.input_tokens).label("input_tokens"),
            func.sum(ChargeRow.output_tokens).label("output_tokens"),
            func.sum(ChargeRow.nanos).label("nanos"),
            unpriced.label("unpriced_calls"),
        )
        .select_from(AttemptRow)
        .join(EntrantRow)
        .outerjoin(
            ChargeRow, (col(ChargeRow.attempt_id) == AttemptRow.id) & (col(ChargeRow.basis) != "failed")
        )
        .where(*conditions)
        .group_by(col(AttemptRow.id), col(EntrantRow.name))
        .order_by(col(AttemptRow.id))
    )
    return frame.with_columns(
        pl.col("started_at", "ended_at").cast(pl.Datetime("us", "UTC")),
        cost_usd=pl.when(pl.col("unpriced_calls") == 0).then(pl.col("nanos").fill_null(0) / NANOS),
    ).drop("nanos")
