"""Shortens a route without changing which stops are on it."""

from itertools import combinations

from planner.problem import Problem


def reverse_segments(problem: Problem, route: list[int]) -> list[int]:
    length = problem.length(route)
    for first, last in combinations(range(len(route)), 2):
        changed = route[:first] + route[first : last + 1][::-1] + route[last + 1 :]
        if problem.length(changed) < length and problem.is_feasible(changed):
            route, length = changed, problem.length(changed)
    return route
