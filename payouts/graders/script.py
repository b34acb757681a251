"""What the gradings by script have in common: one script solves the task, and another passes or fails it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from arena.agents.assignment import Assignment, Script, max_snapshot_bytes
from arena.errors import InfrastructureError
from arena.files.tree import Tree
from arena.guest.trees import Unsaveable
from arena.sandbox.backends.task_image import ImageSandbox
from arena.sandbox.shell import Result, Shell
from arena.testrun.criteria import Criteria
from arena.testrun.protected import overlay
from arena.words import some
from payouts.graders.test_lists import BrokenTask
from payouts.graders.tests import TestsGrader
from payouts.graders.verdict import Verdict

BRIEF = Path(__file__).parents[1] / "prompts" / "verified.md"
SOLVE_SECONDS = 3600


@dataclass(frozen=True)
class ScriptResult:
    passed: bool
    reason: str
    run: Result

    @classmethod
    def killed(cls, run: Result) -> "ScriptResult":
        return cls(False, f"The tests were killed for using too much {run.killed_for}.", run)


class ScriptGrader(TestsGrader, ABC):
    protected: ClassVar[tuple[str, ...]]  # patterns of the files that would steer the tests
    concealed: ClassVar[tuple[str, ...]]  # folders that are empty for an entrant
    prepare: ClassVar[str]

    @abstractmethod
    def reference(self) -> Script: ...

    @abstractmethod
    def verify(self, files: Tree) -> ScriptResult: ...

    @property
    def image(self) -> ImageSandbox:
        if not isinstance(image := self.environment.spec.sandbox, ImageSandbox):
            raise BrokenTask(self.task, f"{self.task.settings.grading} grading needs an image. Add `image`.")
        return image

    @property
    def brief(self) -> str:
        patterns = (*self.protected, *self.task.settings.protected)
        return self._with_terms(BRIEF, workdir=self.image.workdir, protected=patterns)

    @property
    def assignment(self) -> Assignment:
        return Assignment(
            self.brief,
            files=self.environment.files,
            extras={folder: {} for folder in self.concealed},
            spec=self.environment.spec,
            prepare=self.prepare,
            scripts={"reference": self.reference()},
        )

    @cached_property
    def solved(self) -> Tree:
        return self._solving[0]

    def _test(self, submission: Tree, criteria: Criteria) -> Verdict:
        base = self.environment.files
        outcome = self.verify(files := self._restore(submission))
        reason, restored = outcome.reason, sorted(p for p in submission if submission[p] != files.get(p))
        if restored:
            reason += f" Changes to files that steer the tests were set aside: {some(restored)}."
        output = "" if outcome.passed else outcome.run.output
        return Verdict(outcome.passed, reason, None, base, submission, restored=restored, output=output)

    def derive(self) -> Criteria:
        """These tasks were made to pass elsewhere, so one that does not is no reason to stop the others."""
        try:
            return self.prove(1)[0]
        except BrokenTask as error:
            raise InfrastructureError(f"it can't be reproduced here: {error.problem}") from None

    def prove(self, repeats: int) -> tuple[Criteria, str]:
        """Once the solution has passed here, a later failure can be put down to the work."""
        solved, solving = self._solving
        for _ in range(repeats):
            if not (outcome := self.verify(self._restore(solved))).passed:
                failed = f"The solution failed: {solving.output.strip()}\n" if solving.exit_code else ""
                raise BrokenTask(
                    self.task,
                    f"the solution would not be paid. {outcome.reason} There is no network, and only "
                    f"{self.image.workdir} is kept.\n{failed}{outcome.run.output[-600:]}".strip(),
                )
            if self.verify(self.environment.files).passed:
                raise BrokenTask(self.task, "it passes untouched.")
        seconds = outcome.run.seconds
        criteria = Criteria(
            fail_to_pass=[], pass_to_pass=[], must_fail=[], reference_run=None, seconds=seconds
        )
        return criteria, f"it fails untouched, and passes with its solution. {outcome.reason}"

    @cached_property
    def _solving(self) -> tuple[Tree, Result]:
        """As the reference baseline does."""
        assignment = self.assignment
        with Shell(self.sandbox, replace(assignment.spec, folders=self.concealed)) as shell:
            shell.put(assignment.files)
            shell.run(self.prepare, SOLVE_SECONDS)
            script = assignment.scripts["reference"]
            run = shell.run(script.command, SOLVE_SECONDS, script.stdin, max_output=600)
            try:
                return shell.get(max_snapshot_bytes(assignment.files)), run
            except Unsaveable as error:
                raise BrokenTask(self.task, f"the solution's files can't be saved, as {error}.") from None

    def _restore(self, submission: Tree) -> Tree:
        own = {path: file for path, file in submission.items() if not self._guards(path)}
        return overlay(
            own, {path: file for path, file in self.environment.files.items() if self._guards(path)}
        )

    def _guards(self, path: str) -> bool:
        settings = self.task.settings
        guarded, editable = (
            any(fnmatchcase(path, pattern) for pattern in patterns)
            for patterns in ((*self.protected, *settings.protected), settings.editable)
        )
        return guarded and not editable
