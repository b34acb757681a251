"""How each entrant's code fared from milestone to milestone."""

import polars as pl
from sqlalchemy import select
from sqlmodel import col

from arena.results.matches import HEALTH_FIGURES
from arena.store.database import Store
from arena.store.tables import HealthRow, JobRow, TaskRow, VerdictRow
from payouts.results.earnings import PRICE_USD, VERDICT_COUNTS, current_jobs

HEALTH = [name for name in HealthRow.model_fields if name != "snapshot_id"]


def _stored_milestones(store: Store) -> pl.DataFrame:
    """Return the current jobs on milestones, in the order in which each entrant's code grew."""
    return store.frame(
        select(
            *(col(JobRow.id).label("job_id"), col(TaskRow.milestone), col(VerdictRow.snapshot_id)),
            *(getattr(HealthRow, name) for name in HEALTH),
        )
        .select_from(JobRow)
        .join(TaskRow)
        .outerjoin(VerdictRow)
        .outerjoin(HealthRow, col(HealthRow.snapshot_id) == col(VerdictRow.snapshot_id))
        .where(col(JobRow.current), col(TaskRow.milestone).is_not(None))
        .order_by(col(JobRow.entrant_id), col(JobRow.number), col(TaskRow.checkpoint), col(TaskRow.milestone))
    )


def milestone_results(store: Store, stored: pl.DataFrame) -> pl.DataFrame:
    """Return the current rows of `job_results` that are on milestones, with the health of their code.

    This measures nothing, so the figures are null for code that is not handed in or not measured yet.
    """
    jobs = current_jobs(stored).rename({"number": "attempt"}).join(_stored_milestones(store), on="job_id")
    keys = "suite", "checkpoint", "entrant", "attempt", "milestone"
    facts = "task", "task_id", PRICE_USD, "passed", "mergeable", "snapshot_id"
    return jobs.select(*keys, *facts, *HEALTH).sort(keys)


def mean_milestones(milestones: pl.DataFrame) -> pl.DataFrame:
    """Average each entrant's attempts at each milestone, and count their verdicts as `task_scores` does."""
    return (
        milestones.group_by("suite", "checkpoint", "entrant", "milestone", maintain_order=True)
        .agg(pl.first("task", "task_id", "price_usd"), pl.mean(*HEALTH_FIGURES), **VERDICT_COUNTS)
        .with_columns(earned_usd=pl.col("price_usd") * pl.col("passes") / pl.col("attempts"))
    )


def checkpoint_totals(means: pl.DataFrame) -> pl.DataFrame:
    """Add up `mean_milestones` for each entrant and checkpoint task. The health is that of the last code."""
    totals = means.group_by("suite", "checkpoint", "entrant").agg(
        pl.sum("earned_usd", "price_usd"),
        pl.col(*HEALTH_FIGURES).filter(pl.col("files").is_not_null()).last(),
        scores=pl.struct("passes", "graded", "attempts"),
    )
    return totals.sort("suite", "checkpoint", -pl.col("earned_usd"), "entrant")


def unmeasured_milestones(store: Store) -> list[str]:
    """Return the snapshots that `record_health` has still to measure."""
    missing = _stored_milestones(store).filter(pl.col("files").is_null())
    return missing["snapshot_id"].drop_nulls().unique(maintain_order=True).to_list()
