"""When a round has been played far enough.

Each pair of games shares an opening with the seats swapped, and gives x = (wins − losses)/2. Between equal
bots the sum S of these is a martingale whose variance is measured by V = Σx². Robbins's normal-mixture
boundary √((V + m)·ln((V + m)/(m·α²))) is crossed by such a sum with chance at most α however often it is
looked at, so the round may be checked after every pair.
"""

import math
from dataclasses import dataclass

ALPHA = 0.05
MIXTURE = 10  # m: makes the boundary tightest for rounds of about a hundred decided pairs


@dataclass(frozen=True)
class Lead:
    total: float = 0
    variance: float = 0

    def after(self, pair: float) -> "Lead":
        return Lead(self.total + pair, self.variance + pair**2)

    @property
    def significant(self) -> bool:
        spread = self.variance + MIXTURE
        return abs(self.total) >= math.sqrt(spread * math.log(spread / (MIXTURE * ALPHA**2)))

    def decided(self, pairs_left: int) -> bool:
        return self.significant or abs(self.total) > pairs_left
