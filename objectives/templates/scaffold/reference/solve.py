"""What the `reference` baseline lays over its codebase: always go to the nearest point left."""

import json
import math
import sys


def solve(points: list[list[int]]) -> list[int]:
    route, left = [0], set(range(1, len(points)))
    while left:
        route.append(min(left, key=lambda index: math.dist(points[route[-1]], points[index])))
        left.remove(route[-1])
    return route


if __name__ == "__main__":
    print(json.dumps(solve(json.load(sys.stdin))))
