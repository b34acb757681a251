"""Alpha-beta search for the larger territory against one rival. A set of cells is the bits of a number."""

from typing import Any

from rules import EMPTY, HEIGHT, STEPS, WIDTH

ROW = WIDTH + 1  # the spare column keeps a row from wrapping into the next
OFFSETS = {move: dx + dy * ROW for move, (dx, dy) in STEPS.items()}
EVEN = sum(1 << cell for cell in range(0, ROW * (HEIGHT + 1), 2))  # one colour of a chessboard
WIN = 10**6


def around(cells: int) -> int:
    return cells << 1 | cells >> 1 | cells << ROW | cells >> ROW


def steps(cell: int, free: int) -> list[int]:
    """Lists the free neighbours, with those next to a wall first."""
    near = (each for each in (cell << 1, cell >> 1, cell << ROW, cell >> ROW) if each & free)
    return sorted(near, key=lambda each: (around(each) & free).bit_count())


def territories(me: int, rival: int, free: int) -> tuple[int, int]:
    """Returns the cells that each side can reach first."""
    mine = theirs = 0
    while me or rival:
        me, rival = around(me) & free, around(rival) & free
        free ^= me | rival
        tied = me & rival
        mine, theirs = mine | me ^ tied, theirs | rival ^ tied
    return mine, theirs


def usable(cells: int) -> float:
    """A path changes colour at each step, and a cell with more neighbours is easier to use."""
    even, edges = (
        (cells & EVEN).bit_count(),
        (cells & cells << 1).bit_count() + (cells & cells << ROW).bit_count(),
    )
    return min(even, cells.bit_count() - even) + edges


def duel(me: int, rival: int, free: int, depth: int, low: float, high: float) -> tuple[float, int]:
    """The rival is taken to know this side's move."""
    if not depth:
        mine, theirs = territories(me, rival, free)
        return usable(mine) - usable(theirs), 0
    replies = steps(rival, free)
    value, choice = -WIN if replies else 0, 0
    for step in steps(me, free):
        worst = WIN
        for reply in replies:
            rest, floor = free & ~(step | reply), max(low, value)
            worst = min(
                worst,
                -20 if reply == step else duel(step, reply, rest, depth - 1, floor, min(high, worst))[0],
            )
            if worst <= floor:
                break
        if worst > value or not choice:
            value, choice = worst, step
        if value >= high:
            break
    return value, choice


def fill(me: int, free: int, depth: int) -> tuple[float, int]:
    """Once the sides are apart, it keeps as much of its own room as it can."""
    if not depth:
        return usable(territories(me, 0, free)[0]), 0
    options = [(3 + fill(step, free ^ step, depth - 1)[0], step) for step in steps(me, free)]
    return max(options, key=lambda option: option[0], default=(0, 0))


def choose(obs: dict[str, Any], depth: int, fill_depth: int) -> str:
    rows = ("".join("1" if cell == EMPTY else "0" for cell in row) for row in obs["grid"])
    free = int("0".join(rows)[::-1], 2)
    heads = {
        player["id"]: 1 << player["y"] * ROW + player["x"] for player in obs["players"] if player["alive"]
    }
    me, rival = heads.pop(obs["you"]), max(heads.values())
    if around(rival) & territories(me, 0, free)[0]:
        step = duel(me, rival, free, depth, -2 * WIN, 2 * WIN)[1]
    else:
        step = fill(me, free, fill_depth)[1]
    return next(
        (move for move, offset in OFFSETS.items() if step.bit_length() - me.bit_length() == offset), "N"
    )
