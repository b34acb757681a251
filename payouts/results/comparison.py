"""Whether two entrants really differ, on both scoreboards."""

from dataclasses import dataclass

import polars as pl

from arena.errors import UserError, suggest
from arena.results.matches import select_matches
from arena.results.ranking import groups
from arena.results.table import ENTRANT_LABEL
from arena.stats.intervals import Z
from arena.stats.ratings import METHODS
from arena.tournament.outcomes import tally
from payouts.results.earnings import task_scores
from payouts.results.intervals import effective_size, paired_difference, whole_prices


@dataclass(frozen=True)
class Difference:
    """The first entrant's figure minus the second's, with its 95% interval."""

    scoreboard: str
    difference: float
    low: float
    high: float
    basis: str

    @property
    def significant(self) -> bool:
        return self.low > 0 or self.high < 0


def compare(
    matches: pl.DataFrame, jobs: pl.DataFrame, first: str, second: str, method: str
) -> list[Difference]:
    """Compare two entrants in the rows that `match_results` and `job_results` give."""
    # Label both scoreboards together, so that a rating and dollars under one label are of one entrant.
    entrants = pl.concat(each.filter("current").select("entrant_id", "entrant") for each in (matches, jobs))
    labels = dict(entrants.select("entrant_id", ENTRANT_LABEL).iter_rows())
    label = pl.col("entrant_id").replace(labels).alias("entrant")
    results, scores = select_matches(matches.with_columns(label)), task_scores(jobs.with_columns(label))
    for name in (first, second):
        ids = set(entrants.filter(entrant=name)["entrant_id"])
        if len(ids) > 1:
            choices = " or ".join(sorted(labels[id] for id in ids))
            raise UserError(f"More than one entrant is called {name!r}. Name {choices}.")
        if name not in (known := set(labels.values())):
            raise UserError(f"There is no entrant {name!r}. {suggest(name, known)}")
    if first == second:
        raise UserError("Name two different entrants.")
    found = list(filter(None, [_rating(results, first, second, method), _dollars(scores, first, second)]))
    if not found:
        raise UserError(f"{first} and {second} share no graded task, and no finished matches connect them.")
    return found


def _rating(results: pl.DataFrame, first: str, second: str, method: str) -> Difference | None:
    outcomes = tally(results)
    if not any({first, second} <= group for group in groups(outcomes)):
        return None
    mean, sigma = map(float, METHODS[method](outcomes).difference(first, second))
    count = results.drop_nulls("result")["match_id"].n_unique()
    basis = "1 match" if count == 1 else f"{count} matches"
    return Difference("rating", mean, mean - Z * sigma, mean + Z * sigma, basis)


def _dollars(scores: pl.DataFrame, first: str, second: str) -> Difference | None:
    graded = scores.filter(pl.col("graded") > 0).with_columns(score=pl.col("passes") / pl.col("graded"))
    graded = graded.unique(["entrant", "task_id"], maintain_order=True)
    both = graded.filter(entrant=first).join(graded.filter(entrant=second), on="task_id")
    if both.is_empty():
        return None
    prices, mine, theirs = (both[column].to_numpy() for column in ("price_usd", "score", "score_right"))
    wholes = whole_prices(both)
    low, high = (float(share * prices.sum()) for share in paired_difference(prices, mine, theirs, wholes))
    what = "task" if len(both) == 1 else "tasks and milestones" if both["checkpoint"].count() else "tasks"
    size = effective_size(prices, wholes)
    basis = f"{len(prices)} {what} graded for both, as informative as {size:.1f} of equal price"
    if (both["graded"] < both["attempts"]).any() or (both["graded_right"] < both["attempts_right"]).any():
        basis += "; unlike in the earnings, a task's graded attempts stand for its ungraded ones"
    return Difference("dollars", float(prices @ (mine - theirs)), low, high, basis)
