"""Which of a task's tests count, from runs of them with and without its solution."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from arena.files.test_paths import is_test_file
from arena.testrun.criteria import Criteria, renamed, with_outcome
from arena.testrun.junit import function_of, is_in_file, junit_name
from arena.testrun.runner import Report, RunnerReport
from arena.words import some
from payouts.tasks.settings import TestsSettings
from payouts.tasks.task import BrokenTask, Task


@dataclass(frozen=True)
class ReferenceRuns:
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
        """Raises BrokenTask."""
        settings, reference_run = (
            self.settings,
            RunnerReport.joined(run.runner_report for run in self.after),
        )
        green = _always(self.after, "passed") - self.flaky - self._excused
        was_green = _always(self.before, "passed") | _always(self.own, "passed")
        optional = self._of_the_solutions_making(green, reference_run)
        fail_to_pass = self._listed(settings.fail_to_pass, green - was_green - optional)
        # A test that the solution removes, or whose id it changes, is not one that it breaks.
        kept = was_green & (green | _always(self.after, "failed")) - self._excused
        criteria = Criteria(
            fail_to_pass=fail_to_pass,
            pass_to_pass=self._listed(settings.pass_to_pass, kept - {*fail_to_pass}),
            open_ended=sorted(
                {*map(function_of, optional)} - {*map(function_of, _ever(self.after, "failed"))}
            ),
            must_fail=sorted(
                {*map(junit_name, settings.must_fail), *with_outcome(self.after[-1].canaries, "failed")}
            ),
            reference_run=reference_run,
            seconds=max(run.run.seconds for run in self.after),
        )
        if problem := self._problem(criteria):
            luck = f" Also, {describe_flaky(self.flaky)}" if self.flaky else ""
            raise BrokenTask(self.task, problem + luck, bool(self.flaky))
        return criteria

    def _listed(self, names: list[str] | None, derived: set[str]) -> list[str]:
        """A list may have been written on another day."""
        if names is None:
            return sorted(derived)
        listed = {*map(junit_name, names)}
        return renamed(listed, self.after[-1].tests, derived - listed)

    def _of_the_solutions_making(self, green: set[str], reference_run: RunnerReport | None) -> set[str]:
        """New doctests, and new cases that a test draws from the source. Other right answers lack them."""
        seen = {name for run in self.before for name in run.tests}
        doctests, functions = (
            {*map(junit_name, reference_run.doctests if reference_run else ())},
            {*map(function_of, seen)},
        )
        return {name for name in green - seen if name in doctests or function_of(name) in functions}

    def _problem(self, criteria: Criteria) -> str | None:
        if not (last := self.after[-1]).tests:
            return f"with the solution, no test was reported: {last.run.output[-600:]}"
        if self.settings.fail_to_pass is None:
            failing = _always(self.after, "failed") - {*criteria.must_fail} - self._excused
            if stuck := sorted(n for n in failing if any(is_in_file(n, path) for path in self.task.hidden)):
                return f"these hidden tests fail with the solution: {some(stuck)}."
            meant = {
                path
                for path, file in self.task.hidden.items()
                if is_test_file(path) and b"def test" in file.data
            }
            if criteria.reference_run and (idle := sorted(meant - criteria.reference_run.test_files)):
                return f"no test in {some(idle)} runs. They are skipped, or lie outside pytest's `testpaths`."
        if {*criteria.fail_to_pass} <= _ever(self.before, "passed"):
            return (
                "no test fails untouched and then passes. Add one to hidden/, "
                "or if the solution changes a file that looks like a test, list it in `editable`."
            )
        failure_reason = next(filter(None, map(criteria.failure_reason, self.after[1:])), None)
        return failure_reason and f"the solution would not be paid. {failure_reason}"


def describe_flaky(names: Iterable[str]) -> str:
    return f"these tests give different results from run to run: {some(sorted(names))}."


def _varying(runs: Sequence[Report]) -> set[str]:
    """Not a case whose id changes, as when it holds the time. That never counts, and is no fault."""
    functions = [{*map(function_of, run.tests)} for run in runs]
    return {
        name
        for name in _ever(runs, "passed") - _always(runs, "passed")
        if any(
            run.tests[name].outcome != "passed" if name in run.tests else function_of(name) not in ran
            for run, ran in zip(runs, functions, strict=True)
        )
    }


def _ever(runs: Sequence[Report], outcome: str) -> set[str]:
    return {name for run in runs for name in with_outcome(run.tests, outcome)}


def _always(runs: Sequence[Report], outcome: str) -> set[str]:
    return _ever(runs, outcome).intersection(*(with_outcome(run.tests, outcome) for run in runs))
