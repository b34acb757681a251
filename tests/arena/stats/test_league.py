from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.stats.league import cross_pairs, rotation
from arena.stats.race import WAVE, Race
from arena.stats.ratings import fit_elo, fit_trueskill
from arena.stats.run_tally import RunTally
from arena.stats.stopping import rounds_to_play
from tests.arena.tournament.simulated import World, precision


@given(st.integers(2, 9), st.integers(1, 30))
def test_everyone_gets_its_runs_against_rivals_in_rotation(entrants, runs):
    pairings = [*rotation(dict.fromkeys("abcdefghi"[:entrants], runs), [])]
    assert set(Counter(name for p in pairings for name in p[: 1 + p.live]).values()) == {runs}
    met = Counter(frozenset(p[:2]) for p in pairings).values()
    assert max(met) - min(met) <= 3 and sum(not p.live for p in pairings) <= 1


def test_a_newcomer_replays_everyone_and_changes_no_cross_play():
    pairings = [*rotation({"a": 0, "b": 0, "c": 0, "new": 6}, [])]
    assert Counter(p[1:] for p in pairings) == {(name, False): 2 for name in "abc"}
    runs = [(name, number) for number in range(9) for name in "abc"]
    assert [*cross_pairs(runs, 4)][: len(before := [*cross_pairs(runs[:15], 4)])] == before


@pytest.mark.slow
@pytest.mark.parametrize(("runs", "share", "cycles"), [(8, 1, 0), (3, 1, 0), (8, 0.5, 0.4)])
def test_the_intervals_cover(runs, share, cycles):
    assert 0.93 <= precision("league", runs, 60, share, cycles)[1] <= 0.995


def test_both_methods_see_the_same_noise():
    tally = World(1, 1).league(8)
    trueskill, elo = (fit(tally) for fit in (fit_trueskill, fit_elo))
    assert np.divide(*elo.difference("a", "b")) == pytest.approx(
        np.divide(*trueskill.difference("a", "b")), rel=0.15, abs=0.05
    )


def test_one_run_that_beats_many_proves_little():
    fit = fit_trueskill(RunTally((("a", 0), ("b", number), False) for number in range(1)))
    many = fit_trueskill(RunTally((("a", 0), ("b", number), False) for number in range(50)))
    assert np.divide(*fit.difference("a", "b")) <= np.divide(*many.difference("a", "b")) < 1.96


def test_a_match_is_decided_only_when_a_tie_is_out_of_reach():
    won, lost, drawn = [0, 1], [1, 0], [0, 0]
    assert [rounds_to_play([won] * 15, rounds) for rounds in (1, 2, 14, 15)] == [1, 2, 8, 8]
    assert rounds_to_play([won, drawn, lost, won, won], 5) == 5 and rounds_to_play([], 5) == 5


@pytest.mark.slow
def test_a_race_seldom_drops_an_equal_entrant_however_often_it_is_checked():
    rng, early = np.random.default_rng(0), 0
    for _ in range(200):
        prices = rng.choice([100, 500, 4000], 1000, p=[0.6, 0.35, 0.05])
        race = Race(["a", "b"], prices.tolist(), 0.95)
        for number, price in enumerate(prices[:600], start=1):
            race.add(dict(zip("ab", price * rng.integers(0, 2, 2), strict=True)))
            number % WAVE or race.check()
        early += not race.running
    assert early <= 0.1 * 200  # either of the two may be dropped
