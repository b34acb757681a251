"""Holds what the importers of sets of functions share."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, model_validator

from arena.files.rows import Id
from arena.testrun.calls.cases import CASES
from arena.testrun.calls.roles import CHECK, REFERENCE, SOLUTION
from arena.testrun.calls.values import dump
from payouts.importers.writing import Draft, Value
from payouts.source.git_patch import patch_of

SCRIPTS = Path(__file__).parent / "scripts"
ABOUT_TESTS = re.compile(r"(^|_)(tests?|inputs?|outputs?|cases|checks?)(_|$)")
# These are examples or copies, by which no benchmark decides its score.
NOT_DECIDING = {"example_test", "challenge_test_list"}


def _identifier(name: str) -> str:
    if not (name := name.strip()).isidentifier():
        raise ValueError(f"{name!r:.60} is not the name of a Python function.")
    return name


FunctionName = Annotated[str, AfterValidator(_identifier)]
Inputs = Annotated[list[list[Any]], BeforeValidator(lambda given: given or [])]  # MBPP+ writes {} for none


class Row(BaseModel):
    """A row is refused if it has a field that may decide the score, and that the importer would not use."""

    task_id: Id

    @model_validator(mode="before")
    @classmethod
    def _refuse_unused(cls, row: dict[str, Any]) -> dict[str, Any]:
        for name in sorted(row.keys() - cls.model_fields.keys() - NOT_DECIDING):
            if row[name] and ABOUT_TESTS.search(name):
                hint = "Import the file in another format, or remove the field."
                raise ValueError(
                    f"the field {name!r:.60} may decide the score, and this format has no use for it. {hint}"
                )
        return row


def function_draft(
    id: str, name: str, prompt: str, solved: str, hidden: Mapping[str, str], settings: Mapping[str, Value]
) -> Draft:
    """Makes a task from the file that the entrant gets, and the same file with the solution."""
    files = {
        "brief.md": f"# Write `{name}`\n\n````python\n{prompt.strip()}\n````\n",
        f"repo/{SOLUTION}": prompt,
        f"hidden/{REFERENCE}": solved,
        "solution.patch": patch_of(SOLUTION, prompt, solved),
        **{f"hidden/{path}": text for path, text in hidden.items()},
    }
    return Draft(id, {"kind": "freelance", "grading": "function", "entry_point": name, **settings}, files)


def compared_on(cases: Iterable[object], rules: str, rule: str, tolerance: float = 0) -> dict[str, str]:
    """Returns the hidden files that compare a function with the reference, by one rule of a script."""
    check = f"{(SCRIPTS / rules).read_text()}\n\nTOLERANCE, agrees = {tolerance!r}, {rule}\n"
    return {CHECK: check, CASES: "".join(f"{dump(case).decode()}\n" for case in cases)}
