"""How each entrant's code fared from milestone to milestone."""

import polars as pl
from sqlalchemy import select
from sqlmodel import col

from arena.results.costs import in_dollars
from arena.store.database import Store
from arena.store.tables import HealthRow, JobRow, TaskRow, VerdictRow
from payouts.results.earnings import current_jobs

HEALTH = [name for name in HealthRow.model_fields if name != "snapshot_id"]


def milestone_results(store: Store, stored: pl.DataFrame) -> pl.DataFrame:
    """A row for each current job on a milestone, among those that `job_results` gives.

    It only reads: the figures of code that is not handed in or not measured yet are null.
    """
    facts = store.frame(
        select(
            *(col(JobRow.id).label("job_id"), col(TaskRow.milestone), col(VerdictRow.snapshot_id)),
            *(getattr(HealthRow, name) for name in HEALTH),
        )
        .select_from(JobRow)
        .join(TaskRow)
        .outerjoin(VerdictRow)
        .outerjoin(HealthRow, col(HealthRow.snapshot_id) == col(VerdictRow.snapshot_id))
        .where(col(JobRow.current), col(TaskRow.milestone).is_not(None))
    )
    return (
        current_jobs(stored)
        .with_columns(price_usd=in_dollars(pl.col("price_nanos")))
        .join(facts, on="job_id")
        .rename({"number": "attempt"})
        .select(
            *("suite", "checkpoint", "entrant", "attempt", "milestone", "task", "task_id", "price_usd"),
            *("passed", "mergeable", "snapshot_id", *HEALTH),
        )
        .sort("suite", "checkpoint", "entrant", "attempt", "milestone")
    )


def unmeasured_milestones(store: Store) -> list[str]:
    """Snapshots for `record_health`."""
    query = (
        select(col(VerdictRow.snapshot_id))
        .join(JobRow)
        .join(TaskRow)
        .outerjoin(HealthRow, col(HealthRow.snapshot_id) == col(VerdictRow.snapshot_id))
        .where(col(JobRow.current), col(TaskRow.milestone).is_not(None), col(HealthRow.snapshot_id).is_(None))
        .order_by(col(JobRow.entrant_id), col(JobRow.number), col(TaskRow.checkpoint), col(TaskRow.milestone))
    )
    return store.frame(query)["snapshot_id"].drop_nulls().unique(maintain_order=True).to_list()
