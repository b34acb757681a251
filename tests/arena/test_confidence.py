from itertools import product

import pytest
from scipy.special import betaincinv

from arena.confidence import least_chance

COUNTS = (0.01, 0.2, 0.5, 1, 1.7, 3, 12.25, 100, 2294.5, 100_000)


def test_the_least_chance_is_scipys():
    for passes, failures in product(COUNTS, (0, *COUNTS)):
        expected = betaincinv(passes, failures + 1, 0.025)
        assert least_chance(passes, failures) == pytest.approx(expected, rel=1e-9, abs=1e-15)
    assert least_chance(0, 7) == least_chance(1e-17, 7) == 0  # the second is a rounding error
