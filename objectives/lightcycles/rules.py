"""The rules of LightCycles."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

WIDTH, HEIGHT = 48, 36
MAX_TICKS = 2000
EMPTY, ROCK = -1, -2
STEPS = {"N": (0, -1), "S": (0, 1), "E": (1, 0), "W": (-1, 0)}
REVERSE = {"N": "S", "S": "N", "E": "W", "W": "E"}

Grid = list[list[int]]  # grid[y][x]


@dataclass
class Cycle:
    id: int
    x: int
    y: int
    dir: str
    crash: str | None = None


def is_free(grid: Grid, x: int, y: int) -> bool:
    return 0 <= x < WIDTH and 0 <= y < HEIGHT and grid[y][x] == EMPTY


def advance(grid: Grid, cycles: Sequence[Cycle], moves: Sequence[str]) -> None:
    """Plays one tick in place, with a move for each of these living cycles."""
    for cycle, move in zip(cycles, moves, strict=True):
        cycle.dir = cycle.dir if move == REVERSE[cycle.dir] else move
    targets = [(cycle.x + STEPS[cycle.dir][0], cycle.y + STEPS[cycle.dir][1]) for cycle in cycles]
    wanted = Counter(targets)
    for cycle, (x, y) in zip(cycles, targets, strict=True):
        if not (0 <= x < WIDTH and 0 <= y < HEIGHT):
            cycle.crash = "hit the wall"
        elif grid[y][x] != EMPTY:
            cycle.crash = {ROCK: "hit a rock", cycle.id: "hit its own trail"}.get(grid[y][x], "hit a trail")
        elif wanted[x, y] > 1:
            cycle.crash = "collided"
        else:
            cycle.x, cycle.y, grid[y][x] = x, y, cycle.id
