import numpy as np
import pytest

from payouts.results.intervals import effective_size, least_share, paired_difference, pass_at


def interval(prices, scores):
    prices, scores = np.array(prices, float), np.array(scores, float)
    return least_share(prices, scores), 1 - least_share(prices, 1 - scores)


def test_known_values():
    assert interval([5] * 20, [1] * 7 + [0] * 13) == pytest.approx((0.1539, 0.5922), abs=5e-5)
    prices = [250, 500, 500, 1000, 4000, 250, 1000, 2000, 8000]
    assert interval(prices, [1] * 5 + [0] * 4) == pytest.approx((0.0387, 0.9308), abs=5e-5)
    assert interval([1] * 10, [0] * 10) == pytest.approx((0, 0.3085), abs=5e-5)
    assert effective_size(np.array([1, 1, 2])) == pytest.approx(16 / 6)
    assert [pass_at(k, attempts=5, passes=2) for k in (1, 2, 4)] == pytest.approx([0.4, 0.7, 1])


# A market with heavy-tailed prices. Each doubling of the price makes a task harder by `slope`, in log-odds.
PRICES = 125 * 2.0 ** np.arange(9)
SHARES = np.array([8, 32, 28, 20, 6, 3, 2, 0.7, 0.3]) / 100


def coverage(tasks, attempts, slope, skill, runs=400):
    """Of the interval for the share earned, and of that for the lead over a weaker entrant."""
    dice, hits = np.random.default_rng(1), []
    rates = [1 / (1 + np.exp(slope * np.log2(PRICES / 500) - level)) for level in (skill, skill - 1)]
    truth, weaker = (SHARES * PRICES @ rate / (SHARES @ PRICES) for rate in rates)
    for _ in range(runs):
        drawn = dice.choice(len(PRICES), tasks, p=SHARES)
        # A task's attempts mostly share one fate, and the entrants find the same tasks hard.
        luck = np.where(
            dice.random((2, tasks, attempts)) < 0.7,
            dice.random((tasks, 1)),
            dice.random((2, tasks, attempts)),
        )
        first, second = ((luck[n] < rate[drawn, None]).mean(axis=1) for n, rate in enumerate(rates))
        (low, high), (least, most) = (
            interval(PRICES[drawn], first),
            paired_difference(PRICES[drawn], first, second),
        )
        hits.append((low <= truth <= high, least <= truth - weaker <= most))
    return np.mean(hits, axis=0)


@pytest.mark.parametrize("tasks", [12, 30, 240])
@pytest.mark.parametrize("attempts", [1, 5])
@pytest.mark.parametrize(("slope", "skill"), [(0, -1), (0.4, 0), (0.4, 2)])
def test_the_intervals_cover_heavy_tailed_prices(tasks, attempts, slope, skill):
    assert min(coverage(tasks, attempts, slope, skill)) >= 0.95
