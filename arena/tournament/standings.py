"""Standings, derived from the stored rounds."""

from collections import defaultdict

import polars as pl
from sqlalchemy import String, cast, select
from sqlmodel import col, func

from arena.amounts import in_dollars
from arena.errors import UserError, suggest
from arena.label import ENTRANT_LABEL
from arena.store.database import Store
from arena.store.tables import AttemptRow, ChargeRow, EntrantRow, MatchRow, ObjectiveRow, RoundRow, SideRow
from arena.tournament.find_best import leader
from arena.tournament.ratings import Outcome, Tally
from arena.tournament.table import Standings, rank

RECORD = {
    name: (pl.col("result") == result).sum().cast(pl.Int64)
    for name, result in {"wins": "win", "draws": "draw", "losses": "loss"}.items()
}
IS_FINISHED = pl.col("result").is_not_null()
LADDER = "Climbers carry their code up the ladder, so compare rungs: ratings take skill to be constant."
ADAPTIVE = "Matches were chosen to find the best, so the intervals may be too narrow to rank the rest."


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
    counts = defaultdict[Outcome, float](float)
    for first, second, gap, weight in sorted(rows.iter_rows()):
        counts[Outcome(second, first) if gap > 0 else Outcome(first, second, drawn=gap == 0)] += weight
    return dict(counts)


def select_results(stored: pl.DataFrame, objective: str | None = None, earlier: bool = False) -> pl.DataFrame:
    """The current tournament's, or with `earlier` every stored one, each definition of a name kept apart."""
    results = stored if earlier else stored.filter("current")
    if objective is not None and objective not in (known := set(results["objective"])):
        cure = suggest(objective, known) if known else "Run a tournament first."
        raise UserError(f"--objective: no match was scheduled on {objective!r}. {cure}")
    results = results.with_columns(entrant=ENTRANT_LABEL)
    return results if objective is None else results.filter(objective=objective)


def standings(
    stored: pl.DataFrame, objective: str | None = None, method: str = "trueskill", earlier: bool = False
) -> Standings:
    """Of the rows that `match_results` gives."""
    # An earlier configuration's unfinished match is not one that `run` will go on with.
    results = select_results(stored, objective, earlier).filter(pl.col("current") | IS_FINISHED)
    finished = results.filter(IS_FINISHED)
    cost = pl.when(pl.sum("unpriced_calls") == 0).then(in_dollars(pl.sum("nanos")))
    ranked = rank(tally(results), method)
    whole = finished.group_by("entrant").agg(matches=pl.len().cast(pl.Int64), **RECORD, cost_usd=cost)
    table = ranked.table.drop("matches", *RECORD, "cost_usd")
    table = table.join(whole, on="entrant", how="left", maintain_order="left")

    notes = list(ranked.notes)
    if not (climbs := _climbs(results)).is_empty():
        table = table.join(climbs, on="entrant", how="left", maintain_order="left")
        notes.append(LADDER)
    if finished["confidence"].count():
        notes += [ADAPTIVE] if earlier or objective else [_verdict(results), ADAPTIVE]
    if unfinished := (total := results["match_id"].n_unique()) - finished["match_id"].n_unique():
        notes.append(
            f"{unfinished} of {total} matches are unfinished and not counted. `prizefight run` goes on."
        )
    if waiting := sorted(set(results["entrant"]) - set(finished["entrant"])):
        notes.append(f"No finished match yet for: {', '.join(waiting)}.")
    past = select_results(stored, objective, earlier=True).filter(~pl.col("current"), IS_FINISHED)
    if (old := past["match_id"].n_unique()) and not earlier:
        notes.append(f"Matches from earlier configurations are left out: {old}. `--earlier` includes them.")
    elif old:
        notes.append(
            f"Matches from earlier configurations, whose rules may have differed, are included: {old}."
        )
    return Standings(table, notes)


def _climbs(results: pl.DataFrame) -> pl.DataFrame:
    """How many opponents each climber beat in a climb, on average, once all its climbs have surely ended.

    A rung is entered only when a wave is over, so while any match is unfinished a winner may yet go on.
    """
    rungs = results.drop_nulls("rung").filter(side=0, current=True)
    climbs = rungs.group_by("entrant", "objective", "number").agg(
        rungs=pl.col("rung").filter(pl.col("result") == "win").max().fill_null(0),
        ended=(pl.col("result") != "win").any() | (rungs["result"].null_count() == 0),
    )
    return climbs.group_by("entrant").agg(rungs=pl.when(pl.all("ended")).then(pl.mean("rungs")))


def _verdict(results: pl.DataFrame) -> str:
    if set(results["entrant"]) != set(results.drop_nulls("result")["entrant"]):
        return "The best is not settled."
    (name, confidence), wanted = leader(tally(results)), results["confidence"].drop_nulls()[0]
    stated = f"{min(int(confidence * 1000), 999) / 10:g}%"
    if confidence >= wanted:
        return f"{name} is the best, with {stated} confidence."
    return f"The best is not settled: {name} leads with {stated} confidence, short of {wanted * 100:g}%."
