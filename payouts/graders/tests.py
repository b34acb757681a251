"""The usual grading, in which the task's own tests must pass. Milestones are graded in this way too."""

import glob
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from arena.errors import InfrastructureError
from arena.files.tree import Tree, overlay
from arena.testrun.criteria import Criteria, may_have_drifted, named_as_in, refreshed
from arena.testrun.junit import junit_name
from arena.testrun.protected import ProtectedFiles, files_read_by
from arena.testrun.runner import Report, TestRun
from arena.words import counted, some
from payouts.graders.code import CodeGrader
from payouts.graders.environment import Environment, environment_of
from payouts.graders.interface import Soundness, Submission
from payouts.graders.test_lists import ReferenceRuns, describe_flaky
from payouts.graders.verdict import Verdict
from payouts.tasks.settings import TestsSettings
from payouts.tasks.task import BrokenTask

SLOWDOWN, MIN_SECONDS = 20, 120  # a submission's tests may take this much longer than the solution's


class TestsGrader(CodeGrader[TestsSettings, Criteria]):
    prepared_type = Criteria

    @property
    def brief(self) -> str:
        return self._render("freelance.md")

    def required_tests(self, prepared: Criteria) -> list[str]:
        return prepared.fail_to_pass

    def grade(self, submission: Submission, prepared: Criteria) -> Verdict:
        return self._unchanged() if submission.files == self.given else self._test(submission.files, prepared)

    def _test(self, files: Tree, criteria: Criteria) -> Verdict:
        test_run = self._test_run.knowing(criteria.reference_run)
        report = self._run(test_run, files, max(SLOWDOWN * criteria.seconds, MIN_SECONDS))
        if may_have_drifted(criteria, report):
            criteria = self._refresh(criteria, test_run, report)
        failure = criteria.failure_reason(report)
        turned, stayed = len(criteria.fail_to_pass), len(criteria.pass_to_pass)
        reason = failure or f"Every test passed: {turned} turned green and {stayed} stayed green."
        if restored := [path for path in report.restored if files[path] != self.given.get(path)]:
            reason += f" Changes to tests and their settings were set aside: {some(restored)}."
        return Verdict(
            passed=failure is None,
            reason=reason,
            base=self.given,
            submission=files,
            tests=criteria.results(report),
            fail_to_pass=criteria.fail_to_pass,
            restored=restored,
            output="" if failure is None else report.run.output,
        )

    def _refresh(self, criteria: Criteria, test_run: TestRun, report: Report) -> Criteria:
        """Runs the solution again, and drops the tests that it now fails too. Raises InfrastructureError."""
        solved = self._run(test_run, self.solved)
        fresh = refreshed(criteria, solved, {*map(junit_name, self.settings.flaky)})
        if failure := fresh.failure_reason(solved):
            raise InfrastructureError(f"{self.task.name}: its own solution is no longer paid. {failure}")
        return named_as_in(report, fresh, criteria, solved)

    def prepare(self) -> Criteria:
        return self.reference_runs().criteria()

    def check(self, repeats: int) -> Soundness:
        runs = self.reference_runs(repeats, max(repeats, 2))
        criteria = runs.criteria()
        if runs.flaky:
            raise BrokenTask(self.task, describe_flaky(runs.flaky), flaky=True)
        turning, staying = counted(len(criteria.fail_to_pass), "test"), len(criteria.pass_to_pass)
        detail = f"{turning} must turn green, and {staying} must stay green"
        if not criteria.must_fail:
            detail += "; none must fail, so list one in `must_fail`"
        return Soundness(detail, criteria, criteria.seconds)

    def reference_runs(self, untouched: int = 1, solved: int = 2, only: Sequence[str] = ()) -> ReferenceRuns:
        """Runs the tests, or `only` those files, so many times without and with the solution.

        The first run with the solution shows which files are tests, so only a second shows that it is paid.
        """
        settings, base = self.settings, self.environment.files
        test_run = replace(self._test_run, files=("--", *only)) if only else self._test_run
        first = self._run(test_run, self.solved)
        test_run = test_run.knowing(first.runner_report)
        # A hidden test may keep an old one from loading. If only `fail_to_pass` is listed, the old one would
        # then be in neither list, so the repository's own tests are run as well.
        needs_own = settings.fail_to_pass is not None and settings.pass_to_pass is None
        return ReferenceRuns(
            self.task,
            settings,
            before=[self._run(test_run, base) for _ in range(untouched)],
            after=[first, *(self._run(test_run, self.solved) for _ in range(solved - 1))],
            own=[self._run(replace(test_run, protected=ProtectedFiles(base)), base)] if needs_own else [],
        )

    @cached_property
    def _test_run(self) -> TestRun:
        """The tests that count are the solution's, with hidden/ laid over them."""
        task, settings, environment = self.task, self.settings, self.environment
        patterns = (*settings.protected, *map(glob.escape, task.hidden))
        protected = ProtectedFiles(overlay(self.solved, task.hidden), patterns, tuple(settings.editable))
        scripts = files_read_by(settings.test or "")
        for path in scripts:
            changed = self.solved.get(path) != environment.files.get(path)
            if changed and path not in protected and path not in protected.editable:
                hint = (
                    "List it in `protected` if it is part of the tests, or in `editable` if it is the work."
                )
                raise BrokenTask(task, f"the test command uses {path}, and the solution changes it. {hint}")
        protected = replace(protected, patterns=(*patterns, *scripts))
        return TestRun(protected, settings.test, tuple(task.hidden), environment.extras, environment.spec)


class MilestoneGrader(TestsGrader):
    """The tests that count are worked out on the solutions of the earlier milestones."""

    @property
    def brief(self) -> str:
        return self._render("milestone.md", number=len(self.task.earlier) + 1, empty=not self.given)

    @cached_property
    def _first_environment(self) -> Environment:
        return environment_of(self.task, self.settings, self.sandbox, self.store)

    @property
    def origin(self) -> Tree:
        return self._first_environment.files

    @cached_property
    def environment(self) -> Environment:
        """No entrant may see its files, because they hold the earlier solutions."""
        files = self.origin
        for earlier in self.task.earlier:
            files = self._apply(files, earlier.solution, f"{earlier.folder.name}/solution.patch")
        return replace(self._first_environment, files=files)

    def grade(self, submission: Submission, prepared: Criteria) -> Verdict:
        """Code that did not change since the last milestone may have met this one early, so it is tested."""
        if submission.files == self.origin:
            return Verdict(False, "No work was handed in.", base=self.given, submission=submission.files)
        return self._test(submission.files, prepared)
