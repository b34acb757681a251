"""The tests that a codebase must pass to compete, as they stood in the starter."""

import re
from dataclasses import dataclass
from functools import cached_property

from arena.errors import InfrastructureError
from arena.files.tree import Tree, tree_id
from arena.sandbox.interface import WORKSPACE, Sandbox, Spec
from arena.sandbox.shell import Result, Shell
from arena.testrun.criteria import Criteria, with_outcome
from arena.testrun.protected import ProtectedFiles, files_read_by
from arena.testrun.runner import Report, TestRun
from objectives.folder.contents import Manifest

STEP_SECONDS = 600  # for a build, or for the gate
PROGRAMS = re.compile(
    r"(?:^|[;&|(\n]+)\s*(?:\w+=\S*\s+)*(?:(?:python[\d.]*|bash|sh|node)\s+(?:-\S+\s+)*)?(\S+)"
)
ONLY_PYTEST = re.compile(r"\s*(python[\d.]* -m )?pytest\b[^;&|\n]*")
REPORT = 'export PYTEST_ADDOPTS="$PYTEST_ADDOPTS --junitxml=$JUNIT_XML --tb=short -p no:cacheprovider"'

_starter_runs: dict[tuple[str, str], Report] = {}  # a worker runs each starter's tests once


@dataclass(frozen=True)
class Gate:
    settings: Manifest
    starter: Tree
    spec: Spec

    def check(self, sandbox: Sandbox, codebase: Tree) -> str | None:
        """If the gate reports each test, those that the starter has must pass. Else it must exit with 0."""
        if not self.settings.gate:
            return None
        test_run = TestRun(self._protected, f"{REPORT}\n{self._command}", spec=self.spec)
        if (key := (tree_id(self.starter), self.settings.model_dump_json())) not in _starter_runs:
            if (starter_run := test_run.run(sandbox, self.starter, STEP_SECONDS)).run.killed_for:
                raise InfrastructureError(f"The starter's own gate ran out of {starter_run.run.killed_for}.")
            # The first run shows which files hold tests, and only then are the right ones given canaries.
            known = test_run.with_reference(starter_run.runner_report)
            if known != test_run:
                starter_run = known.run(sandbox, self.starter, STEP_SECONDS)
            _starter_runs[key] = starter_run
        starter_run = _starter_runs[key]
        test_run = test_run.with_reference(starter_run.runner_report)
        if starter_run.tests:
            is_starter = codebase == self.starter
            report = starter_run if is_starter else test_run.run(sandbox, codebase, STEP_SECONDS)
            if failure_reason := _criteria(starter_run).failure_reason(report):
                return self._failure(report.run, failure_reason)
            if ONLY_PYTEST.fullmatch(self.settings.gate):
                return None
        # A run with no planted failures, and so with an exit code that means something.
        with Shell.with_files(sandbox, self.spec, {WORKSPACE: test_run.protected.restore(codebase)}) as shell:
            run = shell.run(self._command, STEP_SECONDS)
        cause = f"ran out of {run.killed_for}" if run.killed_for else f"exited with code {run.exit_code}"
        return self._failure(run, f"It {cause}.") if run.exit_code else None

    @property
    def _command(self) -> str:
        build = f"(\n{self.settings.build}\n) || exit\n" if self.settings.build else ""
        return f"{build}{self.settings.gate}"

    @cached_property
    def _protected(self) -> ProtectedFiles:
        """Returns the files to restore. They include the gate's scripts, except a program that competes."""
        scripts = files_read_by(" ".join(PROGRAMS.findall(str(self.settings.gate))))
        work = files_read_by(f"{self.settings.run or ''} {self.settings.restore or ''}")
        named = [*self.settings.protect, *(script for script in scripts if script not in work)]
        inside = [f"{path.rstrip('/')}/*" for path in self.settings.protect]
        return ProtectedFiles(self.starter, (*named, *inside))

    def _failure(self, run: Result, cause: str) -> str:
        return f"The gate `{self.settings.gate}` did not pass. {cause}\n{run.output[-2000:]}".strip()


def _criteria(starter_run: Report) -> Criteria:
    return Criteria(
        fail_to_pass=[],
        pass_to_pass=sorted(starter_run.tests.keys() - with_outcome(starter_run.tests, "skipped")),
        must_fail=sorted(with_outcome(starter_run.canaries, "failed")),
        reference_run=starter_run.runner_report,
        seconds=starter_run.run.seconds,
    )
