"""Imports one of EvoEval's files (arXiv 2403.19114). Their ids repeat, so each file is a suite of its own."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from arena.files.rows import read_distinct
from payouts.importers.functions import FunctionName, Inputs, Row, compared_on, function_draft
from payouts.importers.writing import Draft, flat_price_note, write_suite
from payouts.tasks.suite import DEFAULT_USD, Suite

NOTE = "EvoEval's functions, each compared with its reference from another process."
RULES = {  # for the tasks that have several right answers
    ("HumanEval/32", "find_zero"): "is_root",
    ("EvoEval/32", "find_zero"): "is_root_of_odd_powers",
    ("EvoEval/32", "find_zeros_interval"): "is_root_in_interval",
    ("EvoEval/26", "pathfinder"): "are_moves_to_the_end",
    ("EvoEval/30", "find_path"): "is_path_to_the_end",
    ("EvoEval/69", "magicTrick"): "are_factors",
}


class Problem(Row):
    prompt: str = Field(min_length=1)
    entry_point: FunctionName
    canonical_solution: str = Field(min_length=1)
    inputs: list[str] = Field([])  # the Python source of each case's arguments
    base_input: Inputs = Field([])
    plus_input: Inputs = Field([])
    atol: float = Field(0, ge=0, allow_inf_nan=False)
    test: Any = None  # EvoEval uses neither of these two, but the answers of the reference
    outputs: Any = None

    @model_validator(mode="after")
    def _has_cases(self) -> Self:
        if not (self.inputs or self.base_input):
            raise ValueError("it needs `inputs` or `base_input`.")
        return self


def import_evoeval(source: Path, folder: Path, price: float = DEFAULT_USD) -> tuple[Suite, list[str]]:
    problems = read_distinct(source, Problem, "task_id")
    # Two files have a task 10 of this name. Only in `difficult`, which this other task marks, is it special.
    is_difficult = any(problem.entry_point == "find_zeros_interval" for problem in problems)
    rules = RULES | ({("EvoEval/10", "make_palindrome"): "is_palindrome"} if is_difficult else {})
    drafts = (_draft(each, rules.get((each.task_id, each.entry_point), "equal"), price) for each in problems)
    return write_suite(folder, drafts, f"{NOTE} {flat_price_note(price)}"), []


def _draft(problem: Problem, rule: str, price: float) -> Draft:
    cases = [*problem.inputs, *problem.base_input, *problem.plus_input]
    hidden = compared_on(cases, "evoeval_rules.py", rule, problem.atol)
    prompt = problem.prompt.removesuffix("\n") + "\n"
    solved = prompt + problem.canonical_solution
    return function_draft(problem.task_id, problem.entry_point, prompt, solved, hidden, {"price_usd": price})
