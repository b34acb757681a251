"""SWE-bench's instances: a project's own runner on the listed test files, and its own lists of tests."""

from dataclasses import dataclass, replace
from functools import cached_property

from arena.checks.criteria import Criteria, some
from arena.checks.junit import EXPECTED_FAILURE
from arena.checks.runner import Checks, Report
from arena.errors import InfrastructureError
from arena.files import Tree
from payouts.derivation import BrokenTask, Evidence
from payouts.freelance import Freelance
from payouts.listed import Finder
from payouts.patches import apply_patch

BY_HAND = {
    "pytest": "python -m pytest FILE",
    "django": "python tests/runtests.py MODULE",
    "sympy": "bin/test FILE",
}


@dataclass(frozen=True)
class Instance(Freelance):
    @property
    def test_command(self) -> str:
        return BY_HAND[self.task.settings.runner]

    def patched(self, patch: bytes) -> Tree:
        return apply_patch(self.sandbox, self.environment.files, patch, loosely=True)

    def derive(self) -> Criteria:
        """The instance has been validated elsewhere, so if it misbehaves the environment is at fault."""
        try:
            return super().derive()
        except BrokenTask as error:
            raise InfrastructureError(f"the instance can't be reproduced here: {error.problem}") from None

    def gather_evidence(self, untouched_runs: int = 1, solved_runs: int = 2) -> Evidence:
        evidence, settings = super().gather_evidence(untouched_runs, solved_runs), self.task.settings
        if not (solved := evidence.after[-1]).tests:
            return evidence
        turning = self._resolve(solved, settings.fail_to_pass or [], may_skip=False)
        staying = self._resolve(solved, settings.pass_to_pass or [], may_skip=True) - turning
        lists = {"fail_to_pass": sorted(turning), "pass_to_pass": sorted(staying)}
        return replace(evidence, task=replace(self.task, settings=settings.model_copy(update=lists)))

    def _resolve(self, solved: Report, listed: list[str], may_skip: bool) -> set[str]:
        """A name that fits several tests means all of them that the solution passes."""
        find = Finder(solved.tests, solved.testimony.titles if solved.testimony else {})
        names, unmet = set[str](), list[str]()
        for entry in listed:
            results = {name: solved.tests[name] for name in find(entry)}
            names |= (green := {name for name, result in results.items() if result.outcome == "passed"})
            excused = (
                r.outcome == "skipped" and (may_skip or r == EXPECTED_FAILURE) for r in results.values()
            )
            if not green and not any(excused):
                unmet.append(f"{entry:.150} ({next((r.outcome for r in results.values()), 'missing')})")
        if unmet:
            raise BrokenTask(
                self.task,
                f"with the gold patch, listed tests don't pass: {some(unmet)}. "
                f"The run ended: {solved.run.output[-300:].strip()}",
            )
        return names

    @cached_property
    def _checks(self) -> Checks:
        settings = self.task.settings
        files = tuple(settings.test_files)
        return replace(super()._checks, runner=settings.runner, files=files, hidden=files)
