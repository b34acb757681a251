"""Running a change's tests before and after it, in the sandbox, as grading will."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arena.files.test_paths import is_test_file
from arena.sandbox.shell import Shell
from arena.testrun.criteria import MISSING, Criteria
from arena.testrun.junit import function_of
from arena.testrun.runner import Report
from arena.words import some
from payouts.graders.test_lists import ReferenceRuns
from payouts.graders.tests import TestsGrader
from payouts.mining.history import Sides, Skipped
from payouts.mining.redaction import Fix
from payouts.source.python import text_of
from payouts.tasks.task import BrokenTask

CANNOT_RUN = "its tests do not run"
IMPORT_ERROR = re.compile(
    r"ImportError|ModuleNotFoundError|ERR_MODULE_NOT_FOUND|Cannot find module|does not provide an export"
)
COPIES = Path(__file__).with_name("copies.sh")


@dataclass(frozen=True)
class Proof:
    failures: dict[str, str]  # what each test that must turn green says at first; nothing if it can't load
    cases: list[str]  # every test, in the order in which they run
    flaky: list[str]
    criteria: Criteria


def validate(grader: TestsGrader, sides: Sides, repeats: int) -> Proof:
    """Raises Skipped and InfrastructureError."""
    _refuse_copies(grader, sides)
    paths = [*sides.changed("test")]
    can_narrow = not grader.settings.test and all(
        path.endswith(".py") and is_test_file(path) for path in paths
    )
    try:
        # Most changes that fail do so in a first run, for which their own test files are enough.
        first = grader.reference_runs(1, 1, only=paths if can_narrow else ())
        _evaluate(first, sides)
        whole = grader.reference_runs(repeats - 1, max(repeats - 1, 2))
        before, after = _pooled(first.before, whole.before), _pooled(first.after, whole.after)
        return _evaluate(replace(whole, before=before, after=after), sides)
    except BrokenTask as error:
        raise Skipped("its own fix would not be paid", error.problem) from None


def _pooled(parts: Sequence[Report], wholes: Sequence[Report]) -> list[Report]:
    """The whole runs, and then each run of a part of the tests, as if the others had run too."""
    like = wholes[-1]
    return [
        *wholes,
        *(replace(like, tests={n: part.tests.get(n, r) for n, r in like.tests.items()}) for part in parts),
    ]


def _evaluate(runs: ReferenceRuns, sides: Sides) -> Proof:
    task, before, after = runs.task, runs.before[0], runs.after[-1]
    if not (passing := {name for name, result in after.tests.items() if result.outcome == "passed"}):
        said = next((result.message for result in after.tests.values()), after.run.output)
        killed = after.run.killed_for and f"killed for using too much {after.run.killed_for}"
        raise Skipped(CANNOT_RUN, killed or f"none passed, even with the fix: {_ending(said)}")
    if own := [name for name in sorted(runs.flaky) if _is_touched(name, sides)]:
        raise Skipped("its tests are flaky", some(own))
    steady = passing.intersection(*(run.tests for run in runs.after)) - runs.flaky
    # A new case of a test that ran before has its id from the source or the clock, and never counts.
    ran = {*map(function_of, before.tests)}
    steady = {name for name in steady if name in before.tests or function_of(name) not in ran}
    if all(name in before.tests and before.tests[name].outcome != "failed" for name in steady):
        stuck = [name for name, result in after.tests.items() if result.outcome != "passed"]
        stuck = [name for name in stuck if _is_touched(name, sides) or "::" not in name]
        raise Skipped(
            "no test fails before it and passes after", f"never passed: {some(stuck)}" if stuck else ""
        )
    # Old tests that fail on today's packages, with the fix or without, are no fault of this change.
    settings = runs.settings.model_copy(update={"flaky": sorted({*runs.settings.flaky, *runs.flaky})})
    criteria = replace(runs, task=replace(task, hidden={}), settings=settings).criteria()
    failures = {name: before.tests.get(name, MISSING).message for name in criteria.fail_to_pass}
    if all(_only_imports(name, said, sides) for name, said in failures.items()):
        raise Skipped("its tests only fail to import", "a rename or an empty definition would pass them")
    return Proof(failures, list(after.tests), settings.flaky, criteria)


def _title_of(name: str) -> str:
    """A test's own name, without its file, class and parameters."""
    return function_of(name).rpartition("::")[2]


def _bodies(name: str, sides: Sides) -> tuple[list[str], list[str]]:
    """A test's text in the changed test files, before and after: its first line and those indented below."""
    pattern = rf"^([ \t]*)(\S.*?(?<!\w){re.escape(_title_of(name))}(?!\w).*(?:\n(?:\1[ \t)].*|[ \t]*$))*)"
    texts = [sides.texts(path) for path in sides.changed("test")]
    old, new = ([m[2].strip() for pair in texts for m in re.finditer(pattern, pair[n], re.M)] for n in (0, 1))
    return old, new


def _is_touched(name: str, sides: Sides) -> bool:
    old, new = _bodies(name, sides)
    return old != new


def _only_imports(name: str, failure: str, sides: Sides) -> bool:
    """Whether all that stops it is an import, and it checks nothing that was not checked before."""
    if failure and not IMPORT_ERROR.search(failure):
        return False
    title = re.compile(rf"(?<!\w){re.escape(_title_of(name))}(?!\w)")
    if any(title.search(text_of(sides.before, path)) for path in sides.tests_before):
        return True
    checks = (line for body in _bodies(name, sides)[1] for line in body.splitlines())
    trivial = r"\s*assert (callable\([\w.]+\)|[\w.]+( is not None)?)\s*$"
    return not any(re.search(r"assert|raises|expect|warns", c) and not re.match(trivial, c) for c in checks)


def _refuse_copies(grader: TestsGrader, sides: Sides) -> None:
    """A later release of the project may be among the sandbox's packages, as a dependency of another."""
    fix, environment = Fix(sides), grader.environment
    modules = {
        p.removeprefix("src/").removeprefix("lib/"): p for p in sides.changed("source") if p.endswith(".py")
    }
    if not modules:
        return
    with Shell.with_files(grader.sandbox, environment.spec, environment.extras) as shell:
        found = shell.run(COPIES.read_text(), 120, "\n".join([*modules, ""]).encode(errors="replace"))
        for path in re.findall(r"^/.*", found.output, re.MULTILINE):
            if fix.quoted_in(shell.run('cat "$(cat)"', 60, path.encode(), max_output=2**22).output):
                raise Skipped("a later release is within the entrant's reach", f"the fix is in {path}")


def _ending(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    return next(
        (line for line in reversed(lines) if re.search(r"[Ee]rror|not found", line)), "".join(lines[-1:])
    )[:300]
