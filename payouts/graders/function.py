"""Tasks that ask for one function, whose checks call it from another sandbox."""

import math
import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from arena.files.tree import LINK, Tree, text_file
from arena.testrun.calls.host import FunctionChecks
from arena.testrun.calls.roles import CHECK, REFERENCE, SOLUTION
from arena.testrun.criteria import Criteria
from payouts.graders.test_lists import BrokenTask
from payouts.graders.tests import TestsGrader
from payouts.graders.verdict import Verdict

BRIEF = Path(__file__).parents[1] / "prompts" / "function.md"
LEAST_SECONDS, SLOWDOWN = 3, 4  # of CPU: HumanEval's limit, or so many times the reference's if that is more


@dataclass(frozen=True)
class FunctionGrader(TestsGrader):
    @property
    def brief(self) -> str:
        return self._with_terms(BRIEF, name=self._calls.name, file=SOLUTION)

    def completed(self, completion: str) -> Tree:
        """The prompt, continued by a body or followed by a whole function."""
        prompt = self.environment.files[SOLUTION].data.decode(errors="replace")
        whole = (
            re.search(rf"(?m)^def {self._calls.name}\b", completion) and completion.lstrip("\r\n")[0].strip()
        )
        if whole:
            prompt = prompt.rstrip() + (" pass\n" if prompt.rstrip().endswith(":") else "\n")
        return {**self.environment.files, SOLUTION: text_file(prompt + completion)}

    def grade(self, submission: Tree, criteria: Criteria, author: Hashable = None) -> Verdict:
        base = self.environment.files
        if submission == base:
            failure: str | None = "nothing was changed"
        elif SOLUTION not in submission or submission[SOLUTION].mode == LINK:
            failure = f"there is no file {SOLUTION}"
        else:
            seconds = max(LEAST_SECONDS, math.ceil(SLOWDOWN * criteria.seconds))
            failure = self._calls.run(submission, seconds, author).failure
        reason = f"The checks did not pass: {failure}." if failure else "Every check passed."
        return Verdict(failure is None, reason, base=base, submission=submission)

    def derive(self) -> Criteria:
        if (solved := self._calls.rehearse()).failure:
            raise BrokenTask(self.task, f"the checks don't single out hidden/{REFERENCE}: {solved.failure}.")
        return Criteria(
            fail_to_pass=[], pass_to_pass=[], must_fail=[], reference_run=None, seconds=solved.seconds
        )

    def prove(self, repeats: int) -> tuple[Criteria, str]:
        criteria, author = self.derive(), ("task",)  # which no entrant's name can equal
        for _ in range(repeats):
            if self._calls.run(self.environment.files, LEAST_SECONDS, author).failure is None:
                raise BrokenTask(self.task, "the checks pass untouched.")
            if not (verdict := self.grade(self.solved, criteria, author)).passed:
                raise BrokenTask(self.task, f"the solution would not be paid. {verdict.reason}")
        return criteria, "the checks fail untouched and pass with the solution"

    @cached_property
    def _calls(self) -> FunctionChecks:
        task, name = self.task, self.task.settings.entry_point
        if not name or SOLUTION not in self.environment.files or not {CHECK, REFERENCE} <= task.hidden.keys():
            needs = f"`entry_point`, repo/{SOLUTION}, hidden/{CHECK} and hidden/{REFERENCE}"
            raise BrokenTask(task, f"this grading needs {needs}.")
        if task.settings.setup or task.settings.dependencies or task.settings.image or task.recipe:
            raise BrokenTask(
                task,
                "this grading runs in Prizefight's own Python. Remove `setup`, `dependencies` and `image`.",
            )
        return FunctionChecks(self.sandbox, self.environment.spec, task.hidden, name)
