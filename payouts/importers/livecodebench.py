"""Imports LiveCodeBench's problems for code generation (arXiv 2403.07974). They have no solutions."""

import base64
import gzip
import json
import pickletools
import zlib
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter

from arena.errors import errors_at
from arena.files.rows import Id, read_distinct
from arena.files.tree import MAX_FOLDER_BYTES, File
from arena.testrun.calls.roles import SOLUTION
from payouts.importers.functions import SCRIPTS, FunctionName
from payouts.importers.writing import Draft, Value, flat_price_note, write_suite
from payouts.tasks.suite import DEFAULT_USD, MAX_SUITE_BYTES, Suite

NOTE = "LiveCodeBench's problems. They have no solutions, so nothing has shown that their cases are right."
RUNNER, CASE_SECONDS = "run_solution.py", 6.0
MAX_PLAIN_BYTES = 4096  # a larger case is stored gzipped
AROUND_A_STRING = {"PROTO", "FRAME", "MEMOIZE", "BINPUT", "PUT", "STOP"}


class Case(BaseModel):
    input: str
    output: str
    testtype: Literal["stdin", "functional"]


class Metadata(BaseModel):
    func_name: FunctionName | None = None


def _decoded(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


class Problem(BaseModel):
    question_id: Id
    question_title: str
    question_content: str = Field(min_length=1)
    contest_date: datetime
    starter_code: str = ""
    public_test_cases: Annotated[list[Case], BeforeValidator(_decoded), Field(min_length=1)]
    private_test_cases: str | list[Case]
    metadata: Annotated[Metadata, BeforeValidator(_decoded)] = Metadata()


def import_livecodebench(source: Path, folder: Path, price: float = DEFAULT_USD) -> tuple[Suite, list[str]]:
    problems = read_distinct(source, Problem, "question_id", MAX_SUITE_BYTES)
    drafts = (_draft(problem, source, price) for problem in problems)
    return write_suite(folder, drafts, f"{NOTE} {flat_price_note(price)}"), []


def private_cases(given: str | list[Case]) -> list[Case]:
    """Reads JSON, or takes it out of a compressed pickle without unpickling that. Raises ValueError."""
    if isinstance(given, list):
        return given
    try:
        if not given.lstrip().startswith("["):
            data = zlib.decompressobj().decompress(base64.b64decode(given), 4 * MAX_FOLDER_BYTES)
            [(kind, given)] = [
                (op.name, str(text))
                for op, text, _ in pickletools.genops(data)
                if op.name not in AROUND_A_STRING
            ]
            given = given if "UNICODE" in kind else ""
        return TypeAdapter(list[Case]).validate_json(given)
    except (ValueError, zlib.error):
        raise ValueError(
            "private_test_cases is neither a list of cases nor one packed string of them."
        ) from None


def _draft(problem: Problem, source: Path, price: float) -> Draft:
    method, runner = problem.metadata.func_name, (SCRIPTS / RUNNER).read_text()
    with errors_at(f"{source}: {problem.question_id}"):
        cases = problem.public_test_cases + private_cases(problem.private_test_cases)
        if any((case.testtype == "functional") != bool(method) for case in cases):
            raise ValueError("its cases must be functional if and only if its metadata has a func_name.")
    how = f"Finish the method `{method}`" if method else "Write a Python program that reads standard input"
    brief = f"# {problem.question_title}\n\n{problem.question_content}\n\n{how} in `{SOLUTION}`.\n"
    files: dict[str, str | File] = {"brief.md": brief, f"repo/{SOLUTION}": problem.starter_code}
    files |= {f"{folder}/{RUNNER}": runner for folder in ("repo", "hidden")}
    for number, case in enumerate(cases, start=1):
        for kind, text in (("in", case.input), ("out", case.output)):
            path, data = f"hidden/cases/{number}.{kind}", text.encode(errors="replace")
            if len(data) > MAX_PLAIN_BYTES:
                path, data = f"{path}.gz", gzip.compress(data, 3, mtime=0)
            files[path] = File(data)
    settings: dict[str, Value] = {
        "kind": "freelance",
        "price_usd": price,
        "date": problem.contest_date.date(),
        "grading": "io",
        "run": f"python -P {RUNNER} {method or ''}".strip(),
        "case_seconds": CASE_SECONDS,
    }
    return Draft(problem.question_id, settings | ({"compare": "json"} if method else {}), files)
