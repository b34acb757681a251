"""A parcel service's orders for one day, and the length of a plan for them."""

import json
import math
import random
from collections import Counter

SIZE, DAY, SERVICE = 1000, 6000, 40


def distance(one: dict, other: dict) -> int:
    return int(math.hypot(one["x"] - other["x"], one["y"] - other["y"]) + 0.5)


def case(seed: int) -> str:
    chance = random.Random(seed)
    towns = [
        (chance.random(), chance.random(), chance.uniform(0.03, 0.08)) for _ in range(chance.randint(5, 14))
    ]
    in_towns, width = chance.uniform(0.1, 0.8), chance.choice([200, 400, 900])
    places: list[dict] = []

    def add(x: float, y: float, holds: int, has_window: bool) -> int:
        middle = chance.randint(1200, DAY - 1200)  # so a van from any depot can serve it
        half = chance.randint(width // 4, width) if has_window else DAY
        window = {"opens": max(0, middle - half), "closes": min(DAY, middle + half)}
        places.append(
            {"x": int(x % 1 * SIZE), "y": int(y % 1 * SIZE), **window, "service": SERVICE, "holds": holds}
        )
        return len(places) - 1

    def somewhere() -> tuple[float, float]:
        x, y, spread = chance.choice(towns) if chance.random() < in_towns else (0.5, 0.5, 10)
        return chance.gauss(x, spread) % 1, chance.gauss(y, spread) % 1

    depots = [
        add(chance.uniform(0.2, 0.8), chance.uniform(0.2, 0.8), 0, False) for _ in range(chance.randint(2, 4))
    ]
    lockers = [add(*somewhere(), chance.randint(2, 7), False) for _ in range(chance.randint(20, 40))]
    commuters, orders = chance.uniform(0.4, 0.9), []
    for _ in range(chance.randint(400, 800)):
        x, y = somewhere()
        own = [home := add(x, y, 1, chance.random() < 0.85)]
        for _ in range(2):
            if chance.random() < commuters:
                own.append(add(chance.gauss(x, 0.15), chance.gauss(y, 0.15), 1, True))
        if chance.random() < 0.6:
            own += sorted(lockers, key=lambda locker: distance(places[home], places[locker]))[:2]
        orders.append({"load": 1 + int(40 * chance.random() ** 2), "places": own})
    capacity = chance.choice([200, 400, 800])
    return json.dumps({"capacity": capacity, "places": places, "depots": depots, "orders": orders})


def score(case: str, output: str, cpu_seconds: float) -> float:
    day, routes, total = json.loads(case), json.loads(output), 0
    places, orders = day["places"], day["orders"]
    visits = [visit for route in routes for visit in route["visits"]]
    if sorted(order for order, _ in visits) != list(range(len(orders))):
        raise ValueError("each order must be delivered once")
    if any(place not in orders[order]["places"] for order, place in visits):
        raise ValueError("an order goes to a place that is not one of its own")
    if any(count > places[place]["holds"] for place, count in Counter(place for _, place in visits).items()):
        raise ValueError("a locker is too full")
    for route in routes:
        if (depot := route["depot"]) not in day["depots"]:
            raise ValueError("a van starts from a place that is not a depot")
        if sum(orders[order]["load"] for order, _ in route["visits"]) > day["capacity"]:
            raise ValueError("a van is overloaded")
        here, clock = depot, places[depot]["opens"]
        for there in [*(place for _, place in route["visits"]), depot]:
            if there != here:
                total += (way := distance(places[here], places[there]))
                clock = max(clock + places[here]["service"] + way, places[there]["opens"])
            if clock > places[there]["closes"]:
                raise ValueError("a van comes late")
            here = there
    return total
