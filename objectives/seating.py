"""Assigns sides to seats, and turns a result by seat into a result by side."""

import random
from collections.abc import Callable

from arena.tournament.objective import Game
from objectives.kit.results import Played


def play_rotations(sides: int, seed: int, play: Callable[[list[int], int], Played]) -> list[Game]:
    """Plays a seed so that every side takes every seat once. The seed decides which sides are neighbours."""
    order = [0, *random.Random(f"{seed} seats").sample(range(1, sides), sides - 1)]
    seatings = (order[shift:] + order[:shift] for shift in range(sides))
    return [by_side(play(seats, seed), seats) for seats in seatings]


def by_side(played: Played, seats: list[int]) -> Game:
    seat_of = [seats.index(side) for side in range(len(seats))]
    return Game(
        seats=seats,
        winner=None if played.winner is None else seats[played.winner],
        moves=played.moves,
        ending=played.ending,
        faults=[played.faults[seat] for seat in seat_of],
        forfeits=[played.forfeits[seat] for seat in seat_of],
        record=played.record,
        points=played.points and [played.points[seat] for seat in seat_of],
        close=[[seats[seat] for seat in two] for two in played.close],
    )
