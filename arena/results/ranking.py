"""Ranks the entrants in a tally of matches. It needs no database, so that `prizefight rate` loads none."""

from collections import Counter

import numpy as np
import polars as pl

from arena.results.table import ResultTable
from arena.stats.intervals import Z
from arena.stats.ratings import METHODS, Tally

SCHEMA = {
    "entrant": str,
    **dict.fromkeys(("mu", "sigma", "low", "high", "raw_sigma"), float),
    **{"best_rank": int, "worst_rank": int, "chance_best": float},
    **dict.fromkeys(("matches", "wins", "draws", "losses"), int),
    "cost_usd": float,
}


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
