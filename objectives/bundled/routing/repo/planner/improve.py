"""Shortens a route without changing which visits are on it."""

from planner.problem import Problem, Route

LONGEST = 6  # the most visits in a segment


def reverse_segments(problem: Problem, route: Route) -> Route:
    length = problem.length(route)
    for first in range(len(route.visits)):
        for end in range(first + 2, min(first + LONGEST, len(route.visits)) + 1):
            visits = route.visits
            changed = Route(route.depot, visits[:first] + visits[first:end][::-1] + visits[end:])
            if problem.length(changed) < length and problem.is_on_time(changed):
                route, length = changed, problem.length(changed)
    return route
