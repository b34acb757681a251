"""A milestone is proved on the solutions before it, and worked on in the entrant's own earlier code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from arena.files.tree import Tree
from arena.sandbox.interface import Sandbox
from arena.store.database import Store
from arena.store.snapshots import load_snapshot
from arena.store.tables import VerdictRow
from arena.testrun.criteria import Criteria
from arena.testrun.runner import TestRun
from payouts.graders.environment import Environment, environment_of
from payouts.graders.test_lists import BrokenTask
from payouts.graders.tests import TestsGrader
from payouts.graders.verdict import Verdict
from payouts.source.patches import DoesNotApply, apply_patch
from payouts.tasks.task import Task

BRIEF = Path(__file__).parents[1] / "prompts" / "milestone.md"


def with_earlier_solutions(task: Task, environment: Environment, sandbox: Sandbox) -> Environment:
    """What the task's own solution applies to. Of a milestone, no entrant may see this."""
    files = environment.files
    for earlier in task.earlier:
        try:
            files = apply_patch(sandbox, files, earlier.solution)
        except DoesNotApply as error:
            raise BrokenTask(task, f"{earlier.folder.name}/solution.patch does not apply: {error}") from None
    return replace(environment, files=files)


@dataclass(frozen=True)
class MilestoneGrader(TestsGrader):
    """The files of its environment are the entrant's own, as the milestone before left them."""

    reference: TestsGrader  # the same milestone, on the solutions before it
    origin: Tree  # what the first milestone was given

    @classmethod
    def of(cls, reference: TestsGrader, store: Store, earlier_jobs: Sequence[str]) -> "MilestoneGrader":
        """The earlier jobs are graded. One whose files could not be taken leaves the code as it was."""
        origin = environment_of(reference.task, reference.sandbox, lambda: store).files
        with store.session() as session:
            saved = [id for job in earlier_jobs if (id := session.get_one(VerdictRow, job).snapshot_id)]
            files = load_snapshot(session, saved[-1]) if saved else origin
        environment = replace(reference.environment, files=files)
        return cls(reference.task, environment, reference.sandbox, reference, origin)

    @property
    def brief(self) -> str:
        return self._with_terms(BRIEF, number=len(self.task.earlier) + 1, empty=not self.environment.files)

    def grade(self, submission: Tree, criteria: Criteria) -> Verdict:
        """Code that did not change may have met this milestone early, so it is tested too."""
        if submission == self.origin:
            return Verdict(
                False, "No work was handed in.", base=self.environment.files, submission=submission
            )
        return self._test(submission, criteria)

    @cached_property
    def solved(self) -> Tree:
        return self.reference.solved

    @cached_property
    def _checks(self) -> TestRun:
        return self.reference._checks
