from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.tournament.objective import Game
from arena.tournament.round import MIN_AHEAD, MIN_BATCH, RoundRunner


@dataclass
class Coin:
    """An objective that the first side wins with this chance."""

    chance: float
    played: list = field(default_factory=list)
    id, players = "coin", range(2, 3)

    def seatings(self, players):
        return players

    def max_games(self, wanted):
        return wanted

    def check(self, sandbox, codebase):
        return None

    def play(self, sandbox, codebases, seeds):
        self.played += seeds
        tosses = ([int(Random(seed + n).random() > self.chance) for n in range(2)] for seed in seeds)
        return [
            [Game([0, 1], winner, 1, "", [None] * 2, [False] * 2, None) for winner in two] for two in tosses
        ]


def play(coin, cores, seed, games=1000, **options):
    with ThreadPoolExecutor(cores) as pool:
        return RoundRunner(None, pool, cores).play_round(coin, [{}, {}], seed, games, **options)


@pytest.mark.slow
@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.sampled_from([0.5, 0.7, 1]), st.integers(2, 16), st.integers(0, 99), st.integers(2, 300))
def test_a_round_is_the_start_of_all_its_games_on_any_number_of_cores(chance, cores, seed, games):
    result = play(Coin(chance), cores, seed, games)
    assert result == play(Coin(chance), 1, seed, games)
    whole = play(Coin(chance), cores, seed, games, stop_early=False).games
    assert (len(whole), whole[: len(result.games)]) == (games // 2 * 2, result.games)


def test_little_is_played_past_the_decision():
    for seed in range(20):
        pairs = len(play(coin := Coin(0.7), 2, seed).games) // 2
        assert len(coin.played) - pairs < max(MIN_AHEAD, pairs // 2) + max(MIN_BATCH, pairs // 10)


def test_identical_games_are_not_evidence():
    class Openings(Coin):
        def play(self, sandbox, codebases, seeds):
            moves = ({"moves": [seed % self.chance]} for seed in seeds)
            return [[Game([0, 1], 0, 1, "", [None] * 2, [False] * 2, record)] * 2 for record in moves]

    rounds = [play(Openings(count), 2, 1) for count in (1, 5, 10**6)]
    assert [(each.winner, each.significant) for each in rounds] == [(0, False), (0, False), (0, True)]
    assert len(rounds[0].games) < 50 and not play(Coin(1), 2, 1).significant
