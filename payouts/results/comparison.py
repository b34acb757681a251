"""Whether two entrants really differ, on both scoreboards."""

from dataclasses import dataclass
from math import ceil

import polars as pl

from arena.errors import UserError, counted, suggest
from arena.results.matches import select_matches
from arena.results.ranking import groups
from arena.results.table import ENTRANT_LABEL
from arena.stats.intervals import Z
from arena.stats.ratings import METHODS
from arena.tournament.outcomes import tally
from payouts.results.earnings import task_scores
from payouts.results.intervals import WHOLE, Floats, effective_size, is_ahead, paired_difference, whole_prices

SETTLED = 2.8  # a true gap of this many standard deviations is more than noise four times in five
MAX_FACTOR = 100
Stored = tuple[pl.DataFrame, pl.DataFrame]  # the rows of `match_results` and of `job_results`


@dataclass(frozen=True)
class Difference:
    """The first entrant's figure minus the second's, with its 95% interval."""

    scoreboard: str
    difference: float
    low: float
    high: float
    basis: str
    significant: bool
    to_settle: str | None = None  # about how much more work would settle a lead that is within noise
    missing_usd: float = 0  # the work of either entrant that has no verdict
    open: bool = False  # whether that work could change who leads


def compare(
    matches: pl.DataFrame, jobs: pl.DataFrame, first: str, second: str, method: str
) -> list[Difference]:
    """Compare two entrants in the rows that `match_results` and `job_results` give."""
    labels = dict(_labels((matches, jobs)).select("entrant_id", "label").iter_rows())
    label = pl.col("entrant_id").replace(labels).alias("entrant")
    results, scores = select_matches(matches.with_columns(label)), task_scores(jobs.with_columns(label))
    for name in (first, second):
        _entrant_id((matches, jobs), name)
    if first == second:
        raise UserError("Name two different entrants.")
    both = rating_difference(results, first, second, method), dollar_difference(scores, first, second)
    found = [difference for difference in both if difference]
    if not found:
        raise UserError(f"{first} and {second} share no graded task, and no finished matches connect them.")
    return found


def across_runs(ours: Stored, theirs: Stored, first: str, second: str, label: str) -> Stored:
    """Joins the matches and the jobs of two runs. The second entrant is that of their run, under `label`.

    The rivals that both runs have are taken to be unchanged, so they connect the two ratings.
    """
    (own_matches, own_jobs), (their_matches, their_jobs) = (
        [frame.filter("current") for frame in run] for run in (ours, theirs)
    )
    first_id, second_id = (_entrant_id(run, name) for run, name in ((ours, first), (theirs, second)))
    is_second = pl.col("entrant_id") == second_id
    labelled = {
        name: pl.when(is_second).then(pl.lit(label)).otherwise(name) for name in ("entrant", "entrant_id")
    }
    shared = own_matches.join(their_matches, on="match_id", how="semi")
    if first_id == second_id:  # a match that is in both runs says nothing about how they differ
        own_matches = own_matches.join(shared.filter(is_second), on="match_id", how="anti")
    else:
        own_matches = own_matches.with_columns(**labelled)
    their_matches = their_matches.join(shared, on="match_id", how="anti").with_columns(**labelled)
    # Another version of the first entrant may be in their run, under the same name.
    namesake = (pl.col("entrant") == first) & (pl.col("entrant_id") != first_id)
    their_matches = their_matches.with_columns(
        entrant=pl.when(namesake).then("entrant_id").otherwise("entrant")
    )
    jobs = own_jobs.filter(entrant_id=first_id), their_jobs.filter(is_second).with_columns(**labelled)
    return pl.concat([own_matches, their_matches]), pl.concat(jobs)


def _labels(stored: Stored) -> pl.DataFrame:
    """Labels both scoreboards together, so that a rating and dollars under one label are of one entrant."""
    entrants = pl.concat(each.filter("current").select("entrant_id", "entrant") for each in stored)
    return entrants.unique().with_columns(label=ENTRANT_LABEL)


def _entrant_id(stored: Stored, name: str) -> str:
    entrants = _labels(stored)
    if len(namesakes := sorted(entrants.filter(entrant=name)["label"])) > 1:
        raise UserError(f"More than one entrant is called {name!r}. Name {' or '.join(namesakes)}.")
    if name not in (known := set(entrants["label"])):
        raise UserError(f"There is no entrant {name!r}. {suggest(name, known)}")
    return str(entrants.filter(label=name)["entrant_id"][0])


def rating_difference(results: pl.DataFrame, first: str, second: str, method: str) -> Difference | None:
    outcomes = tally(results)
    if not any({first, second} <= group for group in groups(outcomes)):
        return None
    mean, sigma = map(float, METHODS[method](outcomes).difference(first, second))
    count = results.drop_nulls("result").filter(cross_play=False)["match_id"].n_unique()
    basis = counted(count, "match") + (", and their cross-play" if results["cross_play"].any() else "")
    significant, more = abs(mean) > Z * sigma, _more(count, mean, sigma**2, "match")
    return Difference(
        "rating", mean, mean - Z * sigma, mean + Z * sigma, basis, significant, None if significant else more
    )


def dollar_difference(scores: pl.DataFrame, first: str, second: str) -> Difference | None:
    """Compares the tasks that both were given. Work that is missing may have turned out either way."""
    # A file for `grade` may leave out the failed attempts at a task, as it may leave out a whole task.
    attempts = pl.when("outside").then(pl.max("attempts").over("entrant", "suite")).otherwise("attempts")
    scores = scores.with_columns(attempts=attempts).with_columns(
        won=pl.col("passes") / pl.col("attempts"), missing=1 - pl.col("graded") / pl.col("attempts")
    )
    scores = scores.unique(["entrant", "task_id"], maintain_order=True)
    both = scores.filter(entrant=first).join(scores.filter(entrant=second), on="task_id")
    if not (both["graded"].sum() and both["graded_right"].sum()):
        return None
    columns = "price_usd", "won", "won_right", "missing", "missing_right"
    prices, mine, theirs, my_missing, their_missing = (both[column].to_numpy() for column in columns)
    wholes, total = whole_prices(both), prices.sum()

    def by_task(dollars: Floats) -> Floats:
        tasks = both.with_columns(dollars=dollars).group_by(*WHOLE, maintain_order=True)
        return tasks.agg(pl.sum("dollars"))["dollars"].to_numpy()

    gaps, worst, best = (by_task(prices * (mine - theirs + each)) for each in (0, -their_missing, my_missing))
    ahead, behind = is_ahead(worst), is_ahead(-best)
    # The test decides on which side of zero the interval lies, so that the two never disagree.
    low = total * paired_difference(prices, mine, theirs + their_missing, wholes)[0]
    high = total * paired_difference(prices, mine + my_missing, theirs, wholes)[1]
    low, high = (max if ahead else min)(low, 0), (min if behind else max)(high, 0)
    what = "task" if len(both) == 1 else "tasks and milestones" if both["checkpoint"].count() else "tasks"
    size = effective_size(prices, wholes)
    basis = f"{len(prices)} {what} given to both, as informative as {size:.1f} of equal price"
    missing = float(prices @ (my_missing + their_missing))
    is_open = missing > 0 and worst.sum() <= 0 <= best.sum()
    more = None if ahead or behind or missing else _more_work(both, gaps)
    return Difference(
        "dollars", float(gaps.sum()), float(low), float(high), basis, ahead or behind, more, missing, is_open
    )


def _more_work(both: pl.DataFrame, gaps: Floats) -> str | None:
    """More tasks shrink all of the noise. More attempts shrink only the part that is luck within a task."""
    gap, variance = float(gaps.sum()), float(gaps @ gaps)
    if (tasks := _more(len(gaps), gap, variance, "task")) is None:
        return None
    attempts = min(both["attempts"].to_list() + both["attempts_right"].to_list())
    if attempts < 2:
        return tasks
    luck = sum(
        pl.col(f"won{s}") * (1 - pl.col(f"won{s}")) / (pl.col(f"attempts{s}") - 1) for s in ("", "_right")
    )
    within = min(both.select((pl.col("price_usd") ** 2 * luck).sum()).item(), variance)
    room = (gap / SETTLED) ** 2 - (variance - within)
    if room <= 0 or not 1 < within / room <= MAX_FACTOR:
        return tasks
    return f"{tasks}, or {counted(ceil(attempts * (within / room - 1)), 'more attempt')} at each task"


def _more(count: int, gap: float, variance: float, noun: str) -> str | None:
    """Says how much more evidence of the same kind would settle a gap, unless that is far too much."""
    if variance * SETTLED**2 >= MAX_FACTOR * gap**2:
        return None
    more = max(ceil(count * (variance * (SETTLED / gap) ** 2 - 1)), 1)
    return counted(int(float(f"{more:.2g}")), f"more {noun}")
