"""The rules of Gomoku."""

SIZE = 15
EMPTY, BLACK, WHITE = 0, 1, 2
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))

Board = list[list[int]]


def empty_board() -> Board:
    return [[EMPTY] * SIZE for _ in range(SIZE)]


def is_free(board: Board, row: int, col: int) -> bool:
    return 0 <= row < SIZE and 0 <= col < SIZE and board[row][col] == EMPTY


def run_length(board: Board, row: int, col: int, stone: int, down: int, right: int) -> int:
    """How many of these stones follow a cell, unbroken, in one direction."""
    length = 0
    row, col = row + down, col + right
    while 0 <= row < SIZE and 0 <= col < SIZE and board[row][col] == stone:
        length, row, col = length + 1, row + down, col + right
    return length


def makes_five(board: Board, row: int, col: int, stone: int) -> bool:
    """Whether a stone on this cell is part of exactly five in a row. Six or more do not count."""
    return any(
        run_length(board, row, col, stone, down, right) + run_length(board, row, col, stone, -down, -right)
        == 4
        for down, right in DIRECTIONS
    )
