"""Imports HumanEval (arXiv 2107.03374), and other sets of the same shape."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from arena.files.rows import Id, read_distinct
from arena.testrun.calls.roles import CHECK, REFERENCE, SOLUTION
from payouts.importers.writing import DEFAULT_USD, Draft, flat_price_note, write_suite
from payouts.source.patches import whole_file_patch
from payouts.tasks.suite import Suite

NOTE = "Functions in HumanEval's form, each called by its checks from another process."


def _identifier(name: str) -> str:
    if not (name := name.strip()).isidentifier():
        raise ValueError(f"{name!r:.60} is not the name of a Python function.")
    return name


class Problem(BaseModel):
    task_id: Id
    prompt: str = Field(min_length=1)
    entry_point: Annotated[str, AfterValidator(_identifier)]
    canonical_solution: str = Field(min_length=1)
    test: str = Field(min_length=1)


def import_humaneval(source: Path, folder: Path, price: float = DEFAULT_USD) -> tuple[Suite, list[str]]:
    drafts = [_draft(problem, price) for problem in read_distinct(source, Problem, "task_id")]
    return write_suite(folder, drafts, f"{NOTE} {flat_price_note(price)}"), []


def _draft(problem: Problem, price: float) -> Draft:
    prompt, name = problem.prompt, problem.entry_point
    solved = prompt + problem.canonical_solution
    files = {
        "brief.md": f"# Write `{name}`\n\n````python\n{prompt.strip()}\n````\n",
        f"repo/{SOLUTION}": prompt,
        f"hidden/{CHECK}": problem.test,
        f"hidden/{REFERENCE}": solved,
        "solution.patch": whole_file_patch(SOLUTION, prompt, solved),
    }
    settings = {"kind": "freelance", "grading": "function", "entry_point": name}
    return Draft(problem.task_id, {**settings, "price_usd": price}, files)
