"""Intervals for dollars. They say what to expect on other tasks like these. Mathematics only: no I/O.

Prices are heavy-tailed, so a few tasks carry most of the dollars, and a bootstrap's intervals are too narrow.
A task's score is the share of its attempts that passed.

The milestones of one task tend to pass or fail together, so they count as one task. For each price, `wholes`
gives the price of the whole task. Where a formula squares a price, it uses the price times its whole instead.
"""

from math import comb, sqrt

import numpy as np
import polars as pl
from numpy.typing import NDArray

from arena.stats.intervals import Z, binomial_lower_bound

Floats = NDArray[np.float64]


def whole_prices(tasks: pl.DataFrame) -> Floats:
    """Return the `wholes` of some rows of `task_scores`. No task may appear twice in them."""
    whole = pl.col("price_usd").sum().over("suite", pl.coalesce("checkpoint", "task_id"))
    return tasks.select(whole).to_series().to_numpy()


def effective_size(prices: Floats, wholes: Floats | None = None) -> float:
    """Return Kish's n: how many tasks of one price would carry as much information."""
    return float(prices.sum() ** 2 / (prices @ (prices if wholes is None else wholes)))


def least_share(prices: Floats, scores: Floats, wholes: Floats | None = None) -> float:
    """Return the lower end of a 95% interval for the share earned.

    The upper end is 1 minus the lower end for the share that is not earned.
    This is Clopper–Pearson with the solved and the failed dollars each replaced by as many equal tasks as
    Kish's n gives. Its one added failure takes the highest price. With equal prices the two are the same.
    """
    wholes = prices if wholes is None else wholes
    solved, solved_squares = prices @ scores, (prices * wholes) @ scores
    if solved <= 0:
        return 0.0
    failed = prices @ (1 - scores) + wholes.max()
    failed_squares = (prices * wholes) @ (1 - scores) + wholes.max() ** 2
    share = binomial_lower_bound(float(solved**2 / solved_squares), float(failed**2 / failed_squares - 1))
    weighted = share * solved_squares / solved
    return float(weighted / (weighted + (1 - share) * failed_squares / failed))


def dollar_interval(prices: Floats, wholes: Floats, won: Floats, lost: Floats) -> tuple[float, float]:
    """Round to the cent. A share that is neither won nor lost may go either way, so it widens both ends."""
    total = float(prices.sum())
    low, high = least_share(prices, won, wholes), 1 - least_share(prices, lost, wholes)
    return round(total * low, 2), round(total * high, 2)


def paired_difference(
    prices: Floats, first: Floats, second: Floats, wholes: Floats | None = None
) -> tuple[float, float]:
    """Return Bonett and Price's 95% interval for the first share minus the second, using Kish's n."""
    n, weights = effective_size(prices, wholes), prices / prices.sum()
    only_first = (n * weights @ (first * (1 - second)) + 1) / (n + 2)
    only_second = (n * weights @ (second * (1 - first)) + 1) / (n + 2)
    centre = float(only_first - only_second)
    spread = Z * sqrt((only_first + only_second - centre**2) / (n + 2))
    return max(centre - spread, -1), min(centre + spread, 1)


def pass_at(k: int, attempts: int, passes: int) -> float:
    """Return the chance that k of the attempts, drawn without replacement, include one that passed."""
    return 1 - comb(attempts - passes, k) / comb(attempts, k)
