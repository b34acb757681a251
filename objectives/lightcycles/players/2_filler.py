"""Keeps to where there is room, out of rivals' reach, and hugs walls so as to waste none."""

from typing import Any

from rules import STEPS, Grid, is_free

ENOUGH = 80  # cells


def around(grid: Grid, x: int, y: int) -> list[tuple[int, int]]:
    return [(x + dx, y + dy) for dx, dy in STEPS.values() if is_free(grid, x + dx, y + dy)]


def room(grid: Grid, start: tuple[int, int]) -> int:
    seen, pending = {start}, [start]
    while pending and len(seen) < ENOUGH:
        fresh = [cell for cell in around(grid, *pending.pop()) if cell not in seen]
        seen.update(fresh)
        pending += fresh
    return min(len(seen), ENOUGH)


def get_move(obs: dict[str, Any]) -> str:
    grid, me = obs["grid"], obs["players"][obs["you"]]
    rivals = [player for player in obs["players"] if player["alive"] and player is not me]
    contested = {cell for rival in rivals for cell in around(grid, rival["x"], rival["y"])}
    ranks = {}
    for move, (dx, dy) in STEPS.items():
        if is_free(grid, *(cell := (me["x"] + dx, me["y"] + dy))):
            ranks[move] = (cell not in contested, room(grid, cell), -len(around(grid, *cell)))
    return max(ranks, key=ranks.__getitem__, default=me["dir"])
