"""Builds a first plan, one van at a time."""

from planner.problem import DEPOT, Problem

WAITING = 0.3  # how much a unit of time counts, beside a unit of distance


def nearest_first(problem: Problem) -> list[list[int]]:
    left, routes = set(range(1, len(problem.places))), []
    while left:
        route, here, clock = [], DEPOT, problem.places[DEPOT].opens
        while (there := _next_stop(problem, route, here, clock, left)) is not None:
            here, clock = there, problem.start_of_service(here, clock, there)
            route.append(there)
            left.remove(there)
        routes.append(route)
    return routes


def _next_stop(problem: Problem, route: list[int], here: int, clock: int, left: set[int]) -> int | None:
    room = problem.capacity - sum(problem.places[place].load for place in route)
    starts = {there: problem.start_of_service(here, clock, there) for there in left}
    costs = {
        there: problem.distances[here][there] + WAITING * start
        for there, start in starts.items()
        if start <= problem.places[there].closes and problem.places[there].load <= room
    }
    return next(
        (there for there in sorted(costs, key=costs.get) if problem.is_feasible([*route, there])), None
    )
