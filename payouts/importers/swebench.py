"""Imports SWE-bench's Python instances (arXiv 2310.06770), to run in their images or from a clone."""

import glob
import json
import re
from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from arena.errors import UserError
from arena.files.rows import Id, read_distinct
from arena.testrun.protected import RUNNER_FILE, is_shared_config
from payouts.graders.swebench import DJANGO
from payouts.importers.writing import Draft, Unsupported, Value, draft_each, flat_price_note, write_suite
from payouts.source.patches import paths_in
from payouts.tasks.sources import missing_commits
from payouts.tasks.suite import DEFAULT_USD, Suite

NOTE = "{} of the {} SWE-bench instances in the source, graded by Prizefight's rules {}."
RUNNERS = {"django/django": "django", "sympy/sympy": "sympy"}
# These projects keep their test runner among their source, where an entrant could change it.
RUNNER_FILES = {
    "pytest": [],
    "django": [f"django/test/{name}.py" for name in ("__init__", "runner", "testcases")],
    "sympy": [
        *("bin/test", "bin/get_sympy.py", "sympy/testing/__init__.py"),
        *(f"sympy/{path}/{name}.py" for path in ("testing", "utilities") for name in ("runtests", "pytest")),
    ],
}
COMPILED = (".c", ".h", ".cc", ".cpp", ".pyx", ".pxd", ".pxi", ".tp", ".f", ".f90", ".rs")
OUTSIDE_PATH = re.compile(r"^[-/@]|(^|/)\.\.(/|$)|\0")
CONDA = "/opt/miniconda3/envs/testbed"
TEST_MINUTES = 30.0  # as in SWE-bench's harness


def _names(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise ValueError("it must be a list of tests, or such a list as a JSON string.") from None


class Instance(BaseModel, coerce_numbers_to_str=True):
    instance_id: Id
    repo: str
    base_commit: str = Field(pattern=r"^[0-9a-f]{7,64}$")
    patch: str
    test_patch: str
    problem_statement: str
    FAIL_TO_PASS: Annotated[list[str], BeforeValidator(_names)]
    PASS_TO_PASS: Annotated[list[str], BeforeValidator(_names)]
    created_at: Annotated[datetime | None, BeforeValidator(lambda value: value or None)] = None
    version: str | None = None
    image: str | None = None

    @property
    def runner(self) -> str:
        return RUNNERS.get(self.repo, "pytest")

    def tests(self, names: list[str]) -> list[str]:
        """Removes scraps of pytest's output, such as `[100%]`, that SWE-bench took for tests."""
        return [name for name in names if self.runner != "pytest" or re.match(r"\w|.*::", name)]

    @property
    def test_files(self) -> list[str]:
        names = [*self.FAIL_TO_PASS, *self.PASS_TO_PASS]
        files = [path for path, kept in paths_in(self.test_patch).items() if kept and path.endswith(".py")]
        if self.runner == "pytest":
            named = [name.partition("::")[0] for name in names if "::" in name]
            files = named if len(named) == len(self.tests(names)) else named + files
        elif self.runner == "django":
            files = [path for path in files if path.startswith("tests/")]
            for method, owner in (found.groups() for found in map(DJANGO.fullmatch, names) if found):
                module = owner.removesuffix(f".{method}").rpartition(".")[0]
                files.append(f"tests/{module.replace('.', '/')}.py")
        return sorted({*files})

    def obstacle(self, in_image: bool) -> str | None:
        """Says why the instance can't be graded reliably, if it can't."""
        fixed, files = paths_in(self.patch), self.test_files
        if any(map(OUTSIDE_PATH.search, (*fixed, *paths_in(self.test_patch), *files))):
            return "a path leads out of the repository"
        if not (self.problem_statement.strip() and fixed and self.tests(self.FAIL_TO_PASS)):
            return "missing a description, a fix or a test that must turn green"
        if not any(path.endswith(".py") for path in files):
            return "the tests are not in Python"
        if self.repo == "pytest-dev/pytest" or not fixed.keys().isdisjoint(RUNNER_FILES[self.runner]):
            return "the code to be fixed is the test runner, which would judge itself"
        if any(path.endswith(COMPILED) for path in fixed):
            return "the fix is in compiled code, which grading does not rebuild"
        if in_image and self.runner == "django" and (self.version or "").startswith(("1.", "2.")):
            return "the image has Python 3.5, and grading needs 3.6"
        return None


def import_swebench(
    source: Path, folder: Path, repo: Path | None = None, setup: str | None = None, price: float = DEFAULT_USD
) -> tuple[Suite, list[str]]:
    if setup and not repo:
        raise UserError("--setup prepares a clone, so it needs --repo. An image is already set up.")
    rows = read_distinct(source, Instance, "instance_id")
    missing = missing_commits(repo, [row.base_commit for row in rows]) if repo else []

    def draft(row: Instance) -> Draft:
        if row.base_commit in missing:
            raise Unsupported(f"the commit is not in {repo}")
        if reason := row.obstacle(in_image=not repo):
            raise Unsupported(reason)
        return _draft(row, {"price_usd": price, **_location(row, repo, setup)})

    drafts, remarks = draft_each(rows, lambda row: row.instance_id, draft)
    if not drafts:
        raise UserError(" ".join([f"{source}: no instance can be imported.", *remarks]))
    note = NOTE.format(len(drafts), len(rows), "from a clone" if repo else "in their images")
    return write_suite(folder, drafts, f"{note} {flat_price_note(price)}"), remarks


def _location(row: Instance, clone: Path | None, setup: str | None) -> dict[str, Value]:
    if clone:
        return {"git": str(clone.resolve()), "commit": row.base_commit, **({"setup": setup} if setup else {})}
    name = row.instance_id.lower().replace("__", "_1776_")
    builds = "build" not in "/".join(["", *paths_in(row.patch), *paths_in(row.test_patch)]).split("/")
    return {
        "image": row.image or f"swebench/sweb.eval.x86_64.{name}:latest",
        "workdir": "/testbed",
        "env.PATH": f"{CONDA}/bin:$PATH",
        "env.CONDA_PREFIX": CONDA,
        "leave_out": ["build"] if builds else [],  # a compiler's output can be very large
    }


def _draft(row: Instance, more: dict[str, Value]) -> Draft:
    """Puts the test patch into the solution, because the solution's version of a protected file counts."""
    tests = paths_in(row.test_patch)
    fixed = [path for path in paths_in(row.patch) if path not in tests]
    work = [p for p in fixed if not is_shared_config(p) and not RUNNER_FILE.fullmatch(Path(p).name)]
    settings: dict[str, Value] = {
        "kind": "freelance",
        **({"date": row.created_at.date()} if row.created_at else {}),
        **more,
        "grading": "swebench",
        "runner": row.runner,
        "test_minutes": TEST_MINUTES,
        "test_files": row.test_files,
        "protected": [*map(glob.escape, tests), *RUNNER_FILES[row.runner]],
        "editable": [*map(glob.escape, work)],
        "fail_to_pass": row.tests(row.FAIL_TO_PASS),
        "pass_to_pass": row.tests(row.PASS_TO_PASS),
    }
    solution = "".join(patch.removesuffix("\n") + "\n" for patch in (row.patch, row.test_patch) if patch)
    return Draft(row.instance_id, settings, {"brief.md": row.problem_statement, "solution.patch": solution})
