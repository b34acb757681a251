"""The ends of 95% intervals."""

from scipy.special import betaincinv

Z = 1.959964  # of a normal distribution, on either side
TAIL = 0.025


def binomial_lower_bound(passes: float, failures: float) -> float:
    """The lower end of Clopper and Pearson's interval. The counts need not be whole."""
    return float(betaincinv(passes, failures + 1, TAIL)) if passes > 0 else 0.0
