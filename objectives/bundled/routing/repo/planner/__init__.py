from planner.construct import nearest_first
from planner.improve import reverse_segments
from planner.problem import Problem


def plan(day: dict) -> list[list[int]]:
    problem = Problem(day)
    routes = [reverse_segments(problem, route) for route in nearest_first(problem)]
    return [[place - 1 for place in route] for route in routes]
