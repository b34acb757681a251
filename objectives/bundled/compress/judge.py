"""Writes a new log for each case. The reference holds the model of the logs, which entrants never see."""

import random
import sys
from bisect import bisect
from pathlib import Path

sys.path.append(str(Path(__file__).with_name("reference")))

from practice.judge import score
from shop import Shop

__all__ = ["case", "score"]


class Writer:
    def __init__(self, seed: int) -> None:
        self.chance, self.parts = random.Random(seed), []

    def choose(self, totals, find):
        return bisect(totals, self.chance.randrange(totals[-1]))

    def write(self, text):
        self.parts.append(text)


def case(seed: int) -> str:
    Shop(writer := Writer(seed)).write_log()
    return "".join(writer.parts)
