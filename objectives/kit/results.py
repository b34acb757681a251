"""The result of a game, and how the seats are placed in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

LETTERS = "abcdefgh"  # one for each seat


@dataclass(frozen=True)
class Played:
    """A game's result. Its lists and its winner are numbered by seat."""

    winner: int | None
    moves: int
    ending: str
    faults: list[str | None]
    forfeits: list[bool]
    record: Any
    points: list[float] | None = None  # from −1 to 1
    close: list[list[int]] = field(default_factory=list)  # the pairs whose order timing noise could reverse


def placing(seats: int, beats: Callable[[int, int], bool]) -> tuple[int | None, list[float]]:
    """Returns the seat that beats all others, if any, and each seat's points for its wins minus losses."""
    net = [sum(beats(seat, rival) - beats(rival, seat) for rival in range(seats)) for seat in range(seats)]
    return net.index(seats - 1) if seats - 1 in net else None, [each / (seats - 1) for each in net]


def highest(scores: Sequence[Any]) -> tuple[int | None, list[float]]:
    return placing(len(scores), lambda seat, rival: scores[seat] > scores[rival])
