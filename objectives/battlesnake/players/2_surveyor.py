"""Searches outward from each move: it wants room for its whole body first, then safety, then food."""

import random
from typing import Any

from rules import SIZE, Cell, neighbours, on_board

NEAR = {(x, y): [*filter(on_board, neighbours((x, y)).values())] for x in range(SIZE) for y in range(SIZE)}


def survey(start: Cell, busy_for: dict[Cell, int], food: set[Cell], enough: int) -> tuple[int, int]:
    """The cells in reach, counted up to `enough`, and the steps to the nearest food."""
    seen, frontier, steps, to_food = {start}, {start}, 1, 99
    while frontier and (len(seen) < enough or to_food == 99):
        to_food = min(to_food, steps) if frontier & food else to_food
        steps += 1
        frontier = {near for cell in frontier for near in NEAR[cell] if busy_for.get(near, 0) <= steps} - seen
        seen |= frontier
    return min(len(seen), enough), to_food


def move(game_state: dict[str, Any]) -> dict[str, str]:
    you, board = game_state["you"], game_state["board"]
    busy_for, danger = {}, set()
    for snake in board["snakes"]:
        body = [(part["x"], part["y"]) for part in snake["body"]]
        busy_for.update({cell: turns for turns, cell in enumerate(reversed(body), start=1)})
        if snake["id"] != you["id"] and len(body) >= you["length"]:
            danger.update(NEAR[body[0]])
    food = {(item["x"], item["y"]) for item in board["food"]}

    ranks = {}
    for direction, cell in neighbours((you["head"]["x"], you["head"]["y"])).items():
        if on_board(cell) and busy_for.get(cell, 0) <= 1:
            room, to_food = survey(cell, busy_for, food, 2 * you["length"])
            ranks[direction] = (room > you["length"], cell not in danger, room, -to_food, random.random())
    return {"move": max(ranks, key=ranks.__getitem__, default="up")}
