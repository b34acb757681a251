"""Joins hidden programs into a script. The starting interpreter gives the right output."""

import random
import sys
from functools import lru_cache
from pathlib import Path

HERE = Path(__file__).parent
sys.path.append(str(HERE / "repo"))

from pebble import run  # noqa: E402

PROGRAMS = 8


def case(seed: int) -> str:
    chance = random.Random(seed)
    chosen = [*chance.sample(sorted(HERE.glob("programs/*.pebble")), PROGRAMS), HERE / "corners.pebble"]
    library = (HERE / "practice/library.pebble").read_text()
    blocks = (f"for (lap in 0..2) {{\n{path.read_text()}}}\n" for path in chosen)
    return f"let seed = {chance.randrange(1, 2**31 - 1)};\n{library}{''.join(blocks)}"


expected = lru_cache(maxsize=1)(run)


def score(case: str, output: str, cpu_seconds: float) -> float:
    if output != expected(case):
        raise ValueError("the output is wrong")
    return cpu_seconds
