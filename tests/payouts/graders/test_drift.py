"""Tests that change with the day. Two time zones that are 26 hours apart never have the same."""

from dataclasses import replace
from datetime import date

import pytest

from arena.errors import InfrastructureError
from arena.files.tree import text_file
from payouts.graders.environment import PLAIN, Environment
from payouts.graders.interface import Submission
from payouts.graders.tests import TestsGrader
from payouts.tasks.suite import find_suite
from tests.support.tasks import BUGGY, FIXED, freelance

DATED = """import datetime, pytest, calc

@pytest.mark.parametrize("day", ["never", datetime.date.today().strftime("%A %d")])
def test_sum(day):
    assert calc.add(-1, len(day) % 1) == -1 or day == "never"

@pytest.mark.parametrize("unit", getattr(calc, "UNITS", ["metre"]))
def test_unit(unit):
    assert unit
"""


def in_zone(zone, task, sandbox):
    spec = replace(PLAIN, environment={**PLAIN.environment, "TZ": zone})
    grader = TestsGrader(task, sandbox, None)
    grader.environment = Environment(task.repo.read(), spec=spec)
    return grader


@pytest.mark.slow
def test_a_task_is_graded_alike_on_a_later_day(tmp_path, sandbox):
    freelance(tmp_path / "t", **{"hidden/tests/test_signs.py": DATED})
    [task] = find_suite(str(tmp_path)).tasks
    criteria, later = in_zone("AAA+12", task, sandbox).prepare(), in_zone("AAA-14", task, sandbox)

    def grade(code):
        return later.grade(Submission({**later.environment.files, "calc.py": text_file(code)}), criteria)

    paid = grade(FIXED)
    assert paid.reason == "Every test passed: 1 turned green and 3 stayed green."
    assert paid.fail_to_pass != criteria.fail_to_pass
    assert f"{paid.fail_to_pass[0]} (failed)" in grade(f"{BUGGY}\n").reason
    assert "test_unit[metre] (missing)" in grade(f"{FIXED}UNITS = ['foot']").reason

    listed = task.settings.model_copy(update={"fail_to_pass": criteria.fail_to_pass})  # as mining writes it
    assert (
        in_zone("AAA-14", replace(task, settings=listed), sandbox).prepare().fail_to_pass == paid.fail_to_pass
    )


def test_a_test_that_has_expired_fails_nobody(tmp_path, sandbox):
    expiring = "import time\ndef test_certificate():\n    assert time.timezone > 0"
    freelance(tmp_path / "t", **{"repo/tests/test_old.py": expiring})
    [task] = find_suite(str(tmp_path)).tasks
    criteria = in_zone("AAA+12", task, sandbox).prepare().model_copy(update={"day": date(2020, 1, 1)})
    later, fixed = in_zone("AAA-14", task, sandbox), {**task.repo.read(), "calc.py": text_file(FIXED)}
    assert (
        later.grade(Submission(fixed), criteria).reason
        == "Every test passed: 1 turned green and 1 stayed green."
    )
    with pytest.raises(InfrastructureError, match=r"no longer paid.*test_certificate"):
        later.grade(
            Submission(fixed),
            criteria.model_copy(update={"fail_to_pass": ["tests.test_old::test_certificate"]}),
        )
