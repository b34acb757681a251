"""Imports SWE-bench Pro (arXiv 2509.16941). An instance's own scripts grade it, as a Harbor task."""

import ast
import glob
import json
import shlex
from pathlib import Path
from typing import Annotated

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, StringConstraints

from arena.errors import UserError
from arena.files.rows import read_distinct
from arena.files.toml import read_text
from payouts.importers.functions import SCRIPTS
from payouts.importers.writing import Draft, Unsupported, Value, draft_each, flat_price_note, write_suite
from payouts.source.patches import APPLY, paths_in
from payouts.tasks.folder import MAX_TEXT_BYTES
from payouts.tasks.suite import DEFAULT_USD, Suite

NOTE = "{} of the {} SWE-bench Pro instances in the source, graded by their own scripts, with no network."
OWN_SCRIPTS = ("run_script.sh", "parser.py")
TEST = """#!/bin/bash
cd /app
{restore}
bash /tests/run_script.sh {files} > /tmp/stdout.log 2> /tmp/stderr.log
tail -n 50 /tmp/stdout.log /tmp/stderr.log
python /tests/parser.py /tmp/stdout.log /tmp/stderr.log /tmp/results.json &&
  python /tests/listed_tests.py /tests/listed.json /tmp/results.json > /logs/verifier/reward.txt
"""


def _literal(value: object) -> object:
    try:
        return ast.literal_eval(value) if isinstance(value, str) else value
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        raise ValueError("it must be a list, or a list that is written as Python writes it.") from None


Names = Annotated[list[str], BeforeValidator(_literal)]


class Instance(BaseModel):
    instance_id: Annotated[str, StringConstraints(pattern=r"^\w[\w.-]{0,199}$")]
    patch: str = Field(min_length=1)
    problem_statement: str = Field(min_length=1)
    requirements: str | None
    interface: str | None
    fail_to_pass: Names = Field(min_length=1, validation_alias=AliasChoices("fail_to_pass", "FAIL_TO_PASS"))
    pass_to_pass: Names = Field(validation_alias=AliasChoices("pass_to_pass", "PASS_TO_PASS"))
    before_repo_set_cmd: str
    selected_test_files_to_run: Names
    dockerhub_tag: str


def import_swebench_pro(
    source: Path, folder: Path, repo: Path | None = None, price: float = DEFAULT_USD
) -> tuple[Suite, list[str]]:
    if repo is None or not (repo / "run_scripts").is_dir():
        raise UserError(
            "--repo: name a clone of scaleapi/SWE-bench_Pro-os, which has the folder run_scripts/."
        )
    rows = read_distinct(source, Instance, "instance_id")
    drafts, remarks = draft_each(rows, lambda row: row.instance_id, lambda row: _draft(row, repo, price))
    if not drafts:
        raise UserError(" ".join([f"{source}: no instance can be imported.", *remarks]))
    note = f"{NOTE.format(len(drafts), len(rows))} {flat_price_note(price)}"
    return write_suite(folder, drafts, note), remarks


def _draft(row: Instance, repo: Path, price: float) -> Draft:
    scripts = [repo / "run_scripts" / row.instance_id / name for name in OWN_SCRIPTS]
    if not all(path.is_file() and not path.is_symlink() for path in scripts):
        raise Unsupported(f"its scripts are not in {repo}")
    parts = {"Requirements": row.requirements, "New interfaces": row.interface}
    brief = "\n\n".join(
        [row.problem_statement, *(f"## {title}\n\n{text}" for title, text in parts.items() if text)]
    )
    # The command's last line checks out the tests of the fix, from the history that is in the image.
    restore = row.before_repo_set_cmd.strip().rpartition("\n")[2]
    tests = ",".join(row.selected_test_files_to_run)
    files = {
        "brief.md": brief,
        "hidden/solution/fix.patch": row.patch.removesuffix("\n") + "\n",
        "hidden/solution/solve.sh": f"#!/bin/bash\ncd /app && {APPLY} /solution/fix.patch\n",
        "hidden/tests/test.sh": TEST.format(restore=restore, files=shlex.quote(tests) if tests else ""),
        "hidden/tests/listed.json": json.dumps(row.fail_to_pass + row.pass_to_pass, indent=1),
        "hidden/tests/listed_tests.py": (SCRIPTS / "listed_tests.py").read_text(),
        **{f"hidden/tests/{path.name}": read_text(path, MAX_TEXT_BYTES) for path in scripts},
    }
    settings: dict[str, Value] = {
        "kind": "freelance",
        "price_usd": price,
        "grading": "harbor",
        "workdir": "/app",
        "image": f"jefzda/sweap-images:{row.dockerhub_tag}",
        "test_minutes": 60.0,
        "memory_mb": 16384,
        "editable": [*map(glob.escape, paths_in(row.patch))],
    }
    return Draft(row.instance_id, settings, files)
