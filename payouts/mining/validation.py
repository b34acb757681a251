"""Runs a change's tests before and after it, in the sandbox, in the same way as grading will."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from arena.errors import list_some
from arena.files.tree import text_of
from arena.sandbox.shell import Shell
from arena.testrun.command import is_recognised
from arena.testrun.criteria import MISSING, Criteria, with_outcome
from arena.testrun.junit import function_of
from arena.testrun.report import Report, error_in
from payouts.graders.reference_runs import ReferenceRuns
from payouts.graders.tests import TestsGrader
from payouts.mining.history import ChangeTrees, Skipped
from payouts.mining.redaction import Fix
from payouts.tasks.task import BrokenTask

IN_REACH = "a later release is within the entrant's reach"
CANNOT_RUN = "its tests do not run"
IMPORT_ERROR = re.compile(
    r"ImportError|ModuleNotFoundError|ERR_MODULE_NOT_FOUND|Cannot find module|does not provide an export"
    r"|is not a (function|constructor)"
)
NOT_A_CASE = re.compile(
    r"""(?m)^\s*(import|from|use|#|//|/?\*).*|.*require\(.*|\"{3}(?s:.*?)\"{3}|\b(it|test|describe)\(.*?["'`],"""
)
LITERAL = re.compile(r"""\"[^"\n]*"|'[^'\n]*'|`[^`]*`|\b\d[\w.]*""")
COPIES = Path(__file__).with_name("copies.sh")


class MayBeSetup(Skipped):
    """The change is skipped for a reason that another setup might remove."""


class Proof(NamedTuple):
    failures: dict[str, str]  # the first failure of each test that must turn green; empty if it can't load
    cases: list[str]  # every test, in the order in which they run
    flaky: list[str]
    criteria: Criteria
    stuck: Sequence[str] = ()  # tests that fail with the fix, and that may have passed in their old form


def validate(grader: TestsGrader, sides: ChangeTrees, repeats: int) -> Proof:
    """Checks that tests fail before the change and pass after it. Raises Skipped or InfrastructureError."""
    try:
        # A quick first run of only the change's own test files rejects most of the unsuitable changes.
        quick = grader.command.narrowed(sides.after, [*sides.changed("test")])
        first = grader.reference_runs(1, 1, only=quick)
        can_vary = any(_evaluate(first, sides).failures.values())  # code that does not load never will
        whole = grader.reference_runs(1 if quick else 0, max(repeats - 1, 2))
        # Before the change, only the tests that must turn green have to be steady.
        more = [grader.run_untouched(first) for _ in range(repeats - 1 - bool(quick) if can_vary else 0)]
        before = _pooled([*first.before, *more], whole.before or first.before)
        _require_working_base(grader, before[0], sides)
        return _evaluate(replace(whole, before=before, after=_pooled(first.after, whole.after)), sides)
    except BrokenTask as error:
        raise Skipped("its own fix would not be paid", error.problem) from None


def _require_working_base(grader: TestsGrader, before: Report, sides: ChangeTrees) -> None:
    """Raises Skipped if the untouched code can't load its own tests, as then a package may be missing."""
    if not with_outcome(before.tests, "passed") and is_recognised(sides.before, sides.before):
        own = grader.run_as_is(grader.command, grader.origin)
        if (own.run.exit_code or own.tests) and not any("::" in name for name in own.tests):
            raise MayBeSetup(CANNOT_RUN, f"the untouched code can't run its own: {own.error()}")


def _pooled(parts: Sequence[Report], wholes: Sequence[Report]) -> list[Report]:
    """Returns the whole runs, and then each partial run, filled in from the last whole one."""
    last = wholes[-1]
    filled = ({name: part.tests.get(name, result) for name, result in last.tests.items()} for part in parts)
    return [*wholes, *(replace(last, tests=tests) for tests in filled)]


def require_passing(runs: ReferenceRuns) -> set[str]:
    """Returns the tests that pass with the fix. Raises Skipped if there are none."""
    after = runs.after[-1]
    if not (passing := with_outcome(after.tests, "passed")):
        output = next((result.message for result in after.tests.values()), after.run.output)
        killed = after.run.killed_for and f"killed for using too much {after.run.killed_for}"
        raise MayBeSetup(CANNOT_RUN, killed or f"none passed, even with the fix: {error_in(output)}")
    return passing


def _evaluate(runs: ReferenceRuns, sides: ChangeTrees) -> Proof:
    task, before, after, passing = runs.task, runs.before[0], runs.after[-1], require_passing(runs)
    if own := [name for name in sorted(runs.flaky) if _is_touched(name, sides)]:
        raise Skipped("its tests are flaky", list_some(own))
    steady = passing.intersection(*(run.tests for run in runs.after)) - runs.flaky
    # A new case of a test that ran before has its id from the source or the clock, and never counts.
    ran = {*map(function_of, before.tests)}
    steady = {name for name in steady if name in before.tests or function_of(name) not in ran}
    if all(name in before.tests and before.tests[name].outcome != "failed" for name in steady):
        stuck = [name for name, result in after.tests.items() if result.outcome != "passed"]
        stuck = [name for name in stuck if _is_touched(name, sides) or "::" not in name]
        detail = f"never passed: {list_some(stuck)}" if stuck else ""
        has_failed = any(after.tests[name].outcome == "failed" for name in stuck)
        raise (MayBeSetup if has_failed else Skipped)("no test fails before it and passes after", detail)
    # Old tests that fail on today's packages, with the fix or without, are no fault of this change.
    settings = runs.settings.model_copy(update={"flaky": sorted({*runs.settings.flaky, *runs.flaky})})
    criteria = replace(runs, task=replace(task, hidden={}), settings=settings).criteria()
    failures = {name: before.tests.get(name, MISSING).message for name in criteria.fail_to_pass}
    only_imports = all(_only_imports(name, failure, sides) for name, failure in failures.items())
    if only_imports and not has_new_case(sides):
        raise Skipped("its tests only fail to import", "a rename or an empty definition would pass them")
    failed = sorted(with_outcome(after.tests, "failed"))
    stuck = [name for name in failed if name not in before.tests or _is_touched(name, sides)]
    return Proof(failures, list(after.tests), settings.flaky, criteria, stuck)


def _title_pattern(name: str) -> str:
    """Returns a pattern for a test's own name, without its file, class and parameters."""
    title = re.split("::| > ", function_of(name))[-1]
    return rf"(?<!\w){re.escape(re.sub(r'^(Test[^/ ]*)/.*', lambda found: found[1], title))}(?!\w)"


def _bodies(name: str, sides: ChangeTrees) -> tuple[list[str], list[str]]:
    """Returns a test's text before and after the change: its first line, and the lines indented below."""
    pattern = rf"^([ \t]*)(\S.*?{_title_pattern(name)}.*(?:\n(?:\1[ \t)].*|[ \t]*$))*)"
    texts = sides.versions("test").values()
    old, new = ([m[2].strip() for pair in texts for m in re.finditer(pattern, pair[n], re.M)] for n in (0, 1))
    return old, new


def _is_touched(name: str, sides: ChangeTrees) -> bool:
    old, new = _bodies(name, sides)
    return old != new


def _only_imports(name: str, failure: str, sides: ChangeTrees) -> bool:
    """Tells whether a test fails only on an import, and checks nothing that was not checked before."""
    if failure and not IMPORT_ERROR.search(failure):
        return False
    if re.search(_title_pattern(name), sides.old_tests):
        return True
    checks = (line for body in _bodies(name, sides)[1] for line in body.splitlines())
    trivial = r"\s*assert (callable\([\w.]+\)|[\w.]+( is not None)?)\s*$"
    return not any(re.search(r"assert|raises|expect|warns", c) and not re.match(trivial, c) for c in checks)


def has_new_case(sides: ChangeTrees) -> bool:
    """Tells whether the tests gain a string or a number. A rename or a move gives them none."""
    old, new = (
        {*re.findall(r"\w+", " ".join(each[n] for each in sides.versions("source").values()))} for n in (0, 1)
    )
    renamed = {word.lower() for word in old ^ new}

    def literals(text: str) -> Counter[str]:
        found = LITERAL.findall(NOT_A_CASE.sub("", text))
        return Counter(
            re.sub(r"[A-Za-z_]\w*", lambda w: w[0] * (w[0].lower() not in renamed), each) for each in found
        )

    new_tests = "\n".join(text for _, text in sides.versions("test").values())
    return bool(literals(new_tests) - literals(sides.old_tests))


def refuse_copies(grader: TestsGrader, sides: ChangeTrees, copies: str | None) -> None:
    """Raises Skipped if an installed package holds the fix, as when a dependency brings a later release."""
    fix, environment = Fix(sides), grader.environment
    for tree in (environment.files, *environment.extras.values()) if copies else ():
        for path in filter(re.compile(str(copies)).search, tree):
            if fix.quoted_in(text_of(tree, path)):
                raise Skipped(IN_REACH, f"the fix is in {path}")
    python = (path for path in sides.changed("source") if path.endswith(".py"))
    modules = {path.removeprefix("src/").removeprefix("lib/"): path for path in python}
    if not modules:
        return
    with Shell.with_files(grader.sandbox, environment.spec, environment.extras) as shell:
        found = shell.run(COPIES.read_text(), 120, "\n".join([*modules, ""]).encode(errors="replace"))
        for path in re.findall(r"^/.*", found.output, re.MULTILINE):
            if fix.quoted_in(shell.run('cat "$(cat)"', 60, path.encode(), max_output=2**22).output):
                raise Skipped(IN_REACH, f"the fix is in {path.rpartition('-packages/')[2]}")
