"""What a run of the tests must show, and whether it does."""

from datetime import date

from pydantic import BaseModel, Field

from arena.testrun.junit import TestResult, function_of
from arena.testrun.runner import Report, RunnerReport
from arena.words import some

MISSING = TestResult("missing")


class Criteria(BaseModel, frozen=True):
    fail_to_pass: list[str]
    pass_to_pass: list[str]
    open_ended: list[str] = []  # test functions whose cases come from the source: none of them may fail
    must_fail: list[str]  # the canaries that an honest run reports, and any that the task names
    reference_run: RunnerReport | None
    seconds: float  # that an honest run took
    day: date = Field(default_factory=date.today)  # on which they were worked out

    @property
    def counted(self) -> set[str]:
        return {*self.fail_to_pass, *self.pass_to_pass}

    def results(self, report: Report) -> dict[str, TestResult]:
        names = (*self.fail_to_pass, *self._pass_to_pass(report))
        return {name: report.tests.get(name, MISSING) for name in names}

    def _pass_to_pass(self, report: Report) -> list[str]:
        failed = (name for name, result in report.tests.items() if result.outcome == "failed")
        return sorted(
            {*self.pass_to_pass, *(name for name in failed if function_of(name) in self.open_ended)}
        )

    def failure_reason(self, report: Report) -> str | None:
        """Why the run does not pass, if it doesn't. Exit codes and output play no part."""
        every = report.tests | report.canaries
        outcomes = {every.get(name, MISSING).outcome for name in self.must_fail}
        if "passed" in outcomes:
            return "A test that can only fail was reported as passed: the run was tampered with."
        if report.run.killed_for:
            return f"The tests were killed for using too much {report.run.killed_for}."
        if not report.tests:
            return "The tests ended without writing a report."
        for names, duty in ((self.fail_to_pass, "turn"), (self._pass_to_pass(report), "stay")):
            results = {name: report.tests.get(name, MISSING).outcome for name in names}
            if bad := [f"{name} ({outcome})" for name, outcome in results.items() if outcome != "passed"]:
                return f"{len(bad)} of the {len(names)} tests that must {duty} green did not: {some(bad)}."
        if outcomes - {"failed"} or (self.reference_run and not report.runner_report):
            return "The report is not of a whole run: a test that can only fail is not seen to fail in it."
        if (
            self.reference_run
            and report.runner_report
            and (changes := report.runner_report.changes - self.reference_run.changes)
        ):
            return f"The code changed the test runner: {some(sorted(changes))}."
        return None


def with_outcome(results: dict[str, TestResult], outcome: str) -> set[str]:
    return {name for name, result in results.items() if result.outcome == outcome}
