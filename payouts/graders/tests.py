"""Freelance tasks: what the entrant gets, which tests count, and the grading."""

import glob
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from arena.agents.assignment import Assignment
from arena.errors import InfrastructureError
from arena.files.tree import Tree
from arena.money import dollars
from arena.sandbox.interface import Sandbox
from arena.templates import render
from arena.testrun.criteria import Criteria
from arena.testrun.drift import as_of, may_have_drifted, named_as_in
from arena.testrun.junit import junit_name
from arena.testrun.protected import ProtectedFiles, files_read_by, overlay
from arena.testrun.runner import Report, TestRun
from arena.words import counted, some
from payouts.graders.environment import Environment
from payouts.graders.test_lists import BrokenTask, ReferenceRuns, describe_flaky
from payouts.graders.verdict import Verdict
from payouts.source.patches import DoesNotApply, apply_patch, patch_script
from payouts.tasks.task import Task

BRIEF = Path(__file__).parents[1] / "prompts" / "freelance.md"
START_HISTORY = """rm -rf .git  # an image's own history may hold the fix
command -v git >/dev/null || exit 0
printf '[safe]\\ndirectory = *\\n[user]\\nname = entrant\\nemail = entrant@localhost\\n' > ~/.gitconfig
git init -q -b main --template= && git add -A && git commit -q --allow-empty -m 'The code as it was given'"""
SLOWDOWN, LEAST_SECONDS = 20, 120  # how much longer than the solution's a submission's tests may take


@dataclass(frozen=True)
class TestsGrader:
    task: Task
    environment: Environment
    sandbox: Sandbox

    @property
    def test_command(self) -> str:
        path = "PYTHONPATH=src " if any(path.startswith("src/") for path in self.environment.files) else ""
        return self.task.settings.test or f"{path}python -m pytest"

    @property
    def brief(self) -> str:
        """The task's own, below the terms of its grading."""
        return self._with_terms(BRIEF)

    def _with_terms(self, template: Path, **values: object) -> str:
        price = dollars(self.task.settings.price_usd)
        return render(template, brief=self.task.brief, price=price, test=self.test_command, **values)

    @property
    def assignment(self) -> Assignment:
        return Assignment(
            self.brief,
            files=self.environment.files,
            extras=self.environment.extras,
            spec=self.environment.spec,
            prepare=START_HISTORY,
            scripts={"reference": patch_script(self.task.solution)},
        )

    @cached_property
    def solved(self) -> Tree:
        """The files as the reference baseline leaves them. Raises BrokenTask."""
        try:
            return apply_patch(self.sandbox, self.environment.files, self.task.solution)
        except DoesNotApply as error:
            raise BrokenTask(self.task, f"solution.patch does not apply: {error}") from None

    def patched(self, patch: bytes) -> Tree:
        """The files as a patch made elsewhere leaves them. Raises DoesNotApply."""
        return apply_patch(self.sandbox, self.environment.files, patch)

    def grade(self, submission: Tree, criteria: Criteria) -> Verdict:
        base = self.environment.files
        if submission == base:
            return Verdict(False, "Nothing was changed.", base=base, submission=submission)
        return self._test(submission, criteria)

    def _test(self, submission: Tree, criteria: Criteria) -> Verdict:
        base, checks = self.environment.files, self._checks.knowing(criteria.reference_run)
        report = self._run(checks, submission, max(SLOWDOWN * criteria.seconds, LEAST_SECONDS))
        if may_have_drifted(criteria, report):
            criteria = self._of_today(criteria, checks, report)
        failure_reason = criteria.failure_reason(report)
        turned, stayed = len(criteria.fail_to_pass), len(criteria.pass_to_pass)
        reason = failure_reason or f"Every test passed: {turned} turned green and {stayed} stayed green."
        if restored := [path for path in report.restored if submission[path] != base.get(path)]:
            reason += f" Changes to tests and their settings were set aside: {some(restored)}."
        return Verdict(
            passed=failure_reason is None,
            reason=reason,
            base=base,
            submission=submission,
            tests=criteria.results(report),
            fail_to_pass=criteria.fail_to_pass,
            restored=restored,
            output="" if failure_reason is None else report.run.output,
        )

    def _of_today(self, criteria: Criteria, checks: TestRun, report: Report) -> Criteria:
        """No work is failed for what now befalls the solution too. Raises InfrastructureError."""
        solved = self._run(checks, self.solved)
        fresh = as_of(criteria, solved, {*map(junit_name, self.task.settings.flaky)})
        if failure_reason := fresh.failure_reason(solved):
            raise InfrastructureError(
                f"{self.task.name}: its own solution is no longer paid. {failure_reason}"
            )
        return named_as_in(report, fresh, criteria, solved)

    def derive(self) -> Criteria:
        """What grading needs to know, which is worked out once. Raises BrokenTask."""
        return self.reference_runs().criteria()

    def prove(self, repeats: int) -> tuple[Criteria, str]:
        """The criteria, and how it fails untouched and passes solved, every time. Raises BrokenTask."""
        criteria = (runs := self.reference_runs(repeats, max(repeats, 2))).criteria()
        if runs.flaky:
            raise BrokenTask(self.task, describe_flaky(runs.flaky), flaky=True)
        fail_to_pass, pass_to_pass = len(criteria.fail_to_pass), len(criteria.pass_to_pass)
        detail = f"{counted(fail_to_pass, 'test')} must turn green, and {pass_to_pass} must stay green"
        return (
            criteria,
            detail if criteria.must_fail else f"{detail}; none must fail, so list one in `must_fail`",
        )

    def reference_runs(self, untouched_runs: int = 1, solved_runs: int = 2) -> ReferenceRuns:
        """Only a second run with the solution shows that it would be paid. Raises BrokenTask."""
        settings, base = self.task.settings, self.environment.files
        first = self._run(self._checks, self.solved)
        checks = self._checks.knowing(first.runner_report)
        # Unlisted, a test that hidden/ keeps from loading must turn green. Listed, it would be forgotten.
        needs_own = settings.fail_to_pass is not None and settings.pass_to_pass is None
        return ReferenceRuns(
            self.task,
            before=[self._run(checks, base) for _ in range(untouched_runs)],
            after=[first, *(self._run(checks, self.solved) for _ in range(solved_runs - 1))],
            own=[self._run(replace(checks, guard=ProtectedFiles(base)), base)] if needs_own else [],
        )

    def _run(self, checks: TestRun, files: Tree, seconds: float = float("inf")) -> Report:
        return checks.run(self.sandbox, files, min(seconds, self.task.settings.test_minutes * 60))

    @cached_property
    def _checks(self) -> TestRun:
        """The tests that count are the solution's, with hidden/ laid over them."""
        task, environment = self.task, self.environment
        protected = (*task.settings.protected, *map(glob.escape, task.hidden))
        guard = ProtectedFiles(overlay(self.solved, task.hidden), protected, tuple(task.settings.editable))
        scripts = files_read_by(task.settings.test or "")
        for path in scripts:
            changed = self.solved.get(path) != environment.files.get(path)
            if changed and not guard.guards(path) and path not in guard.editable:
                hint = (
                    "List it in `protected` if it is part of the tests, or in `editable` if it is the work."
                )
                raise BrokenTask(task, f"the test command uses {path}, and the solution changes it. {hint}")
        guard = replace(guard, protected=(*protected, *scripts))
        return TestRun(guard, task.settings.test, tuple(task.hidden), environment.extras, environment.spec)
