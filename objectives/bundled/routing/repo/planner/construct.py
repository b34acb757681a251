"""Builds a first plan, one van at a time. Each order goes to its first place, from the nearest depot."""

from functools import partial

from planner.problem import Problem, Route

WAITING = 0.3  # how much a unit of time counts, beside a unit of distance


def nearest_first(problem: Problem) -> list[Route]:
    waiting: dict[int, list[tuple[int, int]]] = {depot: [] for depot in problem.depots}
    for number, order in enumerate(problem.orders):
        place = order.places[0]
        waiting[min(problem.depots, key=partial(problem.distance, place))].append((number, place))
    routes = []
    for depot, left in waiting.items():
        while left:
            routes.append(_fill_van(problem, depot, left))
    return routes


def _fill_van(problem: Problem, depot: int, left: list[tuple[int, int]]) -> Route:
    """Takes the van's visits out of `left`."""
    route, room = Route(depot, []), problem.capacity
    here, clock = depot, problem.places[depot].opens
    while True:
        choices = []
        for order, there in left:
            start = problem.start_of_service(here, clock, there)
            back = problem.start_of_service(there, start, depot)
            is_on_time = start <= problem.places[there].closes and back <= problem.places[depot].closes
            if is_on_time and problem.orders[order].load <= room:
                choices.append((problem.distance(here, there) + WAITING * start, order, there, start))
        if not choices:
            return route
        _, order, here, clock = min(choices)
        room -= problem.orders[order].load
        route.visits.append((order, here))
        left.remove((order, here))
