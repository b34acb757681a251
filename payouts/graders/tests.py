"""Grades work by running the task's own tests. This is the default, and milestones use it too."""

import glob
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from arena.errors import InfrastructureError, counted, list_some
from arena.files.test_paths import is_test_file
from arena.files.tree import Tree, overlay
from arena.testrun.criteria import (
    Criteria,
    match_names,
    may_have_drifted,
    refresh_criteria,
    replace_renamed,
    with_outcome,
)
from arena.testrun.junit import function_of, is_in_file, junit_name
from arena.testrun.protected import ProtectedFiles, files_read_by
from arena.testrun.runner import Report, RunnerReport, TestRun
from payouts.graders.code import CodeGrader
from payouts.graders.environment import Environment, environment_of
from payouts.graders.interface import Soundness, Submission
from payouts.graders.verdict import Verdict
from payouts.tasks.settings import TestsSettings
from payouts.tasks.task import BrokenTask, Task

SLOWDOWN, MIN_SECONDS = 20, 120  # the time limit is this multiple of the solution's time, or this minimum


@dataclass(frozen=True)
class ReferenceRuns:
    """Works out which tests count, from runs of them with and without the solution."""

    task: Task
    settings: TestsSettings
    before: Sequence[Report]  # the untouched code, with the tests that count
    after: Sequence[Report]  # the solution; the first run had only a guess at which files are tests
    own: Sequence[Report]  # the untouched code with its own tests, which hidden ones may replace

    @property
    def flaky(self) -> set[str]:
        return (_varying(self.before) | _varying(self.after)) - self._excused

    @property
    def _excused(self) -> set[str]:
        return {*map(junit_name, self.settings.flaky)}

    def criteria(self) -> Criteria:
        """Returns the tests that a submission must pass, and those that it must fail. Raises BrokenTask."""
        reference_run = RunnerReport.joined(run.runner_report for run in self.after)
        green = _always(self.after, "passed") - self.flaky - self._excused
        was_green = _always(self.before, "passed") | _always(self.own, "passed")
        optional = self._specific_to_solution(green, reference_run)
        fail_to_pass = self._listed(self.settings.fail_to_pass, green - was_green - optional)
        # A test that the solution removes, or whose id it changes, is not one that it breaks.
        kept = was_green & (green | _always(self.after, "failed")) - self._excused
        open_ended = {*map(function_of, optional)} - {*map(function_of, _ever(self.after, "failed"))}
        canaries = with_outcome(self.after[-1].canaries, "failed")
        criteria = Criteria(
            fail_to_pass=fail_to_pass,
            pass_to_pass=self._listed(self.settings.pass_to_pass, kept - {*fail_to_pass}),
            open_ended=sorted(open_ended),
            must_fail=sorted({*map(junit_name, self.settings.must_fail), *canaries}),
            reference_run=reference_run,
            seconds=max(run.run.seconds for run in self.after),
        )
        if problem := self._problem(criteria):
            also = f" Also, {describe_flaky(self.flaky)}" if self.flaky else ""
            raise BrokenTask(self.task, problem + also, bool(self.flaky))
        return criteria

    def _listed(self, names: list[str] | None, derived: set[str]) -> list[str]:
        """Returns the task's own list, or else the derived one. It updates ids that changed with the date."""
        if names is None:
            return sorted(derived)
        listed = {*map(junit_name, names)}
        return replace_renamed(listed, self.after[-1].tests, derived - listed)

    def _specific_to_solution(self, green: set[str], reference_run: RunnerReport | None) -> set[str]:
        """Finds new doctests, and new cases that a test takes from the source. Other fixes lack them."""
        seen = {name for run in self.before for name in run.tests}
        doctests = {*map(junit_name, reference_run.doctests if reference_run else ())}
        functions = {*map(function_of, seen)}
        return {name for name in green - seen if name in doctests or function_of(name) in functions}

    def _problem(self, criteria: Criteria) -> str | None:
        if not (last := self.after[-1]).tests:
            return f"with the solution, no test was reported: {last.run.output[-600:]}"
        if self.settings.fail_to_pass is None:
            failing = _always(self.after, "failed") - {*criteria.must_fail} - self._excused
            if stuck := sorted(n for n in failing if any(is_in_file(n, path) for path in self.task.hidden)):
                return f"these hidden tests fail with the solution: {list_some(stuck)}."
            meant = {p for p, f in self.task.hidden.items() if is_test_file(p) and b"def test" in f.data}
            if criteria.reference_run and (idle := sorted(meant - criteria.reference_run.test_files)):
                return f"no test in {list_some(idle)} runs. They are skipped, or lie outside `testpaths`."
        if {*criteria.fail_to_pass} <= _ever(self.before, "passed"):
            return (
                "no test fails untouched and then passes. Add one to hidden/, "
                "or if the solution changes a file that looks like a test, list it in `editable`."
            )
        failure_reason = next(filter(None, map(criteria.failure_reason, self.after[1:])), None)
        return failure_reason and f"the solution would not be paid. {failure_reason}"


def describe_flaky(names: Iterable[str]) -> str:
    return f"these tests give different results from run to run: {list_some(sorted(names))}."


def _varying(runs: Sequence[Report]) -> set[str]:
    """Finds the tests that pass in only some runs. A case whose id changes, as with the time, is not one."""
    unsteady, varying = _ever(runs, "passed") - _always(runs, "passed"), set[str]()
    for run in runs:
        ran, others = {*map(function_of, run.tests)}, unsteady - with_outcome(run.tests, "passed")
        varying |= {name for name in others if name in run.tests or function_of(name) not in ran}
    return varying


def _ever(runs: Sequence[Report], outcome: str) -> set[str]:
    return {name for run in runs for name in with_outcome(run.tests, outcome)}


def _always(runs: Sequence[Report], outcome: str) -> set[str]:
    return _ever(runs, outcome).intersection(*(with_outcome(run.tests, outcome) for run in runs))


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
        test_run = self._test_run.with_reference(criteria.reference_run)
        report = self._run(test_run, files, max(SLOWDOWN * criteria.seconds, MIN_SECONDS))
        if may_have_drifted(criteria, report):
            criteria = self._refresh(criteria, test_run, report)
        failure = criteria.failure_reason(report)
        turned, stayed = len(criteria.fail_to_pass), len(criteria.pass_to_pass)
        reason = failure or f"Every test passed: {turned} turned green and {stayed} stayed green."
        if restored := [path for path in report.restored if files[path] != self.given.get(path)]:
            reason += f" Changes to tests and their settings were set aside: {list_some(restored)}."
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
        fresh = refresh_criteria(criteria, solved, {*map(junit_name, self.settings.flaky)})
        if failure := fresh.failure_reason(solved):
            raise InfrastructureError(f"{self.task.name}: its own solution is no longer paid. {failure}")
        return match_names(report, fresh, criteria, solved)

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
        """Runs the tests, or `only` those files, the given numbers of times without and with the solution.

        The first run with the solution shows which files are tests, so only a second shows that it is paid.
        """
        settings, base = self.settings, self.environment.files
        test_run = replace(self._test_run, files=("--", *only)) if only else self._test_run
        first = self._run(test_run, self.solved)
        test_run = test_run.with_reference(first.runner_report)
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
        """Describes the test run. It uses the solution's tests, with hidden/ copied over them."""
        task, settings, environment = self.task, self.settings, self.environment
        patterns = (*settings.protected, *map(glob.escape, task.hidden))
        protected = ProtectedFiles(overlay(self.solved, task.hidden), patterns, tuple(settings.editable))
        scripts = files_read_by(settings.test or "")
        for path in scripts:
            changed = self.solved.get(path) != environment.files.get(path)
            if changed and path not in protected and path not in protected.editable:
                raise self._broken(
                    f"the test command uses {path}, and the solution changes it. "
                    "List it in `protected` if it is part of the tests, or in `editable` if it is the work."
                )
        protected = replace(protected, patterns=(*patterns, *scripts))
        return TestRun(protected, settings.test, tuple(task.hidden), environment.extras, environment.spec)


class MilestoneGrader(TestsGrader):
    """Grades a milestone. It finds the tests that count on top of the earlier milestones' solutions."""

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
        """Applies the earlier solutions. No entrant may see the resulting files."""
        files = self.origin
        for earlier in self.task.earlier:
            files = self._apply(files, earlier.solution, f"{earlier.folder.name}/solution.patch")
        return replace(self._first_environment, files=files)

    def grade(self, submission: Submission, prepared: Criteria) -> Verdict:
        """Tests even the code that is unchanged since the last milestone, as it may already meet this one."""
        if submission.files == self.origin:
            return Verdict(False, "No work was handed in.", base=self.given, submission=submission.files)
        return self._test(submission.files, prepared)
