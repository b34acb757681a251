"""The table of standings that a tally of matches gives."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from arena.errors import UserError
from arena.results.costs import in_dollars
from arena.results.table import ENTRANT_LABEL
from arena.stats.find_best import leader
from arena.stats.intervals import Z
from arena.stats.ratings import METHODS, Tally
from arena.tournament.outcomes import tally
from arena.words import suggest

SCHEMA = pl.Schema(
    {
        "entrant": pl.String,
        **dict.fromkeys(("mu", "sigma", "low", "high", "raw_sigma"), pl.Float64),
        **dict.fromkeys(("best_rank", "worst_rank"), pl.Int64),
        "chance_best": pl.Float64,
        **dict.fromkeys(("matches", "wins", "draws", "losses"), pl.Int64),
        "cost_usd": pl.Float64,
    }
)
RECORD = {
    name: (pl.col("result") == result).sum().cast(pl.Int64)
    for name, result in {"wins": "win", "draws": "draw", "losses": "loss"}.items()
}
IS_FINISHED = pl.col("result").is_not_null()
LADDER = "Climbers carry their code up the ladder, so compare rungs: ratings take skill to be constant."
ADAPTIVE = "Matches were chosen to find the best, so the intervals may be too narrow to rank the rest."


@dataclass(frozen=True)
class Standings:
    table: pl.DataFrame  # best first
    notes: list[str]  # what a reader must know before quoting it


def rank(tally: Tally, method: str = "trueskill") -> Standings:
    """Standings with no costs."""
    if not tally:
        return Standings(SCHEMA.to_frame(), [])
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
    if len(apart := groups(tally)) > 1:
        listed = "; ".join(", ".join(sorted(group)) for group in apart)
        notes.append(f"These groups never met, so ratings compare only within each: {listed}.")
    return Standings(table.sort("mu", "entrant", descending=[True, False]), notes)


def groups(tally: Tally) -> list[set[str]]:
    """The sets of entrants that some chain of matches connects."""
    found: list[set[str]] = []
    for outcome in tally:
        pair = set(outcome[:2])
        if not any(pair <= group for group in found):
            joined = pair.union(*(group for group in found if group & pair))
            found = [group for group in found if not group & pair] + [joined]
    return sorted(found, key=min)


def select_results(stored: pl.DataFrame, objective: str | None = None, earlier: bool = False) -> pl.DataFrame:
    """The current tournament's, or with `earlier` every stored one, each definition of a name kept apart."""
    results = stored if earlier else stored.filter("current")
    if objective is not None and objective not in (known := set(results["objective"])):
        hint = suggest(objective, known) if known else "Run a tournament first."
        raise UserError(f"--objective: no match was scheduled on {objective!r}. {hint}")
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
