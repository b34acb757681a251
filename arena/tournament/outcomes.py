"""Who won each match, from its stored rounds."""

from collections import defaultdict

import polars as pl
from sqlalchemy import ColumnElement, String, cast, select
from sqlmodel import col, func

from arena.stats.ratings import PairResult, Tally
from arena.stats.run_tally import RunTally
from arena.store.database import Store
from arena.store.tables import COUNTED_ROUND, EntrantRow, MatchRow, ObjectiveRow, RoundRow, SideRow


def match_results(store: Store) -> pl.DataFrame:
    """Return a row for each side of each stored match. `result` is null until the match is finished.

    In each round, a side scores a point for each rival behind it. A tie goes to the side that was ahead in
    the last round that separated them. So of two sides, the one with more rounds wins, or else the winner of
    the last decided round. `place` counts the sides ahead. A first place is a win, or a draw if it is shared.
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
            col(MatchRow.cross_play),
            col(SideRow.source_id).is_not(None).label("replayed"),
            func.coalesce(SideRow.source_id, SideRow.match_id).label("run_id"),
        )
        .select_from(SideRow)
        .join(EntrantRow)
        .join(MatchRow)
        .join(ObjectiveRow)
        .where(col(MatchRow.rating).is_(None))  # games that rate a climb have a table of their own
    )
    first = pl.col("place") == 0
    result = (
        pl.when(pl.col("place") > 0)
        .then(pl.lit("loss"))
        .when(first)
        .then(pl.when(first.sum().over("match_id") == 1).then(pl.lit("win")).otherwise(pl.lit("draw")))
    )
    return (
        sides.join(_places(round_places(store)), on=["match_id", "side"], how="left")
        .with_columns(pl.col("rounds_played", "rounds_won", "score").fill_null(0).cast(pl.Int64))
        .with_columns(place=pl.when(pl.col("rounds_played") == pl.col("rounds")).then("place"))
        .with_columns(result=result)
        .sort("objective", "cross_play", "number", "rung", "match_id", "side")
    )


def round_places(store: Store, *conditions: ColumnElement[bool]) -> pl.DataFrame:
    """Return a row for each round that counts, with the list of its sides' places."""
    places = cast(col(RoundRow.places), String).label("places")
    query = select(col(RoundRow.match_id), col(RoundRow.number), places).join(MatchRow)
    query = query.where(col(RoundRow.number) > 0, COUNTED_ROUND)
    decoded = pl.col("places").str.json_decode(pl.List(pl.Int64))
    return store.frame(query.where(*conditions)).with_columns(decoded)


def _places(rounds: pl.DataFrame) -> pl.DataFrame:
    """Work out each side's place in its match from the rounds so far."""
    each = rounds.with_columns(side=pl.int_ranges(pl.col("places").list.len())).explode("places", "side")
    in_round = "match_id", "number"
    scored = each.with_columns(
        behind=(pl.len() - pl.col("places").rank("max")).over(in_round),
        sides=pl.len().over(in_round),
    )
    newest_first = pl.col("behind").sort_by("number", descending=True).cast(pl.String).str.join()
    ranking = pl.struct("score", "newest_first")
    return (
        scored.group_by("match_id", "side")
        .agg(
            rounds_played=pl.len(),
            rounds_won=(pl.col("behind") == pl.col("sides") - 1).sum(),
            score=pl.sum("behind"),
            newest_first=newest_first,
        )
        .with_columns(place=ranking.rank("min", descending=True).over("match_id").cast(pl.Int64) - 1)
        .drop("newest_first")
    )


def tally(results: pl.DataFrame) -> Tally:
    """A match of k sides counts as all its pairs, each weighted 3/(k + 1), as they are not independent.

    If any stored run was played again, the tally knows which results share a run, and weighs them by that.
    """
    finished = results.drop_nulls("result").select(
        "match_id",
        "side",
        "entrant",
        "place",
        "run_id",
        "replayed",
        weight=3 / (pl.len().over("match_id") + 1),
    )
    pairs = finished.join(finished, on="match_id").filter(pl.col("side") < pl.col("side_right"))
    if finished["replayed"].any():
        runs = pairs.sort("match_id", "side", "side_right").select(
            "entrant", "run_id", "place", "entrant_right", "run_id_right", "place_right"
        )
        ordered = (sorted((row[:3], row[3:]), key=lambda side: side[2]) for row in runs.iter_rows())
        return RunTally((ahead[:2], behind[:2], ahead[2] == behind[2]) for ahead, behind in ordered)
    rows = pairs.select("entrant", "entrant_right", pl.col("place") - pl.col("place_right"), "weight")
    counts = defaultdict[PairResult, float](float)
    for first, second, gap, weight in sorted(rows.iter_rows()):
        counts[PairResult(second, first) if gap > 0 else PairResult(first, second, drawn=gap == 0)] += weight
    return dict(counts)
