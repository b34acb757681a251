"""Wins when it can, blocks when it must, and otherwise plays where the longest line runs."""

import random

from rules import DIRECTIONS, SIZE, Board, is_free, run_length

WORTH = {0: 0, 1: 2, 2: 10, 3: 60, 4: 5000}  # by the stones already in line


def get_move(board: Board, color: str) -> tuple[int, int]:
    me = 1 if color == "black" else 2
    free = [(r, c) for r in range(SIZE) for c in range(SIZE) if is_free(board, r, c)]
    near = [
        (r, c)
        for r, c in free
        if any(any(row[max(c - 1, 0) : c + 2]) for row in board[max(r - 1, 0) : r + 2])
    ]
    return max(
        near or free, key=lambda at: 5 * worth(board, at, me) + 4 * worth(board, at, 3 - me) + random.random()
    )


def worth(board: Board, at: tuple[int, int], stone: int) -> int:
    lines = (
        run_length(board, *at, stone, d, r) + run_length(board, *at, stone, -d, -r) for d, r in DIRECTIONS
    )
    return max(WORTH.get(length, 0) for length in lines)
