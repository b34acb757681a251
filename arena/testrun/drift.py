"""Tests that change with the calendar: one is named after today's date, and another passes only until May."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date

from arena.testrun.criteria import Criteria, with_outcome
from arena.testrun.junit import function_of
from arena.testrun.runner import Report


def family_of(name: str) -> str:
    """What stays of a test's name from one day to the next."""
    return re.sub(r"\d+", "0", function_of(name))


def renamed(names: Collection[str], reported: Collection[str], heirs: Iterable[str]) -> list[str]:
    """Each name that the solution no longer reports gives way to the heirs of its family, if it has any."""
    families = _by_family(heirs)
    gone = {name for name in names if name not in reported and family_of(name) in families}
    return sorted({*names} - gone | {heir for name in gone for heir in families[family_of(name)]})


def may_have_drifted(criteria: Criteria, report: Report) -> bool:
    """Whether the calendar could be why a test that counts did not pass."""
    if criteria.day != date.today():
        return bool(report.tests) and not criteria.counted <= with_outcome(report.tests, "passed")
    missing = {*map(family_of, criteria.counted - report.tests.keys())}
    return not missing.isdisjoint(map(family_of, report.tests.keys() - criteria.counted))


def refreshed(criteria: Criteria, solved: Report, excused: Collection[str]) -> Criteria:
    """Brought up to date by a fresh run of the solution, so what only the work has changed still counts."""
    green = with_outcome(solved.tests, "passed")
    heirs = green - {*criteria.counted, *excused}
    fail_to_pass = renamed(criteria.fail_to_pass, solved.tests, heirs)
    pass_to_pass = {*renamed(criteria.pass_to_pass, solved.tests, heirs)} & green - {*fail_to_pass}
    return criteria.model_copy(update={"fail_to_pass": fail_to_pass, "pass_to_pass": sorted(pass_to_pass)})


def named_as_in(report: Report, fresh: Criteria, old: Criteria, solved: Report) -> Criteria:
    """The clock has moved between the work's run and the solution's too, but a family's order has not."""
    theirs, heirs = _by_family(report.tests), fresh.counted - old.counted - report.tests.keys()
    moved = {
        name: other
        for family, names in _by_family(solved.tests).items()
        if len(names) == len(theirs.get(family, ()))
        for name, other in zip(names, theirs[family], strict=True)
        if name in heirs
    }
    lists = {"fail_to_pass": fresh.fail_to_pass, "pass_to_pass": fresh.pass_to_pass}
    return fresh.model_copy(update={key: [moved.get(n, n) for n in names] for key, names in lists.items()})


def _by_family(names: Iterable[str]) -> dict[str, list[str]]:
    families = defaultdict(list)
    for name in names:
        families[family_of(name)].append(name)
    return dict(families)
