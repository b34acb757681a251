"""Turns one change into a task, or says why the change can't become one."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from arena.errors import UserError
from arena.files.tree import File, read_folder, text_file, tree_id
from arena.ids import identify
from arena.sandbox.interface import ROOT, Sandbox
from arena.sandbox.toolchains import TOOLCHAINS
from arena.store.cache import once
from arena.store.database import Store
from arena.testrun.command import is_recognised
from arena.testrun.runners.registry import RUNNERS
from payouts.findings.rules import Linter
from payouts.graders.environment import SetupFailed, environment_of
from payouts.graders.tests import TestsGrader
from payouts.importers.writing import Draft, Value
from payouts.jobs.job import preparation_id
from payouts.mining.brief import Briefing, Rewriter
from payouts.mining.ecosystems.interface import Setup
from payouts.mining.ecosystems.registry import Placement, ecosystem_of, placements
from payouts.mining.history import ELSEWHERE, Change, ChangeTrees, Skipped
from payouts.mining.issues import Issues
from payouts.mining.message import title_and_body
from payouts.mining.model_setups import ModelSetups
from payouts.mining.validation import CANNOT_RUN, MayBeSetup, Proof, refuse_copies, require_passing, validate
from payouts.tasks.folder import MAX_PATCH_BYTES
from payouts.tasks.settings import TestsSettings
from payouts.tasks.task import BrokenTask, Task

CODE = ("arena/testrun", "payouts/graders", "payouts/mining")
NO_RUNNER = "no known runner runs its tests"


class Trial(NamedTuple):
    """Holds a change, and one setup with which to try it."""

    change: Change
    sides: ChangeTrees
    setup: Setup
    copies: str | None  # a pattern for the installed files of the project's own releases


class MinedTask(NamedTuple):
    draft: Draft
    flaky: list[str]
    remark: str


@dataclass(frozen=True)
class TaskBuilder:
    sandbox: Sandbox
    store: Store
    git: str | list[str]  # the repository, as tasks name it
    given: Mapping[str, str]  # the user's `test` and `setup`
    repeats: int = 3
    rewriter: Rewriter | None = None
    model_setups: ModelSetups | None = None
    issues: Issues = field(default_factory=Issues)
    folder: str = ""  # the folder of the repository that the user named
    on_install: Callable[[Change], None] = lambda change: None

    @cached_property
    def options(self) -> str:
        """Hashes all that could change the result for a change that was skipped, including our own code."""
        model = self.rewriter and str(self.rewriter.entrant.model).partition("/")[2]
        installation, code = self.sandbox.installation, [tree_id(read_folder(ROOT / each)) for each in CODE]
        programs = [shutil.which(each.programs[0]) for each in TOOLCHAINS]
        paths = [program and os.path.realpath(program) for program in programs]
        machine = installation.image, installation.release, paths
        issues = [each.model_dump() for each in self.issues.listed]
        return identify({**self.given}, model, machine, code, issues, self.folder, self.repeats)

    def build(self, change: Change, price_usd: float, flaky: list[str]) -> MinedTask:
        """Tries each setup until one runs the tests. Raises Skipped and InfrastructureError."""
        failures, trials = list[Exception](), self._trials(change)
        for trial in chain(trials, self._model_trials(trials[0], failures)):
            try:
                return self._build(trial, price_usd, flaky)
            except (MayBeSetup, SetupFailed) as failure:
                failures.append(failure)
        raise next(filter(_has_run, failures), failures[0])

    def _trials(self, change: Change) -> list[Trial]:
        """Lists the setups that were worked out from the project's files, with the user's own commands."""
        if self.given and self.folder and not change.above.read_some(self.folder):
            raise Skipped(ELSEWHERE)
        named, trials = replace(change, folder=self.folder), list[Trial]()  # the user's commands run there
        for placement in [Placement(named, ecosystem_of(named))] if self.given else placements(change):
            sides = self._sides(placement.change)
            copies = placement.ecosystem.copies(sides.before) if placement.ecosystem else None
            for found in placement.setups(sides):
                own = Setup(setup=self.given["setup"], lint=found.lint) if "setup" in self.given else found
                setup = replace(own, test=self.given.get("test", found.test))
                trial = Trial(placement.change, sides, setup, copies)
                trials += [trial] if trial not in trials else []
        return trials

    def _model_trials(self, first: Trial, failures: list[Exception]) -> Iterator[Trial]:
        """Yields the setups that a model has found before, and then a new one, until tests have run."""
        if (models := self.model_setups) is None or self.given:
            return
        for setup in (known := models.known):
            if not any(map(_has_run, failures)):
                yield first._replace(setup=setup)

        def error_of(setup: Setup) -> str | None:
            try:
                grader = self._grader(first._replace(setup=setup), {"price_usd": 1})
                require_passing(grader.reference_runs(0, 1))
            except (MayBeSetup, SetupFailed, BrokenTask) as failure:
                return _described(failure)
            return None

        if not any(map(_has_run, failures)):
            errors = [*map(_described, failures)]
            found = models.find(first.change, first.sides.before, known, errors, error_of)
            yield from (first._replace(setup=setup) for setup in found)

    def _sides(self, change: Change) -> ChangeTrees:
        """Reads the files before and after a change. Raises Skipped unless it has tests and a description."""
        try:
            sides = change.read()
        except UserError as error:
            raise Skipped("its files can't be read", str(error)) from None
        if not sides.versions("test"):
            raise Skipped("it only removes tests")
        if self.rewriter is None:
            Briefing(change, sides, self.issues.texts_for(change)).check_description()
        return sides

    def _keys(self, trial: Trial) -> dict[str, Value]:
        change = trial.change
        keys: dict[str, Value] = {"date": change.date, "git": self.git, "commit": change.parents[0]}
        return keys | ({"subfolder": change.folder} if change.folder else {}) | trial.setup.keys

    def _grader(self, trial: Trial, more: dict[str, Value]) -> TestsGrader:
        """Makes the task without its brief, and installs its environment."""
        change, sides, setup = trial.change, trial.sides, trial.setup
        if not (setup.test or _has_known_runner(sides)):
            raise MayBeSetup(NO_RUNNER, "give --model, or a --test that writes JUnit XML to $JUNIT_XML")
        hidden, name = sides.changed("test"), task_name(change)
        # A subfolder's .gitignore also has inherited rules, so a patch would not fit it.
        left_out = {*hidden, *([".gitignore"] if change.folder else [])}
        solution = change.patch([path for path in change.lines if path not in left_out])
        if len(solution) > MAX_PATCH_BYTES:
            raise Skipped("it is too large", f"its patch is over {MAX_PATCH_BYTES // 2**20} MiB")
        settings = TestsSettings.model_validate({"kind": "freelance", **self._keys(trial), **more})
        task = Task(name, Path(name), settings, "", change.base, hidden, solution, manifests=setup.manifests)
        grader = TestsGrader(task, self.sandbox, self.store)
        announce = cache(partial(self.on_install, change))
        grader.environment = environment_of(task, settings, self.sandbox, self.store, announce)
        return grader

    def _build(self, trial: Trial, price_usd: float, flaky: list[str]) -> MinedTask:
        change, sides, setup = trial.change, trial.sides, trial.setup
        grader = self._grader(trial, {"price_usd": price_usd, "flaky": flaky})
        refuse_copies(grader, sides, trial.copies)
        proof = validate(grader, sides, self.repeats)

        brief, remark = self._brief(Briefing(change, sides, self.issues.texts_for(change)), proof)
        lint = [command for command in setup.lint if Linter(command, grader).runs_on(grader.origin)]
        if dropped := [f"`{command}`" for command in setup.lint if command not in lint]:
            unlinted = f"it is not linted with {' or '.join(dropped)}, which does not run here"
            remark = f"{remark}; {unlinted}" if remark else unlinted
        task = grader.task
        settings: dict[str, Value] = {"kind": "freelance", "price_usd": price_usd, **self._keys(trial)}
        lists = {"lint": lint, "flaky": sorted({*proof.flaky, *proof.stuck})}
        settings |= {key: value for key, value in lists.items() if value}
        settings |= {"fail_to_pass": sorted(proof.failures)}
        # The validation has shown which tests count, so the first run need not work that out again.
        final = TestsSettings.model_validate(settings)
        finished = replace(task, settings=final, brief=final.with_rules(brief.strip()))
        key = preparation_id(finished, self.sandbox)
        once(self.store, key, lambda: proof.criteria.model_dump(mode="json"))
        files = {"brief.md": text_file(brief), "solution.patch": File(task.solution)}
        files |= {f"hidden/{path}": file for path, file in task.hidden.items()}
        files |= {f"dependencies/{path}": file for path, file in setup.manifests.items()}
        return MinedTask(Draft(task.name, settings, files), proof.flaky, remark)

    def _brief(self, briefing: Briefing, proof: Proof) -> tuple[str, str]:
        """Returns the brief, and the reason why the model's brief was rejected, if it was."""
        remark = ""
        try:
            if self.rewriter:
                return self.rewriter.brief(briefing, proof), ""
        except Skipped as rejection:
            remark = f"{rejection.reason}, as {rejection.detail}"
        try:
            return briefing.from_message(proof), remark
        except Skipped as skip:
            raise Skipped(skip.reason, "; ".join(filter(None, (skip.detail, remark)))) from None


def _has_run(failure: Exception) -> bool:
    """Says whether tests ran and passed, although the change was skipped."""
    return isinstance(failure, MayBeSetup) and failure.reason not in (CANNOT_RUN, NO_RUNNER)


def _described(failure: Exception) -> str:
    return failure.detail if isinstance(failure, Skipped) else str(failure)


def _has_known_runner(sides: ChangeTrees) -> bool:
    changed = sides.versions("test")
    tests = (path for path in sides.after if path in changed or path.rpartition("/")[2].startswith("test"))
    changed_code = any(re.fullmatch(each.language, path) for each in RUNNERS for path in changed)
    has_python = any(path.endswith(".py") for path in tests)
    return has_python or is_recognised(sides.after, changed if changed_code else sides.after)


def task_name(change: Change) -> str:
    words = re.findall(r"[a-z\d]+", title_and_body(change)[0].lower())
    return "-".join([change.id[:10], *words[:6]])[:60].rstrip("-")
