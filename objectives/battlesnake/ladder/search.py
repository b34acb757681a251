"""Alpha-beta search for room, length and food against one rival. A set of cells is the bits of a number."""

import random
from typing import Any, NamedTuple

from rules import FULL_HEALTH, SIZE, STEPS

ROW = SIZE + 1  # the spare column keeps a row from wrapping into the next
BOARD = sum(1 << y * ROW + x for x in range(SIZE) for y in range(SIZE))
WIN, DRAW = 10**6, -(10**4)


class Snake(NamedTuple):
    body: tuple[int, ...]  # head first
    cells: int
    health: int

    def moved(self, step: int, food: int) -> "Snake":
        body = (step, *self.body[:-1])
        if step & food:
            return Snake((*body, body[-1]), self.staying | step, FULL_HEALTH)
        return Snake(body, self.staying | step, self.health - 1)

    @property
    def staying(self) -> int:
        """Returns the cells that it still covers after its tail has moved."""
        return self.cells if self.body[-1] == self.body[-2] else self.cells ^ self.body[-1]

    def steps(self, free: int, food: int) -> list[int]:
        head, allowed = self.body[0], free if self.health > 1 else free & food
        return [step for step in (head << 1, head >> 1, head << ROW, head >> ROW) if step & allowed]


def around(cells: int) -> int:
    return cells << 1 | cells >> 1 | cells << ROW | cells >> ROW


def evaluate(me: Snake, rival: Snake, food: int) -> float:
    """Counts the cells that each snake can reach first, as the tails move out of the way."""
    free, lead = BOARD & ~(me.cells | rival.cells), len(me.body) - len(rival.body)
    mine, theirs, my_tail, their_tail = me.body[0], rival.body[0], [*me.body], [*rival.body]
    room, to_food, distance = 0, 20, 0
    while mine or theirs:
        distance += 1
        free |= (my_tail.pop() if my_tail else 0) | (their_tail.pop() if their_tail else 0)
        mine, theirs = around(mine) & free, around(theirs) & free
        free &= ~(mine | theirs)
        tied = mine & theirs
        mine, theirs = mine ^ tied if lead <= 0 else mine, theirs ^ tied if lead >= 0 else theirs
        room += mine.bit_count() - theirs.bit_count()
        if mine & food and distance < to_food:
            to_food = distance
    return room + 12 * min(lead, 6) + min(me.health, 30) - to_food * (0.5 if me.health > 30 else 3)


def best(me: Snake, rival: Snake, food: int, depth: int, low: float, high: float) -> tuple[float, int]:
    """The rival is taken to know this snake's move."""
    if not depth:
        return evaluate(me, rival, food), 0
    free, lead = BOARD & ~(me.staying | rival.staying), len(me.body) - len(rival.body)
    replies = rival.steps(free, food)
    value, choice = -WIN - depth if replies else DRAW, 0
    for step in me.steps(free, food):
        worst, after, floor = WIN + depth, me.moved(step, food), max(low, value)
        for reply in replies:
            if reply == step:
                worst = min(worst, WIN if lead > 0 else -WIN - depth + 0.5 if lead else DRAW)
            else:
                rest = food & ~(step | reply)
                worst = min(
                    worst, best(after, rival.moved(reply, food), rest, depth - 1, floor, min(high, worst))[0]
                )
            if worst <= floor:
                break
        if worst > value or not choice:
            value, choice = worst, step
        if value >= high:
            break
    return value, choice


def choose(game_state: dict[str, Any], depth: int) -> dict[str, str]:
    def cells(points: list[dict[str, int]]) -> tuple[int, ...]:
        return tuple(1 << point["y"] * ROW + point["x"] for point in points)

    board = game_state["board"]
    snakes = {s["id"]: Snake(body := cells(s["body"]), sum({*body}), s["health"]) for s in board["snakes"]}
    me, rival = snakes.pop(game_state["you"]["id"]), random.choice([*snakes.values()])
    step = best(me, rival, sum(cells(board["food"])), depth, -2 * WIN, 2 * WIN)[1]
    offset = step.bit_length() - me.body[0].bit_length()
    return {"move": next((move for move, (dx, dy) in STEPS.items() if dx + dy * ROW == offset), "up")}
