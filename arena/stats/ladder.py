"""Rates a codebase from its games against opponents whose Elo is known."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from arena.stats.ratings import ELO_PRIOR_VARIANCE, ELO_SCALE


def rate_against(ratings: Sequence[float], wins: Sequence[int], losses: Sequence[int]) -> tuple[float, float]:
    """Returns the Bradley–Terry rating and its variance. Draws say nothing, as in CodeClash's ratings.

    A codebase may suit some opponents better than their ratings say. So the variance is the larger of the
    model's own, and the sandwich estimate that takes each opponent as one observation.
    """
    rivals, won = np.array(ratings) / ELO_SCALE, np.array(wins)
    decided, skill = won + np.array(losses), rivals.mean()
    for _ in range(200):
        chances = expit(skill - rivals)
        surprise = won - decided * chances
        information = (decided * chances * (1 - chances)).sum() + 1 / ELO_PRIOR_VARIANCE
        step = (surprise.sum() - (skill - rivals.mean()) / ELO_PRIOR_VARIANCE) / information
        if abs(step) < 1e-9:
            break
        skill += np.clip(step, -0.5, 0.5)
    variance = max(1 / information, (surprise**2).sum() / information**2)
    return float(skill * ELO_SCALE), float(variance * ELO_SCALE**2)
