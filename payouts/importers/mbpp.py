"""Imports MBPP (arXiv 2108.07732), its sanitised file, and MBPP+ (arXiv 2305.01210)."""

import ast
import re
from collections.abc import Callable
from itertools import chain, repeat
from pathlib import Path
from textwrap import indent
from typing import Any, Self

from pydantic import AliasChoices, Field, model_validator

from arena.files.rows import read_distinct
from arena.testrun.calls.roles import CHECK
from payouts.importers.functions import FunctionName, Inputs, Row, compared_on, function_draft
from payouts.importers.writing import Draft, flat_price_note, write_suite
from payouts.source.python import last_name, nodes_in, parse_python
from payouts.tasks.suite import DEFAULT_USD, Suite

NOTE = "MBPP's functions, each called by its checks from another process."
TEST_SPLIT = range(11, 511)
RUN_SCRIPT = "\n\ndef check(candidate):\n    exec(SCRIPT, {**globals(), **locals()})\n"
RULES = {
    "same_set": (2, 7, 111, 140, 232, 249, 579, 769),
    "both_found": (737, 787, 794),
    "anything": (164,),
    "equal_or_zero": (295,),
    "equal_or_padded_digits": (558,),
    "equal_or_upright_pyramid": (581,),
}


def _pairs(rows: list[Any]) -> list[tuple[Any, ...]]:
    return [*map(tuple, rows)]


def _deep(value: Any) -> Any:
    return tuple(map(_deep, value)) if isinstance(value, list) else value


def _same(value: Any) -> Any:
    return value


# JSON has no tuples, sets or complex numbers. Each row has a function for each argument, of which the last
# is also for the rest, and the tasks whose arguments need them.
Types = tuple[Callable[[Any], object], ...]
ARGUMENTS: list[tuple[Types, tuple[int, ...]]] = [
    ((tuple,), (2, 116, 132, 143, 222, 261, 273, 394, 399, 421, 424, 429, 470, 560, 579, 596, 616, 630, 726)),
    ((tuple,), (740, 744, 809)),
    ((_pairs,), (63, 64, 70, 94, 120, 237, 272, 299, 400, 409, 417, 438, 473, 614, 780)),
    ((_pairs, _same), (75, 413, 444, 753)),
    ((_same, tuple), (106, 750)),
    ((tuple, _same), (250, 307, 405, 446, 617, 720, 763, 808)),
    ((lambda rows: tuple(_pairs(rows)),), (259, 401, 445)),
    ((lambda items: tuple(tuple(each) if isinstance(each, list) else each for each in items),), (278,)),
    ((lambda items: [set(each) if each and isinstance(each, list) else {} for each in items],), (115,)),
    ((lambda table: {key: tuple(value) for key, value in table.items()}, _same), (722,)),
    ((float, complex), (124,)),
    ((complex,), (252,)),
    ((_deep,), (580, 615, 791)),
]


class Problem(Row):
    prompt: str = Field(min_length=1, validation_alias=AliasChoices("prompt", "text"))
    code: str = Field(min_length=1, validation_alias=AliasChoices("canonical_solution", "code"))
    entry_point: FunctionName | None = None
    test_list: list[str] = Field([])
    test_setup_code: str = ""
    test_imports: list[str] = Field([])
    test: str = ""  # MBPP+ in MBPP's form has a whole script
    base_input: Inputs = Field([])
    plus_input: Inputs = Field([])
    atol: float = Field(0, ge=0, allow_inf_nan=False)

    @property
    def number(self) -> int | None:
        return int(found[2]) if (found := re.fullmatch(r"(Mbpp/)?(\d{1,9})", self.task_id)) else None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        """Finds the function that the first assertion calls, and gives the arguments their types."""
        defined = re.findall(r"(?m)^def (\w+)", self.code)
        calls = (
            node for node in nodes_in(parse_python("\n".join(self.test_list))) if isinstance(node, ast.Call)
        )
        self.entry_point = self.entry_point or next(
            (name for name in map(last_name, calls) if name in defined), None
        )
        if not (self.entry_point and (self.test_list or self.base_input or self.plus_input)):
            raise ValueError(
                "it needs a `test_list` that calls a function of its code, or inputs and an `entry_point`."
            )
        types = next((types for types, numbers in ARGUMENTS if self.number in numbers), (_same,))
        try:
            for case in (*self.base_input, *self.plus_input):
                case[:] = [
                    kind(each) for kind, each in zip(chain(types, repeat(types[-1])), case, strict=False)
                ]
        except (TypeError, AttributeError):
            raise ValueError(f"its inputs are not of the shape that {self.task_id} has in MBPP+.") from None
        return self


def import_mbpp(source: Path, folder: Path, price: float = DEFAULT_USD) -> tuple[Suite, list[str]]:
    problems, remarks = read_distinct(source, Problem, "task_id"), []
    tested = [each for each in problems if each.number in TEST_SPLIT or each.test or not each.test_list]
    if 0 < len(tested) < len(problems):
        remarks.append(
            f"Left out {len(problems) - len(tested)} tasks that are not in the test split, 11 to 510."
        )
    drafts = (_draft(problem, price) for problem in tested or problems)
    return write_suite(folder, drafts, f"{NOTE} {flat_price_note(price)}"), remarks


def _draft(problem: Problem, price: float) -> Draft:
    id = problem.task_id if problem.number is None else f"Mbpp/{problem.number}"
    name = str(problem.entry_point)
    if cases := problem.base_input + problem.plus_input:
        rule = next((rule for rule, numbers in RULES.items() if problem.number in numbers), "equal")
        prompt, hidden = problem.prompt, compared_on(cases, "evalplus_rules.py", rule, problem.atol)
    else:
        told = [problem.prompt, "", *filter(None, [problem.test_setup_code]), *problem.test_list]
        prompt = indent("\n".join(told).replace("\r", ""), "# ", lambda _: True) + "\n"
        tests = [problem.test] if problem.test else problem.test_list
        script = "\n".join([*problem.test_imports, f"{name} = candidate", problem.test_setup_code, *tests])
        hidden = {CHECK: f"SCRIPT = {script!r}\n{RUN_SCRIPT}"}
    return function_draft(id, name, prompt, prompt + problem.code, hidden, {"price_usd": price})
