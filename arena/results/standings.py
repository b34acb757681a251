"""The table of standings that a tally of matches gives."""

from collections import Counter

import numpy as np
import polars as pl

from arena.results.costs import in_dollars
from arena.results.matches import RECORD, select_matches
from arena.results.table import ResultTable
from arena.stats.find_best import leader
from arena.stats.intervals import Z
from arena.stats.ratings import METHODS, Tally
from arena.tournament.outcomes import tally

SCHEMA = {
    "entrant": str,
    **dict.fromkeys(("mu", "sigma", "low", "high", "raw_sigma"), float),
    **{"best_rank": int, "worst_rank": int, "chance_best": float},
    **dict.fromkeys(("matches", "wins", "draws", "losses"), int),
    "cost_usd": float,
}
HAS_RESULT = pl.col("result").is_not_null()
LADDER = "Climbers carry their code up the ladder, so compare rungs: ratings assume a constant skill."
ADAPTIVE = "Matches were chosen to find the best, so the intervals may be too narrow to rank the rest."


def rank(tally: Tally, method: str = "trueskill") -> ResultTable:
    """Return the standings, best first. A tally has no costs, so that column is null."""
    if not tally:
        return ResultTable(pl.DataFrame(schema=SCHEMA), [])
    fit = METHODS[method](tally)
    ranks = fit.sample_ranks()
    best, worst = np.quantile(ranks, [0.025, 0.975], axis=0, method="inverted_cdf")
    wins, draws, losses = Counter[str](), Counter[str](), Counter[str]()
    for (winner, loser, drawn), count in tally.items():
        (draws if drawn else wins)[winner] += round(count)
        (draws if drawn else losses)[loser] += round(count)
    columns = {
        "entrant": fit.names,
        "mu": fit.mu,
        "sigma": fit.sigma,
        "low": fit.mu - Z * fit.sigma,
        "high": fit.mu + Z * fit.sigma,
        "raw_sigma": np.sqrt(np.diag(fit.covariance)),
        "best_rank": best,
        "worst_rank": worst,
        "chance_best": (ranks == 1).mean(axis=0),
        "matches": [wins[name] + draws[name] + losses[name] for name in fit.names],
        "wins": [wins[name] for name in fit.names],
        "draws": [draws[name] for name in fit.names],
        "losses": [losses[name] for name in fit.names],
        "cost_usd": [None for _ in fit.names],
    }
    table = pl.DataFrame(columns, SCHEMA).with_columns(pl.col(pl.Float64).round(6))
    notes = []
    apart = groups(tally)
    if len(apart) > 1:
        listed = "; ".join(", ".join(sorted(group)) for group in apart)
        notes.append(f"These groups never met, so ratings compare only within each: {listed}.")
    return ResultTable(table.sort("mu", "entrant", descending=[True, False]), notes)


def groups(tally: Tally) -> list[set[str]]:
    """Return the sets of entrants that some chain of matches connects."""
    found: list[set[str]] = []
    for outcome in tally:
        pair = set(outcome[:2])
        if not any(pair <= group for group in found):
            joined = pair.union(*(group for group in found if group & pair))
            found = [group for group in found if not group & pair] + [joined]
    return sorted(found, key=min)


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
