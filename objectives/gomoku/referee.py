"""Plays and replays a game of Gomoku. Seat 0 is black."""

import json
import random
from collections.abc import Sequence
from typing import Any

from objectives.gomoku.rules import SIZE, Board, empty_board, is_free, makes_five
from objectives.kit.bot import Bot
from objectives.kit.faults import Fault
from objectives.kit.results import Played

FUNCTION = "get_move"
PROTOCOL = "lines"
MOVE_SECONDS = 1.0
COLORS = ("black", "white")
OPENING_STONES = 4
CENTRE = [(row, col) for row in range(4, 11) for col in range(4, 11)]


def play(bots: Sequence[Bot], rng: random.Random) -> Played:
    board, stones = empty_board(), rng.sample(CENTRE, OPENING_STONES)
    for number, (row, col) in enumerate(stones):
        board[row][col] = number % 2 + 1
    faults: list[str | None] = [None, None]
    winner, ending = None, "the board is full"
    while len(stones) < SIZE**2:
        seat = len(stones) % 2
        try:
            row, col = _ask(bots[seat], board, COLORS[seat])
        except Fault as fault:
            faults[seat], winner, ending = str(fault), 1 - seat, f"{COLORS[seat]} forfeited"
            break
        board[row][col] = seat + 1
        stones.append((row, col))
        if makes_five(board, row, col, seat + 1):
            winner, ending = seat, f"{COLORS[seat]} made five"
            break
    record = {"opening": OPENING_STONES, "stones": [list(stone) for stone in stones]}
    forfeits = [fault is not None for fault in faults]
    return Played(winner, len(stones) - OPENING_STONES, ending, faults, forfeits, record)


def _ask(bot: Bot, board: Board, color: str) -> tuple[int, int]:
    match reply := bot.call(json.dumps([FUNCTION, board, color]), MOVE_SECONDS):
        case [row, col] if type(row) is type(col) is int:
            if is_free(board, row, col):
                return row, col
            raise Fault(f"played {reply!r:.80}, which is taken or off the board")
    raise Fault(f"returned {reply!r:.80}, which is not a (row, col) of integers")


def replay(record: Any) -> list[tuple[list[str], str]]:
    cells, positions = [["."] * SIZE for _ in range(SIZE)], []
    for number, (row, col) in enumerate(record["stones"]):
        move, letter = number + 1 - record["opening"], "ab"[number % 2]
        cells[row][col] = letter.upper() if move > 0 else letter
        caption = f"Move {move}: {COLORS[number % 2]} ({letter}) at row {row}, col {col}"
        rows = ["".join(line) for line in cells]
        positions.append((rows, caption if move else "Opening: a is black, b white"))
        cells[row][col] = letter
    return positions[record["opening"] - 1 :]
