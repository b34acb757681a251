"""Heads for the nearest food, and keeps out of dead ends and of longer snakes' reach."""

import random
from typing import Any

from rules import Cell, neighbours, on_board


def move(game_state: dict[str, Any]) -> dict[str, str]:
    me, snakes = game_state["you"], game_state["board"]["snakes"]
    blocked = {(part["x"], part["y"]) for snake in snakes for part in snake["body"][:-1]}
    threats = [
        snake["head"] for snake in snakes if snake["id"] != me["id"] and snake["length"] >= me["length"]
    ]

    def rank(option: tuple[str, Cell]) -> tuple[bool, bool, bool, float]:
        x, y = here = option[1]
        way_out = any(on_board(near) and near not in blocked for near in neighbours(here).values())
        contested = any(abs(x - head["x"]) + abs(y - head["y"]) == 1 for head in threats)
        meals = [abs(x - food["x"]) + abs(y - food["y"]) for food in game_state["board"]["food"]]
        return (
            on_board(here) and here not in blocked,
            way_out,
            not contested,
            random.random() - min(meals or [0]),
        )

    return {"move": max(neighbours((me["head"]["x"], me["head"]["y"])).items(), key=rank)[0]}
