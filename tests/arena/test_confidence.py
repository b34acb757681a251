import pytest

from arena.confidence import least_chance


@pytest.mark.parametrize("passes", [1, 10, 164])
def test_with_no_failure_the_least_chance_is_that_at_which_all_pass_one_time_in_forty(passes):
    assert least_chance(passes, 0) ** passes == pytest.approx(1 / 40)


def test_with_no_pass_the_least_chance_is_none():
    assert least_chance(0, 7) == 0
    assert least_chance(1e-17, 7) == pytest.approx(0)  # a rounding error
