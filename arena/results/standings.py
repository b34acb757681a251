"""The standings of a stored tournament, with each entrant's record and cost, and the notes on them."""

import polars as pl

from arena.results.costs import in_dollars
from arena.results.matches import RECORD, select_matches
from arena.results.ranking import rank
from arena.results.table import ResultTable
from arena.stats.find_best import leader
from arena.tournament.outcomes import tally

HAS_RESULT = pl.col("result").is_not_null()
LADDER = "Climbers carry their code up the ladder, so compare rungs: ratings assume a constant skill."
ADAPTIVE = "Matches were chosen to find the best, so the intervals may be too narrow to rank the rest."


def standings(
    stored: pl.DataFrame, objective: str | None = None, method: str = "trueskill", earlier: bool = False
) -> ResultTable:
    """Rank the entrants in the rows that `matches_with_costs` gives."""
    # `run` will not continue an unfinished match of an earlier configuration, so it is skipped.
    results = select_matches(stored, objective, earlier).filter(pl.col("current") | HAS_RESULT)
    finished = results.filter(HAS_RESULT)
    cost = pl.when(pl.sum("unpriced_calls") == 0).then(in_dollars(pl.sum("nanos")))
    ranked = rank(tally(results), method)
    whole = finished.group_by("entrant").agg(matches=pl.len().cast(pl.Int64), **RECORD, cost_usd=cost)
    table = ranked.table.drop("matches", *RECORD, "cost_usd")
    table = table.join(whole, on="entrant", how="left", maintain_order="left")

    notes, climbs = list(ranked.notes), _climbs(results)
    if climbs.height:
        table = table.join(climbs, on="entrant", how="left", maintain_order="left")
        notes.append(LADDER)
    if finished["confidence"].count():
        notes += [ADAPTIVE] if earlier or objective else [_verdict(results), ADAPTIVE]
    total = results["match_id"].n_unique()
    if left := total - finished["match_id"].n_unique():
        notes.append(f"{left} of {total} matches are unfinished and not counted. `prizefight run` resumes.")
    if waiting := sorted(set(results["entrant"]) - set(finished["entrant"])):
        notes.append(f"No finished match yet for: {', '.join(waiting)}.")
    past = select_matches(stored, objective, earlier=True).filter(~pl.col("current"), HAS_RESULT)
    if (old := past["match_id"].n_unique()) and not earlier:
        notes.append(f"Matches from earlier configurations are left out: {old}. `--earlier` includes them.")
    elif old:
        notes.append(f"Earlier configurations' matches, whose rules may differ, are included: {old}.")
    return ResultTable(table, notes)


def _climbs(results: pl.DataFrame) -> pl.DataFrame:
    """Count the opponents that each climber beat in an average climb, once all its climbs have ended.

    The next rung is scheduled only after a wave. So while any match is unfinished, a winner may still go on.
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
