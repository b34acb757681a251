"""The standings of a stored tournament, with each entrant's record and cost, and the notes on them."""

from collections import defaultdict
from itertools import combinations
from operator import truediv

import polars as pl

from arena.results.costs import in_dollars
from arena.results.ladder import ladder_ratings
from arena.results.matches import RECORD, select_matches
from arena.results.ranking import groups, rank
from arena.results.table import ResultTable
from arena.stats.find_best import leader
from arena.stats.intervals import Z
from arena.stats.ratings import METHODS
from arena.tournament.outcomes import tally

HAS_RESULT = pl.col("result").is_not_null()
LADDER = "Climbers carry their code up the ladder, so compare rungs: ratings assume a constant skill."
RATED_LADDER = (
    "The ladder Elo is finer than the rungs. It rates each climb's last codebase on the opponents' "
    "published scale. With one climb, its interval is about that codebase alone."
)
CROSS_PLAY = (
    "The ratings also count {:,} results of cross-play between stored runs, and the records do not. "
    "The intervals treat each run as one observation."
)
ADAPTIVE = "Matches were chosen to find the best, so the intervals may be too narrow to rank the rest."


def standings(
    stored: pl.DataFrame,
    objective: str | None = None,
    method: str = "trueskill",
    earlier: bool = False,
    rating_games: pl.DataFrame | None = None,
) -> ResultTable:
    """Rank the entrants in the rows that `matches_with_costs` gives."""
    # `run` will not continue an unfinished match of an earlier configuration, so it is skipped.
    results = select_matches(stored, objective, earlier).filter(pl.col("current") | HAS_RESULT)
    finished = results.filter(HAS_RESULT)
    cost = pl.when(pl.sum("unpriced_calls") == 0).then(in_dollars(pl.sum("nanos")))
    ranked = rank(tally(results), method)
    whole = (
        finished.filter(replayed=False)
        .group_by("entrant")
        .agg(matches=pl.len().cast(pl.Int64), **RECORD, cost_usd=cost)
    )
    table = ranked.table.drop("matches", *RECORD, "cost_usd")
    table = table.join(whole, on="entrant", how="left", maintain_order="left")

    notes, climbs = list(ranked.notes), _climbs(results)
    if climbs.height:
        table = table.join(climbs, on="entrant", how="left", maintain_order="left")
        notes.append(LADDER)
    if rating_games is not None and rating_games.height:
        notes.append(RATED_LADDER)
        table = table.join(ladder_ratings(rating_games), on="entrant", how="left", maintain_order="left")
        table = table.sort("ladder_elo", descending=True, nulls_last=True, maintain_order=True)
    if crossed := finished.filter("cross_play")["match_id"].n_unique():
        notes.append(CROSS_PLAY.format(crossed))
    if objective is None and finished["objective"].n_unique() > 1:
        notes.append(_across_objectives(finished, method))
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


def _across_objectives(finished: pl.DataFrame, method: str) -> str:
    """Says what the overall rating holds for, and names the objectives' clearest disagreement."""
    leads = defaultdict[tuple[str, str], list[tuple[float, str]]](list)  # in standard deviations
    in_order = finished.sort("objective", maintain_order=True)
    for (objective,), own in in_order.group_by("objective", maintain_order=True):
        fit = METHODS[method](outcomes := tally(own))
        for first, second in (pair for group in groups(outcomes) for pair in combinations(sorted(group), 2)):
            leads[first, second].append((round(truediv(*fit.difference(first, second)), 6), objective))
    played = ", ".join(sorted(set(finished["objective"])))
    note = f"The overall rating holds for the objectives that were played: {played}."
    (first, second), each = max(leads.items(), key=lambda item: min(max(item[1])[0], -min(item[1])[0]))
    (ahead, here), (behind, there) = max(each), min(each)
    if min(ahead, -behind) <= 0:
        return note
    noise = "Both leads are more than noise." if min(ahead, -behind) > Z else "That could be noise."
    case = f"{first} leads {second} on {here}, and trails on {there}"
    return f"{note} They rank the entrants differently: {case}. {noise}"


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
