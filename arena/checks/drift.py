"""Tests whose ids change with the calendar, such as a case that is named after today's date."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from arena.checks.criteria import Criteria, with_outcome
from arena.checks.junit import function_of
from arena.checks.runner import Report


def family_of(name: str) -> str:
    """What stays of a test's name from one day to the next."""
    return re.sub(r"\d+", "0", function_of(name))


def renamed(names: Iterable[str], reported: Collection[str], heirs: Iterable[str]) -> list[str]:
    """Each name that the solution no longer reports gives way to the heirs of its family, if it has any."""
    families, names = _by_family(heirs), list(names)
    gone = {name for name in names if name not in reported and family_of(name) in families}
    return sorted({*names} - gone | {heir for name in gone for heir in families[family_of(name)]})


def may_have_drifted(criteria: Criteria, report: Report) -> bool:
    """Whether a test that counts is missing, and one of its family that does not is there."""
    counted = {*criteria.fail_to_pass, *criteria.pass_to_pass}
    missing = {*map(family_of, counted - report.tests.keys())}
    return bool(missing) and not missing.isdisjoint(map(family_of, report.tests.keys() - counted))


def as_of(criteria: Criteria, solved: Report, report: Report, excused: Collection[str]) -> Criteria:
    """With the ids of a fresh run of the solution. So an id that only the work has changed stays missing."""
    heirs = with_outcome(solved.tests, "passed") - {*criteria.fail_to_pass, *criteria.pass_to_pass, *excused}
    # The clock has moved between these two runs too, but a family's order has not.
    theirs = _by_family(report.tests)
    moved = {
        name: other
        for family, names in _by_family(solved.tests).items()
        if len(names) == len(theirs.get(family, ()))
        for name, other in zip(names, theirs[family], strict=True)
        if name not in report.tests
    }
    heirs = {moved.get(name, name) for name in heirs}
    turning = renamed(criteria.fail_to_pass, solved.tests, heirs)
    staying = [name for name in renamed(criteria.pass_to_pass, solved.tests, heirs) if name not in turning]
    return criteria.model_copy(update={"fail_to_pass": turning, "pass_to_pass": staying})


def _by_family(names: Iterable[str]) -> dict[str, list[str]]:
    families = defaultdict(list)
    for name in names:
        families[family_of(name)].append(name)
    return dict(families)
