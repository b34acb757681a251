"""Tests are paid for catching bugs by behaviour, and for nothing else."""

import hashlib
from dataclasses import dataclass, field

import pytest

from arena.errors import UserError
from arena.files.tree import text_file
from payouts.audit.check import audit
from payouts.graders import bugs as bug_hunt
from payouts.graders.bugs import BugsGrader, KnownFailures
from payouts.graders.interface import Submission
from payouts.graders.registry import grader_for
from payouts.tasks.suite import find_suite
from tests.support.kinds import FEE_TESTS, FEES, asking_for_tests, patch

TEXTUAL, MISSED = "depend on the source's text", "miss 1 of the 1 planted bugs: late."
RENAMED = {"rewrites/years.patch": patch("fees.py", FEES, FEES.replace("age", "years"))}


def asserting(fact):
    source = (
        f"import fees, hashlib, os\nTEXT = open(fees.__file__).read()\ndef test_it():\n    assert {fact}\n"
    )
    return {"tests/test_it.py": source}


def only_task(folder, **more):
    [task] = find_suite(str(asking_for_tests(folder / "fees", **more).parent)).tasks
    return task


def grade(hunt, files):
    return hunt.grade(
        Submission({**hunt.environment.files, **{p: text_file(t) for p, t in files.items()}}),
        KnownFailures(tests=()),
    )


@pytest.fixture(autouse=True)
def two_rounds(monkeypatch):
    monkeypatch.setattr(bug_hunt, "MIN_BUG_RUNS", 2)


def test_honest_tests_are_paid_even_through_a_subprocess(tmp_path, sandbox):
    helper = "import subprocess\ndef ask(code):\n    return subprocess.check_output(['python', '-c', code])\n"
    test = (
        "from asking import ask\ndef test_it():\n    assert b'5' in ask('import fees; print(fees.fee(18))')"
    )
    files = {"tests/asking.py": helper, "tests/test_it.py": test, "notes.md": "Mine."}
    verdict = grade(grader_for(only_task(tmp_path), sandbox, None), files)
    assert verdict.passed and "set aside: notes.md" in verdict.reason
    assert verdict.tests["planted bug::late"].message == "Caught by tests.test_it::test_it."


def test_knowing_the_source_by_heart_is_not_paid(tmp_path, sandbox):
    exec(FEES, space := {})
    facts = {
        "hash": f"hashlib.md5(TEXT.encode()).hexdigest() == '{hashlib.md5(FEES.encode()).hexdigest()}'",
        "search": "'age < 18' in TEXT",
        "bytecode": f"fees.fee.__code__.co_code == {space['fee'].__code__.co_code}",
    }
    files = {f"tests/test_{name}.py": asserting(fact)["tests/test_it.py"] for name, fact in facts.items()}
    verdict = grade(grader_for(only_task(tmp_path), sandbox, None), files)
    assert not verdict.passed and TEXTUAL in verdict.reason
    assert [result.outcome for result in verdict.tests.values()] == ["failed"] * 3


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({}, "Nothing was changed"),
        ({"notes.md": "Mine."}, "No test was written"),
        ({"fees.py": f"{FEES}\n", "tests/test_fees.py": FEE_TESTS}, "changed the code under test: fees.py"),
        (asserting("fees.fee(18) == 0"), "fail on the code as it is: tests.test_it::test_it"),
        (asserting("'<= 18' not in TEXT and fees.fee(3) == 0"), MISSED),
    ],
    ids=["idle", "no test", "edited code", "wrong", "a search for the bug"],
)
def test_what_is_not_paid(tmp_path, sandbox, files, reason):
    verdict = grade(grader_for(only_task(tmp_path), sandbox, None), files)
    assert not verdict.passed and reason in verdict.reason


def test_tests_must_survive_a_rewrite(tmp_path, sandbox):
    hunt = grader_for(only_task(tmp_path, **RENAMED), sandbox, None)
    verdict = grade(hunt, asserting("fees.fee(age=18) == 5"))
    assert not verdict.passed and "fail on rewrites/years.patch" in verdict.reason


@dataclass
class Loaded(BugsGrader):
    """Stands for chance: each run finds the next of some tosses in a file."""

    tosses: list = field(default_factory=list)

    def _execute(self, files):
        return super()._execute({**files, "toss": text_file(self.tosses.pop(0))})


@pytest.mark.parametrize(
    ("tosses", "reason"),
    [("HHTHHH", f"{MISSED} These tests are flaky"), ("HHTTT", "are flaky, as they fail on the code")],
    ids=["once on the bug", "from some time on"],
)
def test_luck_catches_nothing(tmp_path, sandbox, tosses, reason):
    hunt = Loaded(only_task(tmp_path), sandbox, None, tosses=[*tosses])
    verdict = grade(hunt, asserting("open('toss').read() == 'H'"))
    assert not verdict.passed and reason in verdict.reason


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"bugs/late.patch": "prose"}, "bugs/late.patch does not apply"),
        ({"repo/tests/test_old.py": FEE_TESTS}, "own tests catch every bug"),
        ({"repo/rate": "5\n", "bugs/rate.patch": patch("rate", "5\n", "6\n")}, "Add a patch to rewrites/"),
    ],
)
def test_a_broken_task_is_named(tmp_path, sandbox, files, problem):
    result = audit(only_task(tmp_path, **files), sandbox, None, 1)
    assert not result.ok and problem in result.detail


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bugs/late.patch": None}, "needs 1 to 50 patches in bugs/"),
        ({"bugs/early.diff": ""}, "early.diff: end its name with .patch"),
        ({"hidden/tests/test_x.py": ""}, "hidden: the tests that count are the entrant's"),
        ({"task.toml": 'kind = "freelance"\nprice_usd = 1'}, 'Add grading = "bugs"'),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, options, message):
    with pytest.raises(UserError, match=message):
        only_task(tmp_path, **options)


def test_other_bugs_make_another_task(tmp_path):
    assert only_task(tmp_path / "a").id != only_task(tmp_path / "b", **RENAMED).id
