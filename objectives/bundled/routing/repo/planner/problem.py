"""A day's places and their rules. Place 0 is the depot, and place n is stop n - 1."""

import math
from dataclasses import dataclass
from itertools import pairwise

DEPOT = 0


@dataclass(frozen=True)
class Place:
    x: int
    y: int
    opens: int
    closes: int
    load: int = 0
    service: int = 0


class Problem:
    def __init__(self, day: dict) -> None:
        self.capacity = day["capacity"]
        self.places = [Place(**place) for place in [day["depot"], *day["stops"]]]
        self.distances = [
            [int(math.hypot(one.x - other.x, one.y - other.y) + 0.5) for other in self.places]
            for one in self.places
        ]

    def length(self, route: list[int]) -> int:
        return sum(self.distances[here][there] for here, there in pairwise([DEPOT, *route, DEPOT]))

    def start_of_service(self, here: int, clock: int, there: int) -> int:
        """Says when a van can begin at `there`, if it began at `here` at the time `clock`."""
        return max(clock + self.places[here].service + self.distances[here][there], self.places[there].opens)

    def is_feasible(self, route: list[int]) -> bool:
        clock = self.places[DEPOT].opens
        for here, there in pairwise([DEPOT, *route, DEPOT]):
            clock = self.start_of_service(here, clock, there)
            if clock > self.places[there].closes:
                return False
        return sum(self.places[place].load for place in route) <= self.capacity
