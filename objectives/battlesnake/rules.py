"""The standard rules of Battlesnake."""

from collections.abc import Sequence
from dataclasses import dataclass

SIZE = 11
FULL_HEALTH = 100
STEPS = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}

Cell = tuple[int, int]


@dataclass
class Snake:
    body: list[Cell]  # head first
    health: int = FULL_HEALTH
    death: str | None = None


def on_board(cell: Cell) -> bool:
    return 0 <= cell[0] < SIZE and 0 <= cell[1] < SIZE


def neighbours(cell: Cell) -> dict[str, Cell]:
    return {move: (cell[0] + dx, cell[1] + dy) for move, (dx, dy) in STEPS.items()}


def advance(snakes: Sequence[Snake], food: list[Cell], moves: Sequence[str]) -> None:
    """Plays one turn in place, with a move for each of these living snakes. New food is the referee's."""
    for snake, move in zip(snakes, moves, strict=True):
        (x, y), (dx, dy) = snake.body[0], STEPS[move]
        snake.body = [(x + dx, y + dy), *snake.body[:-1]]
        snake.health -= 1
        if snake.body[0] in food:
            snake.health = FULL_HEALTH
            snake.body.append(snake.body[-1])
    heads = [snake.body[0] for snake in snakes]
    food[:] = [cell for cell in food if cell not in heads]

    for snake in snakes:
        if snake.health <= 0:
            snake.death = "starved"
        elif not on_board(snake.body[0]):
            snake.death = "hit the wall"
    remaining = [snake for snake in snakes if not snake.death]
    for snake in remaining:
        snake.death = _collision(snake, [other for other in remaining if other is not snake])


def _collision(snake: Snake, others: list[Snake]) -> str | None:
    head = snake.body[0]
    if head in snake.body[1:]:
        return "hit itself"
    if any(head in other.body[1:] for other in others):
        return "hit another snake"
    if any(head == other.body[0] and len(other.body) >= len(snake.body) for other in others):
        return "lost a head-to-head"
    return None
