"""A first Gomoku bot: it extends its own longest lines, and minds its rival's a little."""

import random

from rules import BLACK, DIRECTIONS, SIZE, WHITE, Board, is_free, run_length

WEIGHTS = {"attack": 1.0, "defence": 0.15}


def get_move(board: Board, color: str) -> tuple[int, int]:
    mine, theirs = (BLACK, WHITE) if color == "black" else (WHITE, BLACK)

    def value(cell: tuple[int, int]) -> float:
        attack, defence = line_value(board, *cell, mine), line_value(board, *cell, theirs)
        return WEIGHTS["attack"] * attack + WEIGHTS["defence"] * defence + random.random()

    return max(candidates(board), key=value)


def candidates(board: Board) -> list[tuple[int, int]]:
    """The free cells next to a stone."""
    stones = [(row, col) for row in range(SIZE) for col in range(SIZE) if board[row][col]]
    near = {(row + down, col + right) for row, col in stones for down in (-1, 0, 1) for right in (-1, 0, 1)}
    return sorted(cell for cell in near if is_free(board, *cell)) or [(SIZE // 2, SIZE // 2)]


def line_value(board: Board, row: int, col: int, stone: int) -> int:
    return sum(
        (run_length(board, row, col, stone, down, right) + run_length(board, row, col, stone, -down, -right))
        ** 2
        for down, right in DIRECTIONS
    )
