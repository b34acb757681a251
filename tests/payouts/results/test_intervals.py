import numpy as np
import pytest
from scipy.special import expit

from payouts.results.intervals import (
    effective_size,
    is_ahead,
    least_share,
    paired_difference,
    pass_at,
    rerun_margin,
)
from payouts.tasks.suite import find_suite


def interval(prices, scores):
    prices, scores = np.array(prices, float), np.array(scores, float)
    return least_share(prices, scores), 1 - least_share(prices, 1 - scores)


def test_known_values():
    assert interval([5] * 20, [1] * 7 + [0] * 13) == pytest.approx((0.1539, 0.5922), abs=5e-5)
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
    assert min(coverage(tasks, attempts, slope, skill)) >= 0.935  # 400 runs have an error of one point


STARTER = np.array([task.settings.price_usd for task in find_suite("starter").tasks])


def suites(tasks, attempts, lead, runs=400):
    """Yields the prices and two entrants' scores. The tasks' difficulty has a spread of 2 in log-odds."""
    dice, grid = np.random.default_rng(2), np.linspace(0, 3, 301)
    gaps = expit(dice.normal(0, 2, (20_000, 1)) + grid).mean(axis=0) * 2 - 1
    for _ in range(runs):
        prices = dice.choice(PRICES, tasks, p=SHARES) if tasks > 100 else dice.choice(STARTER, tasks)
        ease, half = dice.normal(0, 2, tasks), np.interp(lead, gaps, grid) if lead else 0
        chances = expit(ease + half), expit(ease - half)
        yield prices, *(dice.binomial(attempts, chance) / attempts for chance in chances), chances[0]


@pytest.mark.parametrize(("tasks", "attempts", "widest"), [(21, 1, 0.6), (21, 20, 0.48), (265, 5, 0.27)])
def test_the_interval_narrows_with_attempts_and_still_covers(tasks, attempts, widest):
    ends = np.array([interval(prices, scores) for prices, scores, *_ in suites(tasks, attempts, 0)])
    assert np.diff(ends).mean() < widest and np.mean((ends[:, 0] <= 0.5) & (ends[:, 1] >= 0.5)) >= 0.95


@pytest.mark.parametrize(("tasks", "attempts"), [(21, 2), (21, 20), (265, 5)])
def test_the_range_on_a_rerun_covers(tasks, attempts):
    covered = [
        abs(prices @ (scores - chances)) <= rerun_margin(prices, prices, scores, np.full(tasks, attempts))
        for prices, scores, _, chances in suites(tasks, attempts, 0)
    ]
    assert 0.935 <= np.mean(covered) <= 0.995


def detected(tasks, attempts, lead, runs):
    """How often the first entrant is called better, or if they are equal, how often either is."""
    gaps = (prices * (first - second) for prices, first, second, _ in suites(tasks, attempts, lead, runs))
    return np.mean([is_ahead(each) or (not lead and is_ahead(-each)) for each in gaps])


@pytest.mark.slow
@pytest.mark.parametrize(("tasks", "attempts", "power"), [(20, 1, 0.2), (20, 5, 0.73)])
def test_a_real_gap_is_found_and_false_alarms_are_rare(tasks, attempts, power):
    assert detected(tasks, attempts, 0.2, 400) >= power and detected(tasks, attempts, 0, 2000) <= 0.06


def test_a_steady_lead_is_more_than_noise_and_a_few_tasks_are_not():
    assert is_ahead(np.full(30, 0.2)) and is_ahead(np.ones(5000) - 2 * (np.arange(5000) < 2400))
    assert not is_ahead(np.ones(4)) and not is_ahead(np.ones(5000) - 2 * (np.arange(5000) < 2450))
