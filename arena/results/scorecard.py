"""How smoothly each entrant worked, derived from its stored attempts."""

import polars as pl
from sqlalchemy import select
from sqlmodel import col, or_

from arena.results import costs
from arena.results.costs import COUNTS, IS_OWN, count_calls, in_dollars, known_total
from arena.results.table import ENTRANT_LABEL
from arena.stats.intervals import binomial_interval
from arena.store.database import Store
from arena.store.tables import (
    COUNTED_ATTEMPT,
    AttemptRow,
    ChargeRow,
    EntrantRow,
    JobRow,
    MatchRow,
    TaskRow,
    VerdictRow,
)

TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens")
LIMITS = ("steps", "usd", "minutes", "context")


def scorecard(store: Store) -> pl.DataFrame:
    """Return a row for each entrant of the last run, best first, with totals over its finished attempts."""
    begun = _attempts(store).with_columns(entrant=ENTRANT_LABEL)
    finished = begun.drop_nulls("stop")
    work = finished.group_by("entrant").agg(
        pl.len().cast(pl.Int64).alias("attempts"),
        pl.col(*COUNTS).sum(),
        hit_limit=pl.col("stop").is_in(LIMITS).sum().cast(pl.Int64),
        aborted=(pl.col("stop") == "aborted").sum().cast(pl.Int64),
    )
    ranking = -pl.col("passed_without_nudge"), pl.col("nudges") / pl.col("attempts"), "entrant"
    return (
        work.join(_passes(finished), on="entrant", how="left")
        .join(_first_tokens(store, finished), on="entrant", how="left")
        .join(_usage(store, begun), on="entrant", how="left")
        .with_columns(pl.col("tasks").fill_null(0))
        .sort(ranking, nulls_last=True)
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
        .outerjoin(MatchRow, (col(MatchRow.id) == AttemptRow.match_id) & COUNTED_ATTEMPT)
        .outerjoin(JobRow, col(JobRow.work_id) == AttemptRow.work_id)
        .outerjoin(TaskRow, col(TaskRow.id) == JobRow.task_id)
        .outerjoin(VerdictRow, col(VerdictRow.job_id) == JobRow.id)
        .where(or_(col(MatchRow.current), col(JobRow.current)))
    )


def _passes(attempts: pl.DataFrame) -> pl.DataFrame:
    """The interval is Clopper–Pearson's over tasks, since attempts at one task are not independent.

    The milestones of one task are not independent either, so they count as one in Kish's n.
    """
    unaided = pl.col("passed") & (pl.col("nudges") == 0)
    graded = attempts.drop_nulls("passed").with_columns(whole=pl.coalesce("checkpoint", "task_id"))
    tasks = graded.group_by("entrant", "suite", "whole", "task_id").agg(share=unaided.mean())
    tasks = tasks.with_columns(parts=pl.len().over("entrant", "suite", "whole").cast(pl.Int64))
    totals = tasks.group_by("entrant").agg(pl.len(), pl.mean("share"), n=pl.len() / pl.mean("parts"))
    rows = [(name, count, share, *binomial_interval(share, n)) for name, count, share, n in totals.rows()]
    shares = {f"passed_without_nudge{end}": float for end in ("", "_low", "_high")}
    return pl.DataFrame(rows, {"entrant": str, "tasks": int, **shares}, orient="row")


def _first_tokens(store: Store, finished: pl.DataFrame) -> pl.DataFrame:
    seconds = col(ChargeRow.first_token_seconds)
    query = select(col(ChargeRow.attempt_id), seconds).where(~costs.IS_LOST, seconds.is_not(None))
    calls = store.frame(query).join(finished, on="attempt_id")
    return calls.group_by("entrant").agg(pl.median("first_token_seconds"))


def _usage(store: Store, begun: pl.DataFrame) -> pl.DataFrame:
    """Lost calls count even in an attempt that never finished, as they may be the reason why it did not."""
    query = costs.sum_charges(
        col(AttemptRow.id).label("attempt_id"),
        **{name: known_total(getattr(ChargeRow, name), IS_OWN) for name in TOKENS},
        calls=count_calls(IS_OWN),
        reported=count_calls(col(ChargeRow.basis).in_(["reported", "copied"])),
        nanos=costs.OWN_NANOS,
        lost=costs.LOST_NANOS,
    )
    is_finished = pl.col("stop").is_not_null()
    calls, reported, nanos = (pl.col(name).filter(is_finished) for name in ("calls", "reported", "nanos"))
    tokens_are_known = (reported.sum() > 0) | (calls.sum() == 0)
    entrants = begun.join(store.frame(query), on="attempt_id").group_by("entrant")
    return entrants.agg(
        pl.when(tokens_are_known).then(pl.col(*TOKENS).filter(is_finished).sum()),
        cost_usd=pl.when(~nanos.has_nulls()).then(in_dollars(nanos.sum())),
        estimated_calls=calls.sum() - reported.sum(),
        lost_usd=in_dollars(pl.sum("lost")),
    )
