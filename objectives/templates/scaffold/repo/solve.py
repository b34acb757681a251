import json
import sys


def solve(points: list[list[int]]) -> list[int]:
    return sorted(range(len(points)), key=points.__getitem__)


if __name__ == "__main__":
    print(json.dumps(solve(json.load(sys.stdin))))
