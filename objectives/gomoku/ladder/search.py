"""Alpha-beta search over the most promising cells, in which forced moves cost no depth."""

import random
from heapq import nlargest
from operator import add

from rules import DIRECTIONS, SIZE, Board, makes_five

WIN, TAKEN, FOUR = 10**9, -(10**8), 10**5
GAIN = (
    1,
    8,
    50,
    600,
    FOUR,
    0,
)  # what a cell is worth for each window through it, by the stones in that window
WORTH = (0, 1, 9, 60, 120, 0)  # what a window adds to a position
WINDOWS = [
    [(row + down * step) * SIZE + col + right * step for step in range(5)]
    for row in range(SIZE)
    for col in range(SIZE)
    for down, right in DIRECTIONS
    if 0 <= row + down * 4 < SIZE and 0 <= col + right * 4 < SIZE
]
CELLS = range(SIZE * SIZE)
THROUGH = [[] for _ in CELLS]
for number, window in enumerate(WINDOWS):
    for cell in window:
        THROUGH[cell].append((number, window))


class OutOfNodes(Exception):
    pass


def placed(mover: tuple, other: tuple, cell: int) -> tuple[tuple, tuple]:
    """Returns both sides after a move. A side is its counts by window, its gains by cell, and its worth."""
    counts, gains, worth = mover[0][:], mover[1][:], mover[2]
    their_counts, their_gains, their_worth = other[0], other[1][:], other[2]
    for number, window in THROUGH[cell]:
        mine, theirs = counts[number], their_counts[number]
        counts[number] += 1
        if not theirs:
            worth, change = worth + WORTH[mine + 1] - WORTH[mine], GAIN[mine + 1] - GAIN[mine]
            for each in window:
                gains[each] += change
        if not mine:
            their_worth, change = their_worth - WORTH[theirs], GAIN[theirs]
            for each in window:
                their_gains[each] -= change
    gains[cell] = their_gains[cell] = TAKEN
    return (counts, gains, worth), (their_counts, their_gains, their_worth)


class Search:
    """It counts positions and not seconds, so that its games repeat."""

    def __init__(self, board: Board, nodes: int, width: int) -> None:
        self.board, self.nodes, self.width = board, nodes, width

    def fives(self, gains: list[int], stone: int) -> list[int]:
        if max(gains) < FOUR:
            return []
        return [c for c in CELLS if gains[c] >= FOUR and makes_five(self.board, *divmod(c, SIZE), stone)]

    def best(
        self, me: tuple, rival: tuple, stone: int, depth: int, low: float, high: float
    ) -> tuple[float, int]:
        if wins := self.fives(me[1], stone):
            return WIN + depth, wins[0]
        if len(moves := self.fives(rival[1], 3 - stone)) > 1:
            return -WIN - depth, moves[0]
        value, choice = -2 * WIN, -1
        if moves:
            depth += 1
        elif depth > 0:
            moves = nlargest(self.width, CELLS, key=[*map(add, me[1], rival[1])].__getitem__)
        else:  # it may stop here, or try the cells that make a four with more to follow
            value = 1.5 * me[2] - rival[2]
            if depth > -4 and value < high and max(me[1]) > GAIN[3] + GAIN[2]:
                moves = [c for c in nlargest(2, CELLS, key=me[1].__getitem__) if me[1][c] > GAIN[3] + GAIN[2]]
        for cell in moves:
            row, col = divmod(cell, SIZE)
            if self.board[row][col]:
                continue
            if (nodes := self.nodes - 1) < 0:
                raise OutOfNodes
            self.nodes, self.board[row][col] = nodes, stone
            mover, other = placed(me, rival, cell)
            reply = -self.best(other, mover, 3 - stone, depth - 1, -high, -max(low, value))[0]
            self.board[row][col] = 0
            if reply > value:
                value, choice = reply, cell
            if value >= high:
                break
        return (0 if value == -2 * WIN else value), choice


def choose(board: Board, color: str, nodes: int, max_depth: int, width: int) -> tuple[int, int]:
    stone = 1 if color == "black" else 2
    sides = {
        each: ([0] * len(WINDOWS), [len(THROUGH[c]) * GAIN[0] + random.randrange(3) for c in CELLS], 0)
        for each in (1, 2)
    }
    for cell in CELLS:
        if owner := board[cell // SIZE][cell % SIZE]:
            sides[owner], sides[3 - owner] = placed(sides[owner], sides[3 - owner], cell)
    search, choice = Search(board, nodes, width), max(CELLS, key=sides[stone][1].__getitem__)
    for depth in range(1, max_depth + 1):
        try:
            value, cell = search.best(sides[stone], sides[3 - stone], stone, depth, -3 * WIN, 3 * WIN)
        except OutOfNodes:
            break
        choice = cell if value > -WIN / 2 or depth == 1 else choice
        if abs(value) > WIN / 2:
            break
    return divmod(choice, SIZE)
