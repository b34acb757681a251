"""Takes the longest clear run."""

from typing import Any

from rules import STEPS, is_free


def get_move(obs: dict[str, Any]) -> str:
    me = obs["players"][obs["you"]]

    def run(move: str) -> int:
        (dx, dy), length = STEPS[move], 1
        while is_free(obs["grid"], me["x"] + dx * length, me["y"] + dy * length):
            length += 1
        return length

    return max(STEPS, key=run)
