"""Runs a codebase's tests once, in a fresh sandbox."""

import json
import random
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import BaseModel, ValidationError

from arena.files.tree import LINK, File, Tree, changed_files, changed_paths, content_id, text_file
from arena.guest.trees import Unsaveable
from arena.sandbox.interface import GUEST_PATH, WORKSPACE, Sandbox, Spec, share_code
from arena.sandbox.shell import Result, Shell
from arena.testrun.junit import TestResult, junit_name, read_reports
from arena.testrun.protected import ProtectedFiles, is_shared_config

PLUGIN = "arena/testrun/plugin"
LAUNCHER = f"{GUEST_PATH}/{PLUGIN}/prizefight_run.py"
PYTEST = f"python {LAUNCHER} pytest"
GATHER = r"find . -type f -name '*.xml' -newer /checks/started -exec cp --backup=numbered {} /checks/out \;"
MAX_REPORT_BYTES = 64 * 2**20
MAX_CANARIES = 5
CANARY = "\n\n\ndef {name}():\n    assert sorted([2, 1]) == [2, 1]\n"
DJANGO_CANARY = """


class {owner}(__import__("django.test").test.SimpleTestCase):
    def {name}(self):
        self.assertEqual(sorted([2, 1]), [2, 1])
"""


class RunnerReport(BaseModel, frozen=True):
    """Holds what the plugin observed inside the test runner."""

    changes: frozenset[str]  # the changes to the runner, and the files that its hooks come from
    test_files: frozenset[str]  # the files in which a test ran
    doctests: dict[str, str]  # each doctest's text, by its id
    titles: dict[str, str] = {}  # what Django prints for each test, by its name

    @classmethod
    def joined(cls, reports: Iterable["RunnerReport | None"]) -> "RunnerReport | None":
        """Combines the reports of several processes or runs. Returns None if there are none."""
        parts = [report for report in reports if report]
        if not parts:
            return None
        return cls(
            changes=frozenset().union(*(part.changes for part in parts)),
            test_files=frozenset().union(*(part.test_files for part in parts)),
            doctests={id: text for part in parts for id, text in part.doctests.items()},
            titles={name: title for part in parts for name, title in part.titles.items()},
        )


@dataclass(frozen=True)
class Report:
    tests: dict[str, TestResult]
    canaries: dict[str, TestResult]  # the canaries that appear in the report
    runner_report: RunnerReport | None  # None if no pytest ran to its end
    restored: list[str]  # the entrant's changes that were undone
    run: Result


@dataclass(frozen=True)
class TestRun:
    protected: ProtectedFiles
    command: str | None = None  # pytest by default; any other must write JUnit XML
    hidden: tuple[str, ...] = ()  # the paths that the entrant never saw
    extras: dict[str, Tree] = field(default_factory=dict)  # more trees for the sandbox, by folder
    spec: Spec = field(default_factory=Spec)
    doctests: dict[str, str] = field(default_factory=dict)
    runner: Literal["pytest", "django", "sympy"] = "pytest"  # used if there is no command
    files: tuple[str, ...] = ()  # the files for that runner to run; empty means all

    def with_reference(self, reference_run: RunnerReport | None) -> "TestRun":
        """Returns a copy that knows which tests the solution's run had, instead of guessing from names."""
        if reference_run is None:
            return self
        protected = replace(self.protected, collected=reference_run.test_files)
        return replace(self, protected=protected, doctests=reference_run.doctests)

    def run(self, sandbox: Sandbox, submission: Tree, seconds: float) -> Report:
        reference, restored = self.protected.reference, self.protected.restore(submission)
        test_files = [p for p in self.protected.test_files if p.endswith(".py") and p in self.protected]
        canary_files = sorted(test_files, key=lambda p: (p not in self.hidden, p))[:MAX_CANARIES]
        files, canaries = _add_canaries(restored, canary_files, self.runner == "django")
        configs = [*filter(is_shared_config, changed_paths(submission, restored))]
        plan = {
            "configs": configs,
            "canaries": [name.rpartition("::")[2] for name in canaries],
            "doctests": self.doctests,
            "guarded": [path for path in files if path.endswith(".py") and path in self.protected],
            "ignored": [path for path in files if path.endswith(".py") and path not in reference],
        }
        inputs = {"plan.json": text_file(json.dumps(plan)), "out/.keep": text_file("")}
        for version, tree in {"submitted": submission, "reference": restored}.items():
            paths = (path for path in configs if path in tree and tree[path].mode != LINK)
            inputs |= {f"{version}/{path}": tree[path] for path in paths}

        run, out = self._execute(sandbox, {WORKSPACE: files, "/checks": inputs, **self.extras}, seconds)
        results = read_reports(file.data for name, file in out.items() if ".xml" in name)
        return Report(
            tests={name: result for name, result in results.items() if name not in canaries},
            canaries={name: results[name] for name in canaries if name in results},
            runner_report=RunnerReport.joined(_runner_reports(out)),
            restored=[path for path in changed_files(restored, submission) if path not in configs],
            run=run,
        )

    def _execute(self, sandbox: Sandbox, trees: dict[str, Tree], seconds: float) -> tuple[Result, Tree]:
        script = [
            "rm -rf .git",  # an image's own history may hold the fix
            f"export JUNIT_XML=/checks/out/junit.xml PYTHONPATH={GUEST_PATH}/{PLUGIN}",
            "export PYTEST_ADDOPTS='-p prizefight_plugin'",
        ]
        if self.command:
            script += ["touch /checks/started; sleep 0.02", f"bash -c {shlex.quote(self.command)}", GATHER]
        else:
            script += [shlex.join(["python", LAUNCHER, self.runner, *self.files])]
        shared = {**self.spec.shared, **share_code(PLUGIN)}
        with Shell.with_files(sandbox, replace(self.spec, shared=shared), trees) as shell:
            run = shell.run("\n".join(script), seconds)
            try:
                return run, shell.get(MAX_REPORT_BYTES, "/checks/out")
            except Unsaveable:
                return run, {}


def _runner_reports(out: Tree) -> Iterator[RunnerReport]:
    for name, file in out.items():
        if name.endswith(".monitor"):
            with suppress(ValidationError):
                yield RunnerReport.model_validate_json(file.data)


def _add_canaries(tree: Tree, paths: Iterable[str], django: bool) -> tuple[Tree, list[str]]:
    """Adds a canary to each of these files, and returns the tree and the canaries' reported names.

    A canary is a test that must fail, with a name like those of the tests around it. If one passes, the
    runner or its report has been tampered with.
    """
    planted, names = dict(tree), []
    for path in paths:
        data, mode = tree[path]
        if mode != LINK:
            name = _canary_name(data)
            owner = name.title().replace("_", "")
            canary = (DJANGO_CANARY if django else CANARY).format(name=name, owner=owner)
            planted[path] = File(data + canary.encode(), mode)
            names.append(junit_name("::".join([path, owner, name] if django else [path, name])))
    return planted, names


def _canary_name(source: bytes) -> str:
    """Names a canary. A file always gets the same name, so the solution's run shows which get collected."""
    rng, name = random.Random(content_id(source)), "test"
    words = b"_".join(re.findall(rb"def test_?(\w+)", source)).decode().split("_")
    while name.count("_") < 4 or name.encode() in source:
        name += f"_{rng.choice(words) or 'case'}"
    return name
