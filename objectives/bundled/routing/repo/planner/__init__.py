from planner.construct import nearest_first
from planner.improve import reverse_segments
from planner.problem import Problem


def plan(day: dict) -> list[dict]:
    problem = Problem(day)
    return [reverse_segments(problem, route)._asdict() for route in nearest_first(problem)]
