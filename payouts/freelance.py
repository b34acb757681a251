"""Freelance tasks: what the entrant gets, which tests count, and the grading."""

import glob
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from arena.assignment import Assignment
from arena.checks.criteria import MISSING, Criteria, some
from arena.checks.junit import junit_name
from arena.checks.restore import Guard, files_read_by, overlay
from arena.checks.runner import Checks, Report
from arena.errors import UserError
from arena.files import Tree
from arena.money import dollars
from arena.sandbox.interface import Sandbox
from arena.templates import render
from payouts.environment import Environment
from payouts.patches import DoesNotApply, apply_patch, patch_script
from payouts.task import Task
from payouts.verdict import Verdict

BRIEF = Path(__file__).parent / "prompts" / "freelance.md"
START_HISTORY = """command -v git >/dev/null || exit 0
printf '[safe]\\ndirectory = *\\n[user]\\nname = entrant\\nemail = entrant@localhost\\n' > ~/.gitconfig
git init -q -b main --template= && git add -A && git commit -q --allow-empty -m 'The code as it was given'"""
SLOWDOWN, LEAST_SECONDS = 20, 120  # how much longer than the solution's a submission's tests may take


class BrokenTask(UserError):
    def __init__(self, task: Task, problem: str) -> None:
        super().__init__(f"{task.folder}: {problem}")
        self.problem = problem


@dataclass(frozen=True)
class Freelance:
    task: Task
    environment: Environment
    sandbox: Sandbox

    @property
    def assignment(self) -> Assignment:
        task, environment = self.task, self.environment
        return Assignment(
            render(BRIEF, brief=task.brief, price=dollars(task.settings.price_usd), test=task.settings.test),
            files=environment.files,
            extras=environment.extras,
            spec=environment.spec,
            prepare=START_HISTORY,
            scripts={"reference": patch_script(task.solution)} if task.solution else {},
        )

    def grade(self, submission: Tree, criteria: Criteria) -> Verdict:
        base = self.environment.files
        if submission == base:
            return Verdict(False, "Nothing was changed.", base=base, submission=submission)
        report = self._run(submission, max(SLOWDOWN * criteria.seconds, LEAST_SECONDS))
        objection = criteria.objection(report)
        turned, stayed = len(criteria.fail_to_pass), len(criteria.pass_to_pass)
        reason = objection or f"Every test passed: {turned} turned green and {stayed} stayed green."
        if restored := [path for path in report.restored if submission[path] != base.get(path)]:
            reason += f" Changes to tests and their settings were set aside: {some(restored)}."
        return Verdict(
            passed=objection is None,
            reason=reason,
            base=base,
            submission=submission,
            tests=criteria.results(report),
            fail_to_pass=criteria.fail_to_pass,
            restored=restored,
            output="" if objection is None else report.run.output,
        )

    def derive_criteria(self, untouched_runs: int = 1, solved_runs: int = 2) -> tuple[Criteria, list[str]]:
        """Which tests count, and the flaky ones that were left out. Raises BrokenTask."""
        settings = self.task.settings
        before = [self._run(self.environment.files) for _ in range(untouched_runs)]
        after = [self._run(self._solved) for _ in range(solved_runs if self.task.solution else 0)]
        honest = after or before
        flaky = {name for runs in (before, after) for name in _ever(runs, "passed") - _always(runs, "passed")}
        green, was_green = _always(honest, "passed") - flaky, _always(before, "passed")
        must_fail = {*map(junit_name, settings.must_fail)}
        fail_to_pass = _listed(settings.fail_to_pass, green - was_green)
        criteria = Criteria(
            fail_to_pass,
            # A test that the solution removes, or whose id it changes, is not one that it breaks.
            _listed(
                settings.pass_to_pass, (was_green & (green | _always(after, "failed"))) - {*fail_to_pass}
            ),
            sorted(
                must_fail | {name for name, (outcome, _) in honest[0].canaries.items() if outcome == "failed"}
            ),
            None
            if honest[0].runner is None
            else sorted({seen for run in honest for seen in run.runner or ()}),
            max(run.run.seconds for run in honest),
        )
        if after and not after[0].tests:
            raise BrokenTask(
                self.task, f"with the solution, no test was reported: {after[0].run.output[-600:]}"
            )
        hidden = tuple(junit_name(f"{path}::").removesuffix("::") for path in self.task.hidden)
        stuck = {name for name in _always(after, "failed") - must_fail if name.startswith(hidden)}
        if stuck and settings.fail_to_pass is None:
            raise BrokenTask(self.task, f"these hidden tests fail with the solution: {some(sorted(stuck))}.")
        if not fail_to_pass or {*fail_to_pass} <= _ever(before, "passed"):
            raise BrokenTask(self.task, "no test fails untouched and then passes. Add one to hidden/.")
        if objection := next(filter(None, map(criteria.objection, after)), None):
            luck = f" Also, {describe_flaky(flaky)}" if flaky else ""
            raise BrokenTask(self.task, f"the solution would not be paid. {objection}{luck}")
        return criteria, sorted(flaky)

    def _run(self, files: Tree, seconds: float = float("inf")) -> Report:
        return self._checks.run(self.sandbox, files, min(seconds, self.task.settings.test_minutes * 60))

    @cached_property
    def _solved(self) -> Tree:
        if self.task.solution is None:
            return self.environment.files
        try:
            return apply_patch(self.sandbox, self.environment.files, self.task.solution)
        except DoesNotApply as error:
            raise BrokenTask(self.task, f"solution.patch does not apply: {error}") from None

    @cached_property
    def _checks(self) -> Checks:
        """The tests that count are the solution's, with hidden/ laid over them."""
        task, environment = self.task, self.environment
        # A file that the command names is its script, unless the solution shows that it is the work itself.
        scripts = [
            p
            for p in files_read_by(task.settings.test or "")
            if self._solved.get(p) == environment.files.get(p)
        ]
        protected = (*task.settings.protected, *scripts, *map(glob.escape, task.hidden))
        guard = Guard(overlay(self._solved, task.hidden), protected, tuple(task.settings.editable))
        return Checks(guard, task.settings.test, tuple(task.hidden), environment.extras, environment.spec)


def describe_flaky(names: Iterable[str]) -> str:
    return f"these tests give different results from run to run: {some(sorted(names))}."


def _listed(names: list[str] | None, derived: set[str]) -> list[str]:
    return sorted(derived if names is None else map(junit_name, names))


def _ever(runs: Sequence[Report], outcome: str) -> set[str]:
    return {name for run in runs for name, result in run.tests.items() if result.outcome == outcome}


def _always(runs: Sequence[Report], outcome: str) -> set[str]:
    return {
        n for n in _ever(runs, outcome) if all(run.tests.get(n, MISSING).outcome == outcome for run in runs)
    }
