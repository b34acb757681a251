import math
import random
from statistics import mean

import pytest

from arena.stats.stopping import Lead


def simulate(win_rate, rounds):
    chance = random.Random(1)
    for _ in range(rounds):
        lead, pairs = Lead(), 0
        while pairs < 500 and not lead.decided(500 - pairs):
            lead, pairs = (
                lead.after((chance.random() < win_rate) + (chance.random() < win_rate) - 1),
                pairs + 1,
            )
        yield lead, 2 * pairs


def test_equal_bots_are_rarely_called_different():
    assert mean(lead.significant for lead, _ in simulate(0.5, 1000)) < 0.05


@pytest.mark.parametrize(("win_rate", "games"), [(0.5, 965), (0.55, 655), (0.6, 235), (0.7, 77), (0.9, 33)])
def test_a_clearer_lead_takes_fewer_games(win_rate, games):
    assert mean(played for _, played in simulate(win_rate, 500)) == pytest.approx(games, rel=0.07)


def test_stopping_does_not_crown_the_weaker_bot():
    assert all(lead.total > 0 for lead, _ in simulate(0.6, 500))


def test_a_lead_that_cannot_be_caught_decides_without_being_significant():
    lead = Lead().after(1).after(1)
    assert (lead.decided(1), lead.decided(2), lead.significant) == (True, False, False)


@pytest.mark.parametrize("sides", [3, 8])
def test_equal_sides_are_rarely_called_different_in_a_larger_game(sides):
    chance, alarms = random.Random(1), 0
    for _ in range(400):
        lead = Lead(sides=sides)
        for _ in range(100):
            one, other = chance.sample(range(sides), 2)
            if (lead := lead.after((one - other) / (sides - 1))).significant:
                alarms += 1
                break
    assert alarms / 400 <= 0.05 / math.comb(sides, 2)
