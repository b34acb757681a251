"""Puts scores on an absolute scale, as RE-Bench does, and places them among humans, as MLE-bench does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

Scores = list[float | None]  # one for each case, or None where the answer failed


class CaseScores(TypedDict):
    """Holds a round's scores. The starter and the reference have run only the first of its cases."""

    sides: list[Scores]
    starter: Scores
    reference: Scores


@dataclass(frozen=True)
class Scale:
    higher_is_better: bool
    is_log: bool = False  # whether equal ratios are equal steps, as suits a time
    humans: Sequence[float] = ()

    def _merit(self, score: float | None) -> float | None:
        if score is None or (self.is_log and score <= 0):
            return None
        return (math.log(score) if self.is_log else score) * (1 if self.higher_is_better else -1)

    def normalise(self, own: Scores, starter: Scores, reference: Scores) -> float | None:
        """Returns the gain over the starter, as a share of the reference's gain on the same cases.

        A case that failed gains nothing, and the result is at least 0. There is none if the reference
        gains nothing.
        """
        gain = possible = 0.0
        for case in zip(own, starter, reference, strict=False):
            mine, start, best = map(self._merit, case)
            if start is not None and best is not None:
                gain += 0 if mine is None else mine - start
                possible += best - start
        return max(0.0, gain / possible) if possible > 0 else None

    def place(self, score: float) -> int:
        """Returns the place among the humans, from 1. A score that equals a human's shares that place."""
        return 1 + sum(human > score if self.higher_is_better else human < score for human in self.humans)


def medal(place: int, teams: int) -> str | None:
    """Follows Kaggle's rule, in which the medals' shares shrink as the number of teams grows."""
    if teams < 250:
        last = (teams // 10 if teams < 100 else 10), teams // 5, teams * 2 // 5
    else:
        last = 10 + teams // 500, max(50, teams // 20), max(100, teams // 10)
    return next(
        (name for name, n in zip(("gold", "silver", "bronze"), last, strict=True) if place <= max(n, 1)), None
    )
