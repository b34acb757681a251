"""A day's places, orders and rules."""

import math
from itertools import pairwise
from typing import NamedTuple


class Place(NamedTuple):
    x: int
    y: int
    opens: int
    closes: int
    service: int
    holds: int


class Order(NamedTuple):
    load: int
    places: list[int]


class Route(NamedTuple):
    depot: int
    visits: list[tuple[int, int]]  # each is an order and a place

    @property
    def legs(self) -> list[tuple[int, int]]:
        return list(pairwise([self.depot, *(place for _, place in self.visits), self.depot]))


class Problem:
    def __init__(self, day: dict) -> None:
        self.capacity, self.depots = day["capacity"], day["depots"]
        self.places = [Place(**place) for place in day["places"]]
        self.orders = [Order(**order) for order in day["orders"]]

    def distance(self, here: int, there: int) -> int:
        one, other = self.places[here], self.places[there]
        return int(math.hypot(one.x - other.x, one.y - other.y) + 0.5)

    def length(self, route: Route) -> int:
        return sum(self.distance(here, there) for here, there in route.legs)

    def start_of_service(self, here: int, clock: int, there: int) -> int:
        """Says when a van can begin at `there`, if it began at `here` at the time `clock`."""
        if here == there:
            return clock
        return max(clock + self.places[here].service + self.distance(here, there), self.places[there].opens)

    def is_on_time(self, route: Route) -> bool:
        clock = self.places[route.depot].opens
        for here, there in route.legs:
            clock = self.start_of_service(here, clock, there)
            if clock > self.places[there].closes:
                return False
        return True
