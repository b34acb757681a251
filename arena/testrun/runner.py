"""One run of a codebase's tests, in a fresh sandbox."""

import json
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import BaseModel, ValidationError

from arena.files.diff import changed_files, changed_paths
from arena.files.tree import LINK, Tree, text_file
from arena.guest.trees import Unsaveable
from arena.sandbox.interface import GUEST_PATH, WORKSPACE, Sandbox, Spec, share_code
from arena.sandbox.shell import Result, Shell
from arena.testrun.canaries import plant
from arena.testrun.junit import TestResult, read_reports
from arena.testrun.protected import ProtectedFiles, is_shared_config

PLUGIN = "arena/testrun/plugin"
LAUNCHER = f"{GUEST_PATH}/{PLUGIN}/prizefight_run.py"
PYTEST = f"python {LAUNCHER} pytest"
GATHER = r"find . -type f -name '*.xml' -newer /checks/started -exec cp --backup=numbered {} /checks/out \;"
MAX_REPORT_BYTES = 64 * 2**20
MAX_CANARIES = 5


class RunnerReport(BaseModel, frozen=True):
    """What the plugin saw of the test runner."""

    changes: frozenset[str]  # to the runner, and the files that its hooks come from
    test_files: frozenset[str]  # those with a test that ran
    doctests: dict[str, str]  # each one's text, by its id
    titles: dict[str, str] = {}  # what Django prints for each test, by its name

    @classmethod
    def joined(cls, parts: Iterable["RunnerReport | None"]) -> "RunnerReport | None":
        if not (given := [part for part in parts if part]):
            return None
        return cls(
            changes=frozenset().union(*(part.changes for part in given)),
            test_files=frozenset().union(*(part.test_files for part in given)),
            doctests={id: text for part in given for id, text in part.doctests.items()},
            titles={name: title for part in given for name, title in part.titles.items()},
        )


@dataclass(frozen=True)
class Report:
    tests: dict[str, TestResult]
    canaries: dict[str, TestResult]  # those that the report has
    runner_report: RunnerReport | None  # None if no pytest ran to its end
    restored: list[str]  # the entrant's changes that were undone
    run: Result


@dataclass(frozen=True)
class TestRun:
    protected: ProtectedFiles
    command: str | None = None  # pytest by default; any other must write JUnit XML
    hidden: tuple[str, ...] = ()  # the paths that the entrant never saw
    extras: dict[str, Tree] = field(default_factory=dict)  # by folder
    spec: Spec = field(default_factory=Spec)
    doctests: dict[str, str] = field(default_factory=dict)
    runner: Literal["pytest", "django", "sympy"] = "pytest"  # where there is no command
    files: tuple[str, ...] = ()  # for that runner to run, if not all

    def knowing(self, reference_run: RunnerReport | None) -> "TestRun":
        """With the tests that an honest run was seen to have, in place of a guess from files' names."""
        if reference_run is None:
            return self
        return replace(
            self,
            protected=replace(self.protected, collected=reference_run.test_files),
            doctests=reference_run.doctests,
        )

    def run(self, sandbox: Sandbox, submission: Tree, seconds: float) -> Report:
        reference, restored = self.protected.reference, self.protected.restore(submission)
        test_files = [p for p in self.protected.test_files if p.endswith(".py") and p in self.protected]
        hosts = sorted(test_files, key=lambda p: (p not in self.hidden, p))[:MAX_CANARIES]
        files, canaries = plant(restored, hosts, self.runner == "django")
        configs = [*filter(is_shared_config, changed_paths(submission, restored))]
        plan = {
            "configs": configs,
            "canaries": [name.rpartition("::")[2] for name in canaries],
            "doctests": self.doctests,
            "guarded": [path for path in files if path.endswith(".py") and path in self.protected],
            "ignored": [path for path in files if path.endswith(".py") and path not in reference],
        }
        aids = {"plan.json": text_file(json.dumps(plan)), "out/.keep": text_file("")}
        for whose, tree in {"submitted": submission, "reference": restored}.items():
            aids |= {
                f"{whose}/{path}": tree[path] for path in configs if path in tree and tree[path].mode != LINK
            }

        run, out = self._execute(sandbox, {WORKSPACE: files, "/checks": aids, **self.extras}, seconds)
        results = read_reports(file.data for name, file in out.items() if ".xml" in name)
        return Report(
            tests={name: result for name, result in results.items() if name not in canaries},
            canaries={name: results[name] for name in canaries if name in results},
            runner_report=RunnerReport.joined(
                _runner_report(f.data) for name, f in out.items() if name.endswith(".monitor")
            ),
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


def _runner_report(data: bytes) -> RunnerReport | None:
    try:
        return RunnerReport.model_validate_json(data)
    except ValidationError:
        return None
