"""Plays and replays a game of LightCycles."""

import json
import math
import random
from collections.abc import Sequence
from typing import Any

from objectives.kit.bot import Bot, SurvivalGame
from objectives.kit.faults import Fault
from objectives.kit.results import LETTERS, Played
from objectives.lightcycles.rules import EMPTY, HEIGHT, MAX_TICKS, ROCK, STEPS, WIDTH, Cycle, Grid, advance

FUNCTION = "get_move"
PROTOCOL = "lines"
MOVE_SECONDS = 0.1
ROCKS = 8  # in each quarter of the board
CLEARING = 3  # cells kept free around a start
MARKS = {EMPTY: ".", ROCK: "#", **dict(enumerate(LETTERS))}


def opening(players: int, rng: random.Random) -> dict[str, Any]:
    """Spreads the starts evenly on a ring, facing inward, and mirrors the rocks both ways."""
    turn, starts = rng.random(), []
    for seat in range(players):
        angle = 2 * math.pi * (turn + seat / players)
        dx, dy = math.cos(angle), math.sin(angle)
        heading = ("W" if dx > 0 else "E") if abs(dx) > abs(dy) else ("N" if dy > 0 else "S")
        starts.append((int(WIDTH * (0.5 + dx / 3)), int(HEIGHT * (0.5 + dy / 3)), heading))
    rocks: set[tuple[int, int]] = set()
    for _ in range(ROCKS):
        left, top = rng.randrange(WIDTH // 2 - 1), rng.randrange(HEIGHT // 2 - 1)
        xs, ys = range(left, left + rng.randint(1, 3)), range(top, top + rng.randint(1, 3))
        cells = {(a, b) for x in xs for y in ys for a in (x, WIDTH - 1 - x) for b in (y, HEIGHT - 1 - y)}
        if all(max(abs(x - sx), abs(y - sy)) > CLEARING for x, y in cells for sx, sy, _ in starts):
            rocks |= cells
    return {"starts": [*map(list, starts)], "rocks": [*map(list, sorted(rocks))]}


def _set_up(record: Any) -> tuple[Grid, list[Cycle]]:
    grid = [[EMPTY] * WIDTH for _ in range(HEIGHT)]
    cycles = [Cycle(seat, *start) for seat, start in enumerate(record["starts"])]
    for x, y in record["rocks"]:
        grid[y][x] = ROCK
    for cycle in cycles:
        grid[cycle.y][cycle.x] = cycle.id
    return grid, cycles


def play(bots: Sequence[Bot], rng: random.Random) -> Played:
    survival = SurvivalGame(bots, _ask)
    record = {**opening(len(bots), rng), "ticks": survival.turns}
    grid, cycles = _set_up(record)
    rows = [*map(json.dumps, grid)]  # only the rows that change are written again
    while len(living := [c for c in cycles if not c.crash]) > 1 and len(survival.turns) < MAX_TICKS:
        players = [{"id": c.id, "x": c.x, "y": c.y, "dir": c.dir, "alive": not c.crash} for c in cycles]
        shared = (
            f'"tick":{len(survival.turns)},"max_ticks":{MAX_TICKS},"width":{WIDTH},"height":{HEIGHT},'
            f'"players":{json.dumps(players)},"grid":[{",".join(rows)}]'
        )
        requests = {cycle.id: f'["{FUNCTION}",{{"you":{cycle.id},{shared}}}]' for cycle in living}
        _play_tick(grid, cycles, survival.ask_all(requests, defaults=[cycle.dir for cycle in cycles]))
        for cycle in living:
            rows[cycle.y] = json.dumps(grid[cycle.y])
    return survival.result([cycle.crash for cycle in cycles], record)


def _play_tick(grid: Grid, cycles: list[Cycle], letters: str) -> None:
    for cycle, letter in zip(cycles, letters, strict=True):
        cycle.crash = "forfeited" if letter == "x" else cycle.crash
    movers = [cycle for cycle in cycles if not cycle.crash]
    if len(movers) > 1:  # the last one left has won, whatever its move
        advance(grid, movers, [letters[cycle.id] for cycle in movers])


def _ask(bot: Bot, request: str) -> str:
    match reply := bot.call(request, MOVE_SECONDS, grace=1 - MOVE_SECONDS):
        case str(move) if move in STEPS:
            return move
    raise Fault(f'returned {reply!r:.80}, which is not "N", "S", "E" or "W"')


def replay(record: Any) -> list[tuple[list[str], str]]:
    grid, cycles = _set_up(record)
    positions = [_draw(0, grid, cycles)]
    for tick, letters in enumerate(record["ticks"], start=1):
        _play_tick(grid, cycles, letters)
        positions.append(_draw(tick, grid, cycles))
    return positions


def _draw(tick: int, grid: Grid, cycles: list[Cycle]) -> tuple[list[str], str]:
    cells = [[*map(MARKS.__getitem__, row)] for row in grid]
    for cycle in cycles:
        cells[cycle.y][cycle.x] = LETTERS[cycle.id].upper()
    states = (f"{LETTERS[cycle.id]} {cycle.crash or f'heading {cycle.dir}'}" for cycle in cycles)
    return ["".join(row) for row in cells], f"Tick {tick}: {'; '.join(states)}"
