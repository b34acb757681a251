import pytest

from arena.stats.intervals import binomial_lower_bound


@pytest.mark.parametrize("passes", [1, 10, 164])
def test_with_no_failure_the_least_chance_is_that_at_which_all_pass_one_time_in_forty(passes):
    assert binomial_lower_bound(passes, 0) ** passes == pytest.approx(1 / 40)


def test_with_no_pass_the_least_chance_is_none():
    assert binomial_lower_bound(0, 7) == 0
    assert binomial_lower_bound(1e-17, 7) == pytest.approx(0)  # a rounding error
