"""A depot's orders for one day, and the length of a plan for them."""

import json
import math
import random

SIZE, DAY, SERVICE = 1000, 6000, 40


def distance(one: dict, other: dict) -> int:
    return int(math.hypot(one["x"] - other["x"], one["y"] - other["y"]) + 0.5)


def case(seed: int) -> str:
    chance = random.Random(seed)
    depot = {"x": chance.randint(250, 750), "y": chance.randint(250, 750), "opens": 0, "closes": DAY}
    towns = [
        (chance.random(), chance.random(), chance.uniform(0.02, 0.07)) for _ in range(chance.randint(5, 14))
    ]
    in_towns, with_windows = chance.uniform(0.1, 0.9), chance.uniform(0.5, 1)
    width, stops = chance.choice([200, 400, 900]), []
    for _ in range(chance.randint(300, 600)):
        x, y, spread = chance.choice(towns) if chance.random() < in_towns else (0.5, 0.5, 10)
        stop = {"x": int(chance.gauss(x, spread) % 1 * SIZE), "y": int(chance.gauss(y, spread) % 1 * SIZE)}
        earliest, latest = distance(depot, stop), DAY - distance(depot, stop) - SERVICE
        middle = chance.randint(earliest, latest)
        half = chance.randint(width // 4, width) if chance.random() < with_windows else DAY
        window = {"opens": max(0, middle - half), "closes": min(latest, middle + half)}
        stops.append({**stop, **window, "load": 1 + int(40 * chance.random() ** 2), "service": SERVICE})
    return json.dumps({"capacity": chance.choice([150, 250, 400]), "depot": depot, "stops": stops})


def score(case: str, output: str, cpu_seconds: float) -> float:
    day, routes, total = json.loads(case), json.loads(output), 0
    depot, stops = day["depot"], day["stops"]
    if sorted(number for route in routes for number in route) != list(range(len(stops))):
        raise ValueError("each stop must be visited once")
    for route in routes:
        if sum(stops[number]["load"] for number in route) > day["capacity"]:
            raise ValueError("a van is overloaded")
        here, clock = depot, depot["opens"]
        for there in [*(stops[number] for number in route), depot]:
            total += distance(here, there)
            clock = max(clock + here.get("service", 0) + distance(here, there), there["opens"])
            if clock > there["closes"]:
                raise ValueError("a van comes late")
            here = there
    return total
