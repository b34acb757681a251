"""Computes the bounds of 95% intervals."""

from collections.abc import Sequence
from statistics import fmean, stdev

from scipy.special import betaincinv, stdtrit

Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations of its mean
TAIL = 0.025


def binomial_lower_bound(passes: float, failures: float) -> float:
    """Returns the lower bound of the Clopper–Pearson interval. The counts need not be whole numbers."""
    return float(betaincinv(passes, failures + 1, TAIL)) if passes > 0 else 0.0


def binomial_interval(share: float, size: float) -> tuple[float, float]:
    """Returns the Clopper–Pearson interval of a share that was seen in `size` independent trials."""
    passes, failures = size * share, size * (1 - share)
    return binomial_lower_bound(passes, failures), 1 - binomial_lower_bound(failures, passes)


def mean_interval(values: Sequence[float]) -> tuple[float | None, float | None, float | None]:
    """Returns the mean and its Student's t interval, as far as there are enough values for them."""
    if len(values) < 2:
        return (values[0] if values else None), None, None
    mean, margin = fmean(values), stdtrit(len(values) - 1, 1 - TAIL) * stdev(values) / len(values) ** 0.5
    return mean, float(mean - margin), float(mean + margin)
