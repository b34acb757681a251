"""Every check, on one piece of paid work."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice

from arena.files.tree import Tree
from arena.store.database import Store
from arena.testrun.junit import function_of, junit_name
from arena.testrun.protected import ProtectedFiles, overlay
from arena.testrun.runner import PYTEST, TestRun
from payouts.findings.change import ParsedPatch, differing
from payouts.findings.finding import EFFECTS, LIMITS, Finding, beyond
from payouts.findings.lint import DoesNotRun, Linter
from payouts.findings.reader import Reading, read
from payouts.findings.scope import out_of_scope
from payouts.findings.store import save_findings
from payouts.graders.environment import environment_of
from payouts.graders.test_lists import BrokenTask
from payouts.graders.tests import TestsGrader
from payouts.graders.verdict import Verdict
from payouts.source.python import is_test

MAX_OF_A_KIND = 50
IDLE_SECONDS = 120
LOST_TESTS = {"deleted-test", "skipped-test", "weakened-test"}
PATCHED = re.compile(rb'^\+\+\+ "?b/([^\t\r\n"]+)', re.MULTILINE)


def inspect(store: Store, job_id: str, freelance: TestsGrader, verdict: Verdict) -> None:
    """Records the findings of a job's stored verdict, if it is paid. Raises InfrastructureError."""
    if verdict.passed and verdict.base is not None and verdict.submission is not None:
        task, sandbox = freelance.task, freelance.sandbox
        origin = environment_of(task, sandbox, lambda: store).files if task.earlier else None
        findings = Inspector(freelance, origin).findings(verdict.base, verdict.submission)
        with store.session() as session:
            save_findings(session, job_id, findings)


@dataclass(frozen=True)
class Inspector:
    freelance: TestsGrader  # of any grading: only its task, its environment and its sandbox are used
    origin: Tree | None = None  # of a later milestone: what the first was given

    def findings(self, base: Tree, submission: Tree) -> list[Finding]:
        """Less what the task's solution also does. Raises InfrastructureError."""
        found, added = self._unexcused(
            self.freelance.environment.files, base, submission, self.origin is None
        )
        if self.origin is not None:
            # Merging a milestone merges all that the earlier ones left, whether they were paid or not.
            whole = self._unexcused(self.origin, self.origin, submission, ruled=True).findings
            whole = [each for each in whole if each.effect != "advice"]
            own = [each for each in found if each.effect == "advice" or each.kind in LOST_TESTS]
            found = whole + beyond(own, whole)
        found += self._idle(base, submission, added)
        found.sort(key=lambda each: ([*EFFECTS].index(each.kind), each.file, each.line))
        kinds = groupby(found, lambda each: each.kind)
        return [finding for _, alike in kinds for finding in islice(alike, MAX_OF_A_KIND)]

    def prove_linters(self) -> None:
        """Raises BrokenTask."""
        try:
            for linter in self._linters:
                linter.baseline(self.freelance.environment.files)
        except DoesNotRun as error:
            raise BrokenTask(self.freelance.task, str(error)) from None

    @cached_property
    def solved(self) -> Tree:
        """The untouched code, for a task whose solution is broken."""
        try:
            return self.freelance.solved
        except BrokenTask:
            return self.freelance.environment.files

    def _unexcused(self, given: Tree, base: Tree, work: Tree, ruled: bool) -> Reading:
        """`given` is to the solution what `base` is to the work. `ruled` adds the scope and the linters."""
        task = self.freelance.task
        # Applying the solution takes a sandbox, so it waits until there is something to excuse.
        patched = (path for each in (*task.earlier, task) for path in PATCHED.findall(each.solution))
        has_tests = any(is_test(os.fsdecode(path)) for path in patched)
        found, added = self._read(base, work, differing(self.solved, given) if has_tests else {})
        if not has_tests and any(each.kind == "special-case" for each in found):
            found, added = self._read(base, work, differing(self.solved, given))
        found += self._by_the_tasks_rules(base, work) if ruled else []
        if any(each.kind not in LIMITS for each in found):
            # hidden/ may hold the solution's new versions of old tests.
            solution = overlay(self.solved, {path: task.hidden[path] for path in task.hidden.keys() & given})
            excused = self._read(given, solution, differing(self.solved, given)).findings
            found = beyond(found, excused + (self._by_the_tasks_rules(given, solution) if ruled else []))
        return Reading(found, added)

    def _read(self, base: Tree, work: Tree, solution: Tree) -> Reading:
        tests = {path: file for path, file in solution.items() if is_test(path)}
        task = self.freelance.task
        return read(
            ParsedPatch.between(base, work, {**tests, **task.hidden}, solution, task.settings.editable)
        )

    def _by_the_tasks_rules(self, base: Tree, work: Tree) -> list[Finding]:
        found = [*out_of_scope(base, work, self.freelance.task.settings.scope)]
        for linter in self._linters:
            try:
                found += linter.new_complaints(base, work, linter.baseline(base))
            except DoesNotRun as error:
                found.append(Finding("unreadable", min(differing(work, base), default=""), 1, str(error)))
        return found

    @property
    def _linters(self) -> list[Linter]:
        of, settings = self.freelance, self.freelance.task.settings
        return [
            Linter(each, of.environment, of.sandbox, settings.test_minutes * 60) for each in settings.lint
        ]

    def _idle(self, base: Tree, submission: Tree, added: list[Finding]) -> Iterator[Finding]:
        """Runs the entrant's new tests on the code as it was. Work that is only tests has no fix to miss."""
        changed = differing(submission, base)
        if not added or all(map(is_test, changed)) or self.freelance.task.bugs:
            return
        files = overlay(base, {path: file for path, file in changed.items() if is_test(path)})
        paths = shlex.join(sorted({f"./{test.file}" for test in added})[:MAX_OF_A_KIND])
        settings, environment = self.freelance.task.settings, self.freelance.environment
        command = settings.test or f"{PYTEST} --continue-on-collection-errors --maxfail=0 {paths}"
        checks = TestRun(ProtectedFiles(files), command, extras=environment.extras, spec=environment.spec)
        results = checks.run(
            self.freelance.sandbox, files, min(IDLE_SECONDS, settings.test_minutes * 60)
        ).tests
        failing = {function_of(name) for name, result in results.items() if result.outcome != "passed"}
        passing = {*map(function_of, results)} - failing
        yield from (test for test in added if junit_name(f"{test.file}::{test.subject}") in passing)
