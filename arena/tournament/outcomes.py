"""Who won each match, from its stored rounds."""

from collections import defaultdict

import polars as pl
from sqlalchemy import String, cast, select
from sqlmodel import col, func

from arena.stats.ratings import PairResult, Tally
from arena.store.database import Store
from arena.store.tables import AttemptRow, ChargeRow, EntrantRow, MatchRow, ObjectiveRow, RoundRow, SideRow


def match_results(store: Store) -> pl.DataFrame:
    """A row for each side of each stored match. `result` is null until the match is finished.

    A side scores one in a round for each rival that it finishes ahead of, and a tie goes to whoever was ahead
    in the last round that told them apart. Between two, that is the most rounds won and then the last decided
    round. `place` counts the sides ahead: first place alone is a win, shared it is a draw, else a loss.
    """
    sides = store.frame(
        select(
            col(SideRow.match_id),
            col(SideRow.side),
            col(SideRow.entrant_id),
            col(EntrantRow.name).label("entrant"),
            col(ObjectiveRow.name).label("objective"),
            col(MatchRow.number),
            col(MatchRow.rounds),
            col(MatchRow.current),
            col(MatchRow.rung),
            col(MatchRow.confidence),
        )
        .select_from(SideRow)
        .join(EntrantRow)
        .join(MatchRow)
        .join(ObjectiveRow)
    )
    played = store.frame(
        select(
            col(RoundRow.match_id), col(RoundRow.number), cast(col(RoundRow.places), String).label("places")
        )
    ).filter(pl.col("number") > 0)
    first = pl.col("place") == 0
    result = (
        pl.when(pl.col("place") > 0)
        .then(pl.lit("loss"))
        .when(first)
        .then(pl.when(first.sum().over("match_id") == 1).then(pl.lit("win")).otherwise(pl.lit("draw")))
    )
    return (
        sides.join(_places(played), on=["match_id", "side"], how="left")
        .with_columns(pl.col("rounds_played", "rounds_won", "score").fill_null(0).cast(pl.Int64))
        .with_columns(place=pl.when(pl.col("rounds_played") == pl.col("rounds")).then("place"))
        .with_columns(result=result)
        .join(_costs(store), on=["match_id", "entrant_id"], how="left")
        .with_columns(pl.col("nanos", "unpriced_calls").fill_null(0))
        .sort("objective", "number", "rung", "match_id", "side")
    )


def _places(rounds: pl.DataFrame) -> pl.DataFrame:
    """Each side's place in its match, on the rounds so far."""
    each = (
        rounds.with_columns(pl.col("places").str.json_decode(pl.List(pl.Int64)))
        .with_columns(side=pl.int_ranges(pl.col("places").list.len()))
        .explode("places", "side")
    )
    in_round = "match_id", "number"
    scored = each.with_columns(
        behind=(pl.len() - pl.col("places").rank("max")).over(in_round),
        sides=pl.len().over(in_round),
    )
    newest_first = pl.col("behind").sort_by("number", descending=True).cast(pl.String).str.join()
    merit = pl.struct("score", "newest_first")
    return (
        scored.group_by("match_id", "side")
        .agg(
            rounds_played=pl.len(),
            rounds_won=(pl.col("behind") == pl.col("sides") - 1).sum(),
            score=pl.sum("behind"),
            newest_first=newest_first,
        )
        .with_columns(place=merit.rank("min", descending=True).over("match_id").cast(pl.Int64) - 1)
        .drop("newest_first")
    )


def _costs(store: Store) -> pl.DataFrame:
    """Of the attempts that count. Interrupted ones and failed calls are not the entrant's doing."""
    keys = col(AttemptRow.match_id), col(AttemptRow.entrant_id)
    unpriced = func.count() - func.count(col(ChargeRow.nanos))
    return store.frame(
        select(*keys, func.sum(ChargeRow.nanos).label("nanos"), unpriced.label("unpriced_calls"))
        .join(ChargeRow)
        .where(col(AttemptRow.stop).is_not(None), col(ChargeRow.basis) != "failed")
        .group_by(*keys)
    )


def tally(results: pl.DataFrame) -> Tally:
    """A match of k sides counts as all its pairs, each weighted 3/(k + 1), as they are not independent."""
    finished = results.drop_nulls("result").select(
        "match_id", "side", "entrant", "place", weight=3 / (pl.len().over("match_id") + 1)
    )
    pairs = finished.join(finished, on="match_id").filter(pl.col("side") < pl.col("side_right"))
    rows = pairs.select("entrant", "entrant_right", pl.col("place") - pl.col("place_right"), "weight")
    counts = defaultdict[PairResult, float](float)
    for first, second, gap, weight in sorted(rows.iter_rows()):
        counts[PairResult(second, first) if gap > 0 else PairResult(first, second, drawn=gap == 0)] += weight
    return dict(counts)
