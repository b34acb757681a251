"""Computes the bounds of 95% intervals."""

from scipy.special import betaincinv

Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations of its mean
TAIL = 0.025


def binomial_lower_bound(passes: float, failures: float) -> float:
    """Returns the lower bound of the Clopper–Pearson interval. The counts need not be whole numbers."""
    return float(betaincinv(passes, failures + 1, TAIL)) if passes > 0 else 0.0
