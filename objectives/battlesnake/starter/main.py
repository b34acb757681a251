"""A first Battlesnake: it avoids walls and bodies, and wanders towards food and open cells."""

import random
from typing import Any

from rules import Cell, neighbours, on_board

WEIGHTS = {"food": 0.05, "room": 0.1}


def cell(point: dict[str, int]) -> Cell:
    return point["x"], point["y"]


def move(game_state: dict[str, Any]) -> dict[str, str]:
    board = game_state["board"]
    bodies = {cell(point) for snake in board["snakes"] for point in snake["body"]}

    def is_free(target: Cell) -> bool:
        return on_board(target) and target not in bodies

    def value(target: Cell) -> float:
        to_food = min((abs(target[0] - f["x"]) + abs(target[1] - f["y"]) for f in board["food"]), default=0)
        room = sum(map(is_free, neighbours(target).values()))
        return WEIGHTS["room"] * room - WEIGHTS["food"] * to_food + random.random()

    options = neighbours(cell(game_state["you"]["head"]))
    safe = {direction: value(target) for direction, target in options.items() if is_free(target)}
    return {"move": max(safe, key=safe.__getitem__, default="up")}
