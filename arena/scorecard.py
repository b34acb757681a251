"""How smoothly each entrant worked, derived from its stored attempts."""

import polars as pl
from sqlalchemy import select
from sqlmodel import col, or_

from arena.confidence import least_chance
from arena.money import NANOS
from arena.store.database import Store
from arena.store.tables import AttemptRow, ChargeRow, EntrantRow, JobRow, MatchRow, VerdictRow

COUNTS = ("nudges", "loops", "commands", "failed_commands", "cut_replies", "steps", "seconds")
TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens")
LIMITS = ("steps", "usd", "minutes", "context")


def scorecard(store: Store) -> pl.DataFrame:
    """A row for each entrant of the last run, best first. Counts are totals over its finished attempts."""
    attempts = _attempts(store)
    work = attempts.group_by("entrant").agg(
        pl.len().cast(pl.Int64).alias("attempts"),
        pl.col(*COUNTS).sum(),
        hit_limit=pl.col("stop").is_in(LIMITS).sum().cast(pl.Int64),
    )
    return (
        work.join(_passes(attempts), on="entrant", how="left")
        .join(_calls(store, attempts), on="entrant", how="left")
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
            col(EntrantRow.name).label("entrant"),
            col(AttemptRow.stop),
            *(getattr(AttemptRow, name) for name in COUNTS),
            col(JobRow.task_id),
            col(VerdictRow.passed),
        )
        .select_from(AttemptRow)
        .join(EntrantRow)
        .outerjoin(MatchRow, col(MatchRow.id) == AttemptRow.match_id)
        .outerjoin(JobRow, col(JobRow.id) == AttemptRow.work_id)
        .outerjoin(VerdictRow)
        .where(col(AttemptRow.stop).is_not(None), or_(col(MatchRow.current), col(JobRow.current)))
    )


def _passes(attempts: pl.DataFrame) -> pl.DataFrame:
    """Attempts at one task are not independent, so the interval is Clopper–Pearson's over tasks."""
    unaided = pl.col("passed") & (pl.col("nudges") == 0)
    tasks = attempts.drop_nulls("passed").group_by("entrant", "task_id").agg(share=unaided.mean())
    rows = tasks.group_by("entrant").agg(tasks=pl.len().cast(pl.Int64), passed_without_nudge=pl.mean("share"))
    counts = [(n * share, n * (1 - share)) for _, n, share in rows.iter_rows()]
    return rows.with_columns(
        passed_without_nudge_low=pl.Series([least_chance(p, f) for p, f in counts], dtype=pl.Float64),
        passed_without_nudge_high=pl.Series([1 - least_chance(f, p) for p, f in counts], dtype=pl.Float64),
    )


def _calls(store: Store, attempts: pl.DataFrame) -> pl.DataFrame:
    names = ("attempt_id", "nanos", "basis", "first_token_seconds", *TOKENS)
    charges = store.frame(select(*(getattr(ChargeRow, name) for name in names)))
    reported, failed = pl.col("basis") == "reported", pl.col("basis") == "failed"
    own = pl.col("nanos").filter(~failed)
    return (
        charges.join(attempts.select("attempt_id", "entrant"), on="attempt_id")
        .group_by("entrant")
        .agg(
            pl.col("first_token_seconds").filter(~failed).median(),
            *(pl.when(reported.any()).then(pl.col(n).filter(~failed).sum()).alias(n) for n in TOKENS),
            cost_usd=pl.when(~own.has_nulls()).then(own.sum() / NANOS),
            estimated_calls=(~reported & ~failed).sum().cast(pl.Int64),
            lost_usd=pl.col("nanos").filter(failed).sum() / NANOS,
            called=True,
        )
    )
