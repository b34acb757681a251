"""Attempts, with what each one cost."""

import polars as pl
from sqlalchemy import ColumnElement, select
from sqlmodel import col, func

from arena.results.costs import in_dollars
from arena.results.scorecard import COUNTS
from arena.store.database import Store
from arena.store.tables import AttemptRow, ChargeRow, EntrantRow


def attempts(store: Store, *conditions: ColumnElement[bool]) -> pl.DataFrame:
    """A row for each try, oldest first. `stop` is null unless it counts, and `cost_usd` if it is unknown.

    Its three amounts add up to what it took from the budget.
    """
    basis, nanos = col(ChargeRow.basis), col(ChargeRow.nanos)
    failed, unanswered = basis == "failed", (basis == "reserved") & col(AttemptRow.stop).is_(None)
    own = ~failed & ~unanswered
    frame = store.frame(
        select(
            col(AttemptRow.id).label("attempt_id"),
            col(EntrantRow.name).label("entrant"),
            *(column for column in AttemptRow.metadata.tables["attempt"].c if column.name != "id"),
            func.count(col(ChargeRow.id)).filter(own).label("calls"),
            func.sum(ChargeRow.input_tokens).filter(own).label("input_tokens"),
            func.sum(ChargeRow.output_tokens).filter(own).label("output_tokens"),
            func.count(col(ChargeRow.id)).filter(own, nanos.is_(None)).label("unpriced_calls"),
            func.sum(nanos).filter(own).label("cost_usd"),
            func.sum(nanos).filter(failed).label("lost_usd"),
            func.sum(nanos).filter(unanswered).label("reserved_usd"),
        )
        .select_from(AttemptRow)
        .join(EntrantRow)
        .outerjoin(ChargeRow)
        .where(*conditions)
        .group_by(col(AttemptRow.id), col(EntrantRow.name))
        .order_by(col(AttemptRow.id))
    )
    return frame.with_columns(
        pl.col("started_at", "ended_at").cast(pl.Datetime("us", "UTC")),
        in_dollars(pl.col("cost_usd", "lost_usd", "reserved_usd").fill_null(0)),
        pl.when(pl.col("stop").is_not_null()).then(pl.col(*COUNTS)),  # they are stored only as it finishes
    ).with_columns(cost_usd=pl.when(pl.col("unpriced_calls") == 0).then("cost_usd"))
