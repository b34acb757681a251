"""How smoothly each entrant worked, derived from its stored attempts."""

import polars as pl
from sqlalchemy import select
from sqlmodel import col, or_

from arena.results.costs import in_dollars
from arena.results.table import ENTRANT_LABEL
from arena.stats.intervals import binomial_lower_bound
from arena.store.database import Store
from arena.store.tables import AttemptRow, ChargeRow, EntrantRow, JobRow, MatchRow, TaskRow, VerdictRow

COUNTS = ("nudges", "loops", "commands", "failed_commands", "cut_replies", "steps", "seconds")
TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens")
LIMITS = ("steps", "usd", "minutes", "context")


def scorecard(store: Store) -> pl.DataFrame:
    """A row for each entrant of the last run, best first. Counts are totals over its finished attempts."""
    begun = _attempts(store).with_columns(entrant=ENTRANT_LABEL)
    attempts = begun.drop_nulls("stop")
    work = attempts.group_by("entrant").agg(
        pl.len().cast(pl.Int64).alias("attempts"),
        pl.col(*COUNTS).sum(),
        hit_limit=pl.col("stop").is_in(LIMITS).sum().cast(pl.Int64),
    )
    return (
        work.join(_passes(attempts), on="entrant", how="left")
        .join(_calls(store, begun), on="entrant", how="left")
        .with_columns(pl.col("tasks", "estimated_calls", "lost_usd").fill_null(0))
        .with_columns(
            pl.when(pl.col("called").is_null()).then(0).otherwise(name).alias(name)
            for name in (*TOKENS, "cost_usd")
        )
        .drop("called")
        .sort(
            -pl.col("passed_without_nudge"), pl.col("nudges") / pl.col("attempts"), "entrant", nulls_last=True
        )
    )


def _attempts(store: Store) -> pl.DataFrame:
    return store.frame(
        select(
            col(AttemptRow.id).label("attempt_id"),
            *(col(EntrantRow.name).label("entrant"), col(AttemptRow.entrant_id)),
            col(AttemptRow.stop),
            *(getattr(AttemptRow, name) for name in COUNTS),
            *(col(JobRow.task_id), col(JobRow.suite), col(TaskRow.checkpoint)),
            col(VerdictRow.passed),
        )
        .select_from(AttemptRow)
        .join(EntrantRow)
        .outerjoin(MatchRow, col(MatchRow.id) == AttemptRow.match_id)
        .outerjoin(JobRow, col(JobRow.id) == AttemptRow.work_id)
        .outerjoin(TaskRow, col(TaskRow.id) == JobRow.task_id)
        .outerjoin(VerdictRow, col(VerdictRow.job_id) == JobRow.id)
        .where(or_(col(MatchRow.current), col(JobRow.current)))
    )


def _passes(attempts: pl.DataFrame) -> pl.DataFrame:
    """The interval is Clopper–Pearson's over tasks, since attempts at one task are not independent.

    Nor are the milestones of one task, so they count as one in Kish's effective number of tasks.
    """
    unaided = pl.col("passed") & (pl.col("nudges") == 0)
    graded = attempts.drop_nulls("passed").with_columns(whole=pl.coalesce("checkpoint", "task_id"))
    rows = (
        graded.group_by("entrant", "suite", "whole", "task_id")
        .agg(share=unaided.mean())
        .with_columns(parts=pl.len().over("entrant", "suite", "whole").cast(pl.Int64))
        .group_by("entrant")
        .agg(
            tasks=pl.len().cast(pl.Int64),
            passed_without_nudge=pl.mean("share"),
            effective=pl.len() / pl.mean("parts"),
        )
    )
    counts = [(n * share, n * (1 - share)) for _, _, share, n in rows.iter_rows()]
    return rows.drop("effective").with_columns(
        passed_without_nudge_low=pl.Series([binomial_lower_bound(p, f) for p, f in counts], dtype=pl.Float64),
        passed_without_nudge_high=pl.Series(
            [1 - binomial_lower_bound(f, p) for p, f in counts], dtype=pl.Float64
        ),
    )


def _calls(store: Store, attempts: pl.DataFrame) -> pl.DataFrame:
    """Failed calls are lost even in an attempt that never finished, as they may be why it did not."""
    names = ("attempt_id", "nanos", "basis", "first_token_seconds", *TOKENS)
    charges = store.frame(select(*(getattr(ChargeRow, name) for name in names)))
    reported, failed = pl.col("basis") == "reported", pl.col("basis") == "failed"
    own = pl.col("nanos").filter(~failed)
    return (
        charges.join(attempts.select("attempt_id", "entrant", "stop"), on="attempt_id")
        .filter(failed | pl.col("stop").is_not_null())
        .group_by("entrant")
        .agg(
            pl.col("first_token_seconds").filter(~failed).median(),
            *(pl.when(reported.any()).then(pl.col(n).filter(~failed).sum()).alias(n) for n in TOKENS),
            cost_usd=pl.when(~own.has_nulls()).then(in_dollars(own.sum())),
            estimated_calls=(~reported & ~failed).sum().cast(pl.Int64),
            lost_usd=in_dollars(pl.col("nanos").filter(failed).sum()),
            called=pl.when((~failed).any()).then(True),
        )
    )
