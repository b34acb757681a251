"""Plays and replays a game of Battlesnake, using the JSON of the official API."""

import json
import random
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from objectives.battlesnake.rules import SIZE, STEPS, Cell, Snake, advance, neighbours
from objectives.kit.bot import Bot, SurvivalGame
from objectives.kit.faults import Fault
from objectives.kit.results import LETTERS, Played

FUNCTION = "move"
PROTOCOL = "http"
MOVE_SECONDS = 0.5
FOOD_CHANCE = 0.14  # this is the real chance in the official engine, when its setting is 15
MOVES = {move[0]: move for move in STEPS}
CELLS = [(x, y) for x in range(SIZE) for y in range(SIZE)]
CENTRE = (5, 5)
RULESET = {
    "name": "standard",
    "version": "cli",
    "settings": {
        "foodSpawnChance": 15,
        "minimumFood": 1,
        "hazardDamagePerTurn": 14,
        "hazardMap": "",
        "hazardMapAuthor": "",
        "royale": {"shrinkEveryNTurns": 25},
        "squad": dict.fromkeys(
            ("allowBodyCollisions", "sharedElimination", "sharedHealth", "sharedLength"), False
        ),
    },
}
GAME = {"ruleset": RULESET, "map": "standard", "timeout": 500, "source": ""}
# A state is built from ready-made pieces of JSON, which is several times faster than json.dumps.
CELL_JSON = {(x, y): f'{{"x":{x},"y":{y}}}' for x in range(-1, SIZE + 1) for y in range(-1, SIZE + 1)}
CUSTOMIZATIONS = '{"color":"#888888","head":"default","tail":"default"}'
FIXED_FIELDS = f'"latency":"0","shout":"","squad":"","customizations":{CUSTOMIZATIONS}'


def opening(players: int, rng: random.Random) -> tuple[list[Cell], list[Cell]]:
    """Returns the starting cells and the food, placed as the official engine places them."""
    corners, edges = [(1, 1), (1, 9), (9, 1), (9, 9)], [(1, 5), (5, 1), (5, 9), (9, 5)]
    starts = [cell for group in rng.sample([corners, edges], 2) for cell in rng.sample(group, 4)][:players]
    food: list[Cell] = []
    for x, y in starts:
        outward = [
            (x + dx, y + dy)
            for dx in (-1, 1)
            for dy in (-1, 1)
            if dx * (x - CENTRE[0]) > 0 or dy * (y - CENTRE[1]) > 0
        ]
        food.append(rng.choice([cell for cell in outward if not {*cell} <= {0, SIZE - 1}]))
    return starts, [*food, CENTRE]


def spawn(snakes: Sequence[Snake], food: list[Cell], rng: random.Random) -> Cell | None:
    """Returns the cell of new food, if there is any. Food never appears where a snake could move next."""
    if food and rng.random() >= FOOD_CHANCE:
        return None
    taken = set(food)
    for snake in snakes:
        taken.update(snake.body, neighbours(snake.body[0]).values())
    return rng.choice([cell for cell in CELLS if cell not in taken] or [None])


def play(bots: Sequence[Bot], rng: random.Random) -> Played:
    starts, food = opening(len(bots), rng)
    snakes = [Snake([start] * 3) for start in starts]
    opening_record, spawns = {"starts": [*map(list, starts)], "food": [*map(list, food)]}, {}
    game, survival = json.dumps({"id": f"{rng.getrandbits(60):x}", **GAME}), SurvivalGame(bots, _ask)
    letters = "u" * len(bots)  # a snake whose move fails repeats its last move, and at first goes up

    _notify(bots, ['["info"]'] * len(bots))
    _notify(bots, _requests("start", game, 0, snakes, food))
    while len(living := [seat for seat, snake in enumerate(snakes) if not snake.death]) > 1:
        requests = _requests(FUNCTION, game, len(survival.turns), snakes, food)
        letters = survival.ask_all({seat: requests[seat] for seat in living}, defaults=letters)
        _play_turn(snakes, food, letters)
        if cell := spawn([snake for snake in snakes if not snake.death], food, rng):
            food.append(cell)
            spawns[str(len(survival.turns))] = list(cell)
    _notify(bots, _requests("end", game, len(survival.turns), snakes, food))
    record = {**opening_record, "turns": survival.turns, "spawns": spawns}
    return survival.result([snake.death for snake in snakes], record)


def _play_turn(snakes: list[Snake], food: list[Cell], letters: str) -> None:
    for snake, letter in zip(snakes, letters, strict=True):
        snake.death = "forfeited" if letter == "x" else snake.death
    movers = [snake for snake in snakes if not snake.death]
    if len(movers) > 1:  # the last one left has won, whatever its move
        advance(movers, food, [MOVES[letter] for letter in letters if letter in MOVES])


def _ask(bot: Bot, request: str) -> str:
    match reply := bot.call(request, MOVE_SECONDS, grace=MOVE_SECONDS):
        case {"move": str(move)} if move in STEPS:
            return move[0]
    raise Fault(f'returned {reply!r:.80}, which is not {{"move": "up"}} or down, left or right')


def _notify(bots: Sequence[Bot], requests: Sequence[str]) -> None:
    for bot, request in zip(bots, requests, strict=True):
        with suppress(Fault):  # as in the official engine, only moves count
            bot.call(request, seconds=2 * MOVE_SECONDS)


def _requests(function: str, game: str, turn: int, snakes: list[Snake], food: list[Cell]) -> list[str]:
    each = [
        f'{{"id":"{LETTERS[seat]}","name":"{LETTERS[seat]}","health":{snake.health},"body":{_cells(snake.body)},'
        f'"head":{CELL_JSON[snake.body[0]]},"length":{len(snake.body)},{FIXED_FIELDS}}}'
        for seat, snake in enumerate(snakes)
    ]
    living = ",".join(text for text, snake in zip(each, snakes, strict=True) if not snake.death)
    board = f'{{"height":{SIZE},"width":{SIZE},"snakes":[{living}],"food":{_cells(food)},"hazards":[]}}'
    return [f'["{function}",{{"game":{game},"turn":{turn},"board":{board},"you":{you}}}]' for you in each]


def _cells(cells: list[Cell]) -> str:
    return f"[{','.join(map(CELL_JSON.__getitem__, cells))}]"


def replay(record: Any) -> list[tuple[list[str], str]]:
    snakes = [Snake([(x, y)] * 3) for x, y in record["starts"]]
    food = [(x, y) for x, y in record["food"]]
    positions = [_draw(0, snakes, food, "?" * len(snakes))]
    for turn, letters in enumerate(record["turns"], start=1):
        _play_turn(snakes, food, letters)
        if cell := record["spawns"].get(str(turn)):
            food.append((cell[0], cell[1]))
        positions.append(_draw(turn, snakes, food, letters))
    return positions


def _draw(turn: int, snakes: list[Snake], food: list[Cell], letters: str) -> tuple[list[str], str]:
    shown = [(LETTERS[seat], snake) for seat, snake in enumerate(snakes) if letters[seat] != "-"]
    cells = dict.fromkeys(food, "*") | {cell: letter for letter, snake in shown for cell in snake.body}
    cells |= {snake.body[0]: letter.upper() for letter, snake in shown}
    rows = ["".join(cells.get((x, y), ".") for x in range(SIZE)) for y in reversed(range(SIZE))]
    states = (f"{letter} {s.death or f'length {len(s.body)}, health {s.health}'}" for letter, s in shown)
    return rows, f"Turn {turn}: {'; '.join(states)}"
