"""Holds what all freelance graders share. The entrant gets a repository, and hands back its files."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Generic, TypeVar, cast

from arena.agents.assignment import Assignment, Script
from arena.errors import InfrastructureError
from arena.files.leftovers import leftovers_of, without_leftovers
from arena.files.rows import Record
from arena.files.tree import LINK, File, Tree, changed_files, changed_paths, content_id, overlay, tree_id
from arena.guest.leftovers import Leftovers
from arena.money import dollars
from arena.run.attempt import Attempt
from arena.sandbox.interface import Sandbox
from arena.store.database import Store
from arena.templates import render_replaceable
from arena.testrun.command import TestCommand
from arena.testrun.protected import ProtectedFiles
from arena.testrun.report import Report
from arena.testrun.run import TestRun
from payouts.graders.environment import Environment, environment_of, image_of
from payouts.graders.interface import Grader, OutsideWork, Prepared, Reference, Submission, Ungradable
from payouts.graders.verdict import Verdict
from payouts.source.git_patch import patch_of
from payouts.source.patches import DoesNotApply, apply_patch, patch_script, paths_in
from payouts.tasks.settings import FreelanceSettings
from payouts.tasks.task import PROMPTS, BrokenTask, Task

# The layer under the files may be that of a later commit, so the objects that only it has are pruned.
COMMIT = """command -v git >/dev/null || exit 0
printf '[safe]\\ndirectory = *\\n[user]\\nname = entrant\\nemail = entrant@localhost\\n' > ~/.gitconfig
git init -q -b main --template= &&
git ls-files -zci --exclude-standard | git update-index -z --force-remove --stdin &&
git add -A && git -c gc.auto=0 commit -q --allow-empty -m 'The code as it was given' && git prune"""
START_HISTORY = f"rm -rf .git\n{COMMIT}"  # an image's own history may hold the fix
_solutions: dict[tuple[str, str], dict[str, File | None]] = {}  # what each patch changes in each tree
S = TypeVar("S", bound=FreelanceSettings)


@dataclass
class CodeGrader(Grader[Prepared], Generic[S, Prepared]):
    """This grader is also its task's `Reference`. A subclass adds `brief`, `prepare`, `check` and `grade`."""

    has_reference: ClassVar[bool] = True
    asks_for_tests: ClassVar[bool] = False

    task: Task
    sandbox: Sandbox
    store: Store
    start: Tree | None = None  # the entrant's own code, if the task continues earlier work

    @property
    @abstractmethod
    def brief(self) -> str:
        """Returns what the entrant is told: the terms of the grading, and then the task's own brief."""

    @property
    def settings(self) -> S:
        return cast(S, self.task.settings)

    @property
    def reference(self) -> Reference:
        return self

    @property
    def backend(self) -> Sandbox:
        return image_of(self.task, self.settings) or self.sandbox

    @cached_property
    def environment(self) -> Environment:
        return environment_of(self.task, self.settings, self.sandbox, self.store)

    @property
    def origin(self) -> Tree:
        return self.environment.files

    @property
    def given(self) -> Tree:
        """Returns the files that the entrant gets."""
        return self.origin if self.start is None else self.start

    @cached_property
    def leftovers(self) -> Leftovers | None:
        """Knows the files that are not the entrant's work. A file that the solution changes always is."""
        task, origin = self.task, self.origin
        repo = task.repo.read() if task.repo and self.settings.setup else origin
        # An image or a folder may hold files that were built, and those are seldom text.
        tracked = (path for path, file in repo.items() if b"\0" not in file.data)
        solutions = (path for each in (*task.earlier, task) for path in paths_in(each.solution))
        return leftovers_of(origin, {*tracked, *solutions})

    @cached_property
    def solved(self) -> Tree:
        files, patch = self.environment.files, self.task.solution
        if (key := (tree_id(files), content_id(patch))) not in _solutions:
            solved = self._apply(files, patch, "solution.patch")
            _solutions[key] = {path: solved.get(path) for path in changed_paths(files, solved)}
        return {path: file for path, file in {**files, **_solutions[key]}.items() if file}

    @property
    def hidden_tests(self) -> Tree:
        return self.task.hidden

    def required_tests(self, prepared: Prepared) -> list[str]:
        return []

    def why_unguarded(self, prepared: Prepared) -> str | None:
        return None

    def own_tests(self, files: Tree) -> TestCommand | None:
        return None

    @cached_property
    def command(self) -> TestCommand:
        """Returns the task's test command, or else that of the runner which its tests are written for."""
        reference = overlay(self.solved, self.task.hidden)
        return TestCommand.of(self.settings.test, reference, changed_files(self.environment.files, reference))

    def run_as_is(self, command: TestCommand, files: Tree, seconds: float = math.inf) -> Report:
        protected, environment = ProtectedFiles.none(files, command, self.origin), self.environment
        return self._run(TestRun(protected, environment.extras, environment.spec), files, seconds)

    def assignment(self, seed: int, number: int) -> Assignment:
        is_plain = not (self.environment.spec.sandbox or any(path.startswith(".git/") for path in self.given))
        return Assignment(
            self.brief,
            files=self.given,
            extras=self.environment.extras,
            leftovers=self.leftovers,
            spec=replace(self.environment.spec, git_index=is_plain),
            prepare=COMMIT if is_plain else START_HISTORY,
            scripts={"reference": self._reference_script()},
        )

    def _reference_script(self) -> Script:
        """Applies the solution. If hidden/ updates an old test, so does this, or it could not be merged."""
        script, given, solution = patch_script(self.task.solution), self.given, paths_in(self.task.solution)
        updates = ""
        for path, file in changed_files(given, self.task.hidden).items():
            if path in given and given[path].data and path not in solution and file.mode != LINK:
                old, new = (each.data.decode(errors="surrogateescape") for each in (given[path], file))
                updates += patch_of(path, old, new) if "\0" not in old + new and old != new else ""
        return replace(script, stdin=script.stdin + updates.encode(errors="surrogateescape"))

    def from_attempt(self, attempt: Attempt, seed: int, number: int) -> Submission:
        if problem := attempt.why_unsaved:
            raise Ungradable(f"The workspace could not be saved, as {problem}")
        files, leftovers = attempt.files, self.leftovers  # an attempt by an earlier release may hold some
        return Submission(without_leftovers(files, self.given, leftovers) if leftovers else files)

    @classmethod
    def read_row(cls, task: Task, row: Record) -> OutsideWork:
        is_swebench = "model_patch" in row or ("instance_id" in row and "patch" not in row)
        return OutsideWork.read(task, row, "model_patch" if is_swebench else "patch")

    def from_outside(self, work: OutsideWork, author: str) -> Submission:
        if not work.content.strip():
            return Submission(self.given)
        try:
            return Submission(self.patched(work.content.encode(errors="replace")))
        except DoesNotApply as error:
            raise Ungradable(f"The patch does not apply: {error}") from None

    def patched(self, patch: bytes) -> Tree:
        """Applies a patch that was made elsewhere to the entrant's files. Raises DoesNotApply."""
        return apply_patch(self.sandbox, self.given, patch, leftovers=self.leftovers)

    def _apply(self, files: Tree, patch: bytes, name: str) -> Tree:
        """Applies one of the task's own patches. Raises BrokenTask."""
        try:
            return apply_patch(self.sandbox, files, patch) if patch else files
        except DoesNotApply as error:
            raise self._broken(f"{name} does not apply: {error}") from None

    def _broken(self, problem: str) -> BrokenTask:
        return BrokenTask(self.task, problem)

    def _too_slow(self) -> InfrastructureError:
        problem = "its own solution runs out of time too. This machine is too slow for its `test_minutes`."
        return InfrastructureError(f"{self.task.name}: {problem}")

    def _render(self, template: str, **values: object) -> str:
        values |= {"brief": self.task.brief, "price": dollars(self.settings.price_usd)}
        return render_replaceable(PROMPTS / template, **values)

    def _run(self, test_run: TestRun, files: Tree, seconds: float = math.inf) -> Report:
        return test_run.run(self.sandbox, files, min(seconds, self.settings.test_minutes * 60))

    def _unchanged(self, submission: Submission) -> Verdict | None:
        """Returns the verdict on work that is not worth testing."""
        if submission.files != self.given:
            return None
        return Verdict(False, "Nothing was changed.", base=self.given, submission=self.given)
