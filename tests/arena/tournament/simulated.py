"""Tournaments among entrants of known skill."""

from collections import Counter
from itertools import combinations

import numpy as np

from arena.stats.find_best import leader, next_pairs
from arena.stats.ratings import PairResult, fit_trueskill

NAMES = list("abcdefgh")


def field(chance, spread):
    """Elo ratings with this standard deviation."""
    return dict(zip(NAMES, chance.normal(0, spread, len(NAMES)), strict=True))


def play(chance, elo, pairs):
    wins = ((a, b, chance.random() < 1 / (1 + 10 ** ((elo[b] - elo[a]) / 400))) for a, b in pairs)
    return Counter(PairResult(a, b) if won else PairResult(b, a) for a, b, won in wins)


def round_robin(chance, elo, matches=10):
    """Whether it names the best."""
    fit = fit_trueskill(play(chance, elo, list(combinations(NAMES, 2)) * matches))
    return fit.names[np.argmax(fit.mu)] == max(elo, key=elo.get)


def find_best(chance, elo, most, confidence=0.95):
    """Whether it names the best, with what confidence, and after how many matches."""
    tally, name, stated = Counter(), None, 0
    while tally.total() < most and stated < confidence:
        tally += play(chance, elo, next_pairs(NAMES, tally)[: most - tally.total()])
        name, stated = leader(tally)
    return name == max(elo, key=elo.get), stated, tally.total()
