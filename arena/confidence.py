"""The ends of 95% intervals. scipy has them too, but importing it would slow every command about dollars."""

from math import exp, lgamma, log, log1p, sqrt

Z = 1.959964  # of a normal distribution, on either side
TAIL = 0.025


def least_chance(passes: float, failures: float) -> float:
    """The lower end of Clopper and Pearson's interval. The counts need not be whole.

    It is the x at which I(x), the distribution function of Beta(passes, failures + 1), is `TAIL`. As log I is
    concave in log x, Newton's method on those steps once below the root and then climbs to it.
    """
    if passes <= 0:
        return 0.0
    a, b = passes, failures + 1
    log_scale, log_x = lgamma(a + b) - lgamma(a + 1) - lgamma(b), log(a / (a + b))
    for _ in range(50):
        x = exp(log_x)
        fraction = _continued_fraction(a, b, x)
        log_share = log_scale + a * log_x + b * log1p(-x) - log(fraction)
        step = (log_share - log(TAIL)) * (1 - x) / (a * fraction)
        log_x -= step
        if abs(step) < 1e-9 * -log_x:
            break
    return exp(log_x)


def _continued_fraction(a: float, b: float, x: float) -> float:
    """I(x) is xᵃ(1 − x)ᵇ/(a·B(a, b)) divided by this. Up to the mean, about √(a + b) terms are enough."""
    rest = 1.0
    for m in reversed(range(10 + int(sqrt(a + b)))):
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        rest = 1 + odd / (1 + even / rest)
    return rest
