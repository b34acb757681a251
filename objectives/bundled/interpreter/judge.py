"""Joins hidden programs into a script. The starting interpreter gives the right output.

It is too slow to repeat every lap of a fast entrant, so it repeats each program in one secret lap.
"""

import random
import sys
from functools import lru_cache
from pathlib import Path

HERE = Path(__file__).parent
sys.path += [str(HERE / "repo"), str(HERE / "practice")]

from laps import END, LAPS, block, script  # noqa: E402

from pebble import run  # noqa: E402

PROGRAMS = 11

# For each block of the case, the laps in a secret order. The first of them that an answer reached is
# checked, so answers of about the same length share the work.
checks: dict[str, list[int]] = {}


def case(seed: int) -> str:
    chance, secret = random.Random(seed), random.Random(f"checks {seed}")
    chosen = [*chance.sample(sorted(HERE.glob("programs/*.pebble")), PROGRAMS), HERE / "corners.pebble"]
    checks.clear()
    for program in chosen:
        checks[block(program, chance.randrange(1, 2**30))] = secret.sample(range(LAPS), LAPS)
    return script([*checks])


@lru_cache(maxsize=256)
def expected(source: str, lap: int) -> str:
    return run(script([source], lap, lap + 1))


def score(case: str, output: str, cpu_seconds: float) -> float:
    *parts, rest = output.split(f"{END}\n")
    laps, extra = divmod(len(parts), len(checks))
    if rest or extra or not 1 <= laps <= LAPS:
        raise ValueError("the output does not end with a whole lap")
    for place, (source, order) in enumerate(checks.items()):
        lap = next(lap for lap in order if lap < laps)
        if f"{parts[lap * len(checks) + place]}{END}\n" != expected(source, lap):
            raise ValueError("the output is wrong")
    return cpu_seconds / laps
