"""Tournaments among entrants of known skill."""

from collections import Counter
from itertools import combinations

import numpy as np

from arena.stats.find_best import leader, next_pairs
from arena.stats.ratings import PairResult, fit_trueskill

NAMES = list("abcdefgh")


def field(rng, spread):
    """Draws Elo ratings with this standard deviation."""
    return dict(zip(NAMES, rng.normal(0, spread, len(NAMES)), strict=True))


def play(rng, elo, pairs):
    wins = ((a, b, rng.random() < 1 / (1 + 10 ** ((elo[b] - elo[a]) / 400))) for a, b in pairs)
    return Counter(PairResult(a, b) if won else PairResult(b, a) for a, b, won in wins)


def round_robin(rng, elo, matches=10):
    """Says whether a round robin finds the best entrant."""
    fit = fit_trueskill(play(rng, elo, list(combinations(NAMES, 2)) * matches))
    return fit.names[np.argmax(fit.mu)] == max(elo, key=elo.get)


def find_best(rng, elo, most, confidence=0.95):
    """Returns whether `find_best` finds the best entrant, its confidence, and the matches it played."""
    tally, name, stated = Counter(), None, 0
    while tally.total() < most and stated < confidence:
        tally += play(rng, elo, next_pairs(NAMES, tally)[: most - tally.total()])
        name, stated = leader(tally)
    return name == max(elo, key=elo.get), stated, tally.total()
