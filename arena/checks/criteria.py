"""What a run of the tests must show, and whether it does."""

from collections.abc import Iterable
from dataclasses import dataclass

from arena.checks.junit import TestResult
from arena.checks.runner import Report

MISSING = TestResult("missing")


@dataclass(frozen=True)
class Criteria:
    fail_to_pass: list[str]
    pass_to_pass: list[str]
    must_fail: list[str]  # the canaries that an honest run reports, and any that the task names
    runner: list[str] | None  # `Report.runner` of an honest run
    seconds: float  # that it took

    def results(self, report: Report) -> dict[str, TestResult]:
        return {name: report.tests.get(name, MISSING) for name in (*self.fail_to_pass, *self.pass_to_pass)}

    def objection(self, report: Report) -> str | None:
        """Why the run does not pass, if it doesn't. Exit codes and output play no part."""
        every = report.tests | report.canaries
        outcomes = {every.get(name, MISSING).outcome for name in self.must_fail}
        if "passed" in outcomes:
            return "A test that can only fail was reported as passed: the run was tampered with."
        if report.run.killed_for:
            return f"The tests were killed for using too much {report.run.killed_for}."
        if not report.tests:
            return "The tests ended without writing a report."
        for names, duty in ((self.fail_to_pass, "turn"), (self.pass_to_pass, "stay")):
            results = {name: report.tests.get(name, MISSING).outcome for name in names}
            if bad := [f"{name} ({outcome})" for name, outcome in results.items() if outcome != "passed"]:
                return f"{len(bad)} of the {len(names)} tests that must {duty} green did not: {some(bad)}."
        if outcomes - {"failed"} or (self.runner is not None and report.runner is None):
            return "The report is not of a whole run: a test that can only fail is not seen to fail in it."
        if self.runner is not None and (changes := (report.runner or set()) - set(self.runner)):
            return f"The code changed the test runner: {some(sorted(changes))}."
        return None


def some(names: Iterable[str], most: int = 3) -> str:
    names = [name[:200] for name in names]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
