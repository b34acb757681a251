"""Decides when a round has had enough games.

Each pair of games shares an opening with the seats swapped, and gives x = (wins − losses)/2. Between equal
bots the sum S of these is a martingale whose variance is measured by V = Σx². Robbins's normal-mixture
boundary √((V + m)·ln((V + m)/(m·α²))) is crossed by such a sum with chance at most α however often it is
looked at, so the round may be checked after every pair. With more sides, a seed gives a game from each
seating, every two sides have such a sum, and α is shared out among them. Neighbouring places of k are only
1/(k − 1) apart, so m shrinks by the square of that.

A lead in timed games counts only if it is significant, or would survive the loss of every close timing.
"""

import math
from dataclasses import dataclass

ALPHA = 0.05
MIXTURE = 10  # m: makes the boundary tightest for rounds of about a hundred decided pairs
ROUNDING = 1e-9  # fractions of a point that cancel out must not leave a lead


@dataclass(frozen=True)
class Lead:
    total: float = 0
    variance: float = 0
    sure: float = 0  # the part of the total that timing noise could not have changed
    close: int = 0  # how many results timing noise could have changed
    sides: int = 2

    def after(self, pair: float, close: bool = False) -> "Lead":
        sure = self.sure if close else self.sure + pair
        return Lead(self.total + pair, self.variance + pair**2, sure, self.close + close, self.sides)

    @property
    def significant(self) -> bool:
        alpha, mixture = ALPHA / math.comb(self.sides, 2), MIXTURE / (self.sides - 1) ** 2
        spread = self.variance + mixture
        return abs(self.total) >= math.sqrt(spread * math.log(spread / (mixture * alpha**2)))

    def decided(self, pairs_left: int) -> bool:
        return self.significant or abs(self.sure) > self.close + pairs_left + ROUNDING
