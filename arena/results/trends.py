"""How each entrant's rounds went: its win rate, its comebacks and streaks, and what it did to its code."""

import polars as pl

from arena.results.edits import SIZES
from arena.results.table import IS_ENTRANT, ROUNDS_BELOW

RUN = "match_id", "side"
WON, LOST = pl.col("result") == "win", pl.col("result") == "loss"
# Each of these picks the rounds that one figure counts.
MARKS = {
    "won": WON,
    "after_loss": LOST.shift(fill_value=False).over(RUN),
    "was_behind": (LOST.cast(pl.Int64) - WON.cast(pl.Int64)).cum_sum().over(RUN) > 0,
    "is_invalid": pl.col("invalid").is_not_null(),
}


def round_trends(rounds: pl.DataFrame, sides: pl.DataFrame, edits: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each played round of each side that edits, with the marks that the tables count."""
    own = sides.filter(~pl.col("replayed"), IS_ENTRANT)
    climb = pl.when(pl.col("rung").is_null()).then("match_id").otherwise(pl.col("number").cast(pl.String))
    own = own.select(*RUN, match_result="result", climb=climb, before=ROUNDS_BELOW)
    played = rounds.drop_nulls("result").join(own, on=RUN).join(edits, on="work_id", how="left")
    played = (
        played.with_columns(age=pl.col("before") + pl.col("round")).sort("age", *RUN).with_columns(**MARKS)
    )
    codebase = "objective", "entrant", "climb"
    kept = (pl.col("files_added") - pl.col("files_deleted")).cum_sum().over(codebase)
    return (
        played.with_columns(run=WON.rle_id().over(RUN))
        .with_columns(
            streak=WON.cum_sum().over(*RUN, "run").cast(pl.Int64),
            lines_changed=pl.col("lines_added") + pl.col("lines_removed"),
            files_left=kept,
            is_last=pl.col("age") == pl.max("age").over(codebase),
        )
        .select(
            *(*RUN, "objective", "entrant", "round", "age", "attempt_id", "result", "match_result", *MARKS),
            *("streak", *SIZES, "lines_changed", "files_left", "tested", "is_last"),
        )
        .sort("objective", "match_id", "round", "side")
    )


def _count(which: pl.Expr) -> pl.Expr:
    return which.sum().cast(pl.Int64)


def trends_by_round(trends: pl.DataFrame) -> pl.DataFrame:
    """On a ladder, the rounds count on from rung to rung."""
    return (
        trends.group_by("entrant", round="age")
        .agg(
            rounds=pl.len().cast(pl.Int64),
            won=_count(pl.col("won")),
            win_rate=pl.mean("won"),
            invalid=_count(pl.col("is_invalid")),
            lines_changed=pl.mean("lines_changed"),
            files_left=pl.mean("files_left"),
        )
        .sort("entrant", "round")
    )


def trends_by_entrant(trends: pl.DataFrame) -> pl.DataFrame:
    """A comeback is a match that was won after more rounds had been lost than won."""
    behind = pl.col("match_id").filter("was_behind", pl.col("match_result").is_not_null())
    return (
        trends.group_by("entrant")
        .agg(
            rounds=pl.len().cast(pl.Int64),
            won=_count(pl.col("won")),
            after_loss=_count(pl.col("after_loss")),
            won_after_loss=_count(pl.col("after_loss") & pl.col("won")),
            matches_behind=behind.n_unique().cast(pl.Int64),
            comebacks=pl.col("match_id").filter("was_behind", match_result="win").n_unique().cast(pl.Int64),
            longest_streak=pl.max("streak"),
            invalid=_count(pl.col("is_invalid")),
            lines_changed=pl.mean("lines_changed"),
            files_left=pl.col("files_left").filter("is_last").mean(),
        )
        .sort(-pl.col("won") / pl.col("rounds"), "entrant")
    )
