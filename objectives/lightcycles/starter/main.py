"""A first LightCycles bot: it avoids crashing at once, and has a slight taste for clear runs."""

import random
from typing import Any

from rules import STEPS, is_free

WEIGHTS = {"run": 0.02, "straight": 0.1}


def get_move(obs: dict[str, Any]) -> str:
    me = obs["players"][obs["you"]]

    def run(move: str) -> int:
        (dx, dy), length = STEPS[move], 0
        while length < 5 and is_free(obs["grid"], me["x"] + dx * (length + 1), me["y"] + dy * (length + 1)):
            length += 1
        return length

    def value(move: str) -> float:
        return WEIGHTS["run"] * run(move) + WEIGHTS["straight"] * (move == me["dir"]) + random.random()

    return max(filter(run, STEPS), key=value, default=me["dir"])
