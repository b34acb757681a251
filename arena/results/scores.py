"""The scores of engineering objectives by case and by round, on their absolute scale and among humans."""

from statistics import fmean
from typing import Any

import polars as pl
from sqlmodel import col, select

from arena.results.table import IS_ENTRANT, ROUNDS_BELOW, ResultTable
from arena.stats.intervals import mean_interval
from arena.stats.scale import Scale, medal
from arena.store.database import Store
from arena.store.tables import COUNTED_ROUND, MatchRow, ObjectiveRow, RoundRow

ROUNDS: dict[str, Any] = {
    **{"match_id": pl.String, "side": pl.Int64, "round": pl.Int64, "scores": pl.List(pl.Float64)},
    **{"score": pl.Float64, "normalised": pl.Float64, "medal": pl.String, "objective_id": pl.String},
}
BY_ROUND = {
    **{"objective": str, "entrant": str, "round": int, "matches": int, "cases": int, "failed": int},
    **dict.fromkeys(("score", "normalised", "low", "high"), float),
    **{"place": int, "humans": int, "medal": str, "medal_share": float},
}
NO_SCALE = "Where the scale is empty, there is no reference, or it failed, as it does without its compiler."
SCALE = (
    "On the scale, the starter is 0 and the reference 1. The interval needs two or more matches. "
    "Score is the mean of the cases that did not fail, and each round has other cases."
)


def scales(store: Store) -> dict[str, Scale]:
    rows = store.rows(select(ObjectiveRow.id, ObjectiveRow.scale).where(col(ObjectiveRow.scale).is_not(None)))
    return {id: Scale(**scale) for id, scale in rows}


def round_scores(store: Store, sides: pl.DataFrame, match_id: str | None = None) -> pl.DataFrame:
    """Return a row for each entrant's side of each scored round. A codebase that can't compete is at 0."""
    query = select(RoundRow, MatchRow.objective_id).join(MatchRow)
    query = query.where(col(RoundRow.scores).is_not(None), COUNTED_ROUND)
    known, rows = scales(store), []
    query = query.where(col(MatchRow.objective_id).in_(known))
    for played, objective_id in store.rows(query.where(MatchRow.id == match_id) if match_id else query):
        scale, stored = known[objective_id], played.scores
        for side, (own, invalid) in enumerate(zip(stored["sides"], played.invalid, strict=True)):
            valid = [score for score in own if score is not None]
            mean = fmean(valid) if valid else None
            normalised = 0.0 if invalid else scale.normalise(own, stored["starter"], stored["reference"])
            prize = _standing(scale, mean if valid == own else None)[1]
            rows.append((played.match_id, side, played.number, own, mean, normalised, prize, objective_id))
    entrants = sides.filter(~pl.col("replayed"), IS_ENTRANT)
    return (
        entrants.select("match_id", "objective", "side", "entrant", "rung", "rounds")
        .join(pl.DataFrame(rows, ROUNDS, orient="row"), on=["match_id", "side"])
        .with_columns(age=ROUNDS_BELOW + pl.col("round"))
        .drop("rung", "rounds")
        .sort("objective", "match_id", "round", "side")
    )


def case_scores(rounds: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each side of each case. The score is null if the answer failed."""
    played = rounds.filter(pl.col("scores").list.len() > 0)
    cases = played.select("match_id", "objective", "round", "side", "entrant", score="scores")
    return cases.with_columns(case=pl.int_ranges(1, pl.col("score").list.len() + 1)).explode("case", "score")


def scores_by_round(store: Store, rounds: pl.DataFrame) -> ResultTable:
    """Average each entrant's rounds over its matches. On a ladder, the rounds count on from rung to rung."""
    known, rows = scales(store), []
    groups = rounds.group_by("objective", "entrant", "age", "objective_id").agg(
        "normalised",
        matches=pl.len(),
        cases=pl.col("scores").list.len().sum(),
        scored=pl.col("scores").list.drop_nulls().list.len().sum(),
        score=pl.mean("score"),
        complete=pl.col("score").is_not_null().all(),
        medal_share=pl.col("medal").is_not_null().mean(),
    )
    for group in groups.sort("objective", "entrant", "age").to_dicts():
        scale, failed = known[group["objective_id"]], group["cases"] - group["scored"]
        mean, low, high = mean_interval([each for each in group["normalised"] if each is not None])
        place, prize = _standing(scale, group["score"] if group["complete"] and not failed else None)
        figures = {"round": group["age"], "failed": failed, "normalised": mean, "low": low and max(low, 0)}
        humans = {"place": place, "humans": len(scale.humans), "medal": prize} if scale.humans else {}
        rows.append({**group, **figures, "high": high, **(humans or {"medal_share": None})})
    table = pl.DataFrame(rows, BY_ROUND)
    return ResultTable(table, [SCALE] * bool(rows) + [NO_SCALE] * table["normalised"].has_nulls())


def _standing(scale: Scale, score: float | None) -> tuple[int | None, str | None]:
    if score is None or not scale.humans:
        return None, None
    return scale.place(score), medal(scale.place(score), len(scale.humans))
