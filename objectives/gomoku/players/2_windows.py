"""Values a cell by every five-cell window through it that one side could still fill."""

import random
from collections import Counter
from functools import cache

from rules import DIRECTIONS, SIZE, Board, is_free, makes_five

Cell = tuple[int, int]
MINE = (0, 3, 30, 400, 5000, 0)  # by the stones in the window
THEIRS = (0, 2, 20, 250, 3000, 0)


@cache
def windows_through(row: int, col: int) -> list[tuple[Cell, ...]]:
    return [
        tuple((row + down * step, col + right * step) for step in range(first, first + 5))
        for down, right in DIRECTIONS
        for first in range(-4, 1)
        if all(0 <= row + down * end < SIZE and 0 <= col + right * end < SIZE for end in (first, first + 4))
    ]


def get_move(board: Board, color: str) -> Cell:
    me = 1 if color == "black" else 2
    cells = [(row, col) for row in range(SIZE) for col in range(SIZE)]
    counts = {
        stone: Counter(window for r, c in cells if board[r][c] == stone for window in windows_through(r, c))
        for stone in (1, 2)
    }
    value = {cell: random.random() for cell in cells if is_free(board, *cell)}
    for stone, worth, urgency in ((me, MINE, 10**7), (3 - me, THEIRS, 10**6)):
        for window, count in counts[stone].items():
            if window not in counts[3 - stone]:
                for cell in filter(value.__contains__, window):
                    value[cell] += urgency if count == 4 and makes_five(board, *cell, stone) else worth[count]
    return max(value, key=value.__getitem__)
