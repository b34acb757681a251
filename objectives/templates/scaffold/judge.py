"""Entrants never see this file. Whatever you put in a practice/ folder beside it, they do see."""

import json
import math
import random


def case(seed: int) -> str:
    chance = random.Random(seed)
    return json.dumps([[chance.randrange(1000), chance.randrange(1000)] for _ in range(60)])


def score(case: str, output: str, cpu_seconds: float) -> float:
    """Raising loses the case. To compete on speed, check the answer and return cpu_seconds."""
    points, route = json.loads(case), json.loads(output)
    if sorted(route) != list(range(len(points))):
        raise ValueError("a route visits every point once")
    return sum(math.dist(points[route[leg - 1]], points[route[leg]]) for leg in range(len(route)))
