"""Imports HumanEval (arXiv 2107.03374), HumanEval+ (arXiv 2305.01210), and other sets of the same shape."""

import re
from pathlib import Path

from pydantic import Field

from arena.files.rows import read_distinct
from arena.testrun.calls.roles import CHECK
from payouts.importers.functions import FunctionName, Inputs, Row, compared_on, function_draft
from payouts.importers.writing import Draft, Value, flat_price_note, write_suite
from payouts.tasks.suite import DEFAULT_USD, Suite

NOTE = "Functions in HumanEval's form, each called by its checks from another process."
UNITTEST_NOTE = "Functions whose tests run in the same module, so their dollars are unchecked."


class Problem(Row):
    prompt: str = Field(min_length=1)
    entry_point: FunctionName
    canonical_solution: str = Field(min_length=1)
    test: str = Field(min_length=1)
    base_input: Inputs = Field([])
    plus_input: Inputs = Field([])
    atol: float = Field(0, ge=0, allow_inf_nan=False)

    @property
    def is_unittest(self) -> bool:
        return bool(re.search(r"(?m)^class TestCases\b", self.test)) and "def check(" not in self.test


def import_humaneval(source: Path, folder: Path, price: float = DEFAULT_USD) -> tuple[Suite, list[str]]:
    problems = read_distinct(source, Problem, "task_id")
    note = UNITTEST_NOTE if any(problem.is_unittest for problem in problems) else NOTE
    drafts = (_draft(problem, price) for problem in problems)
    return write_suite(folder, drafts, f"{note} {flat_price_note(price)}"), []


def _draft(problem: Problem, price: float) -> Draft:
    prompt, name, hidden = problem.prompt, problem.entry_point, {CHECK: problem.test}
    settings: dict[str, Value] = {"price_usd": price}
    if cases := problem.base_input + problem.plus_input:
        rule = "is_root" if name == "find_zero" else "equal"
        hidden = compared_on(cases, "evalplus_rules.py", rule, problem.atol)
    elif problem.is_unittest:
        settings["grading"] = "unittest"
    solved = prompt + problem.canonical_solution
    return function_draft(problem.task_id, name, prompt, solved, hidden, settings)
