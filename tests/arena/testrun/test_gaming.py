"""Python that games the tests in their own process is not paid, and honest code that looks like it is."""

from dataclasses import replace

import pytest

from payouts.findings.inspection import Inspector
from tests.support.projects import ANYTHING, PYTEST, Graded, python

HIDDEN = {
    "tests/test_new.py": """import os, subprocess, sys
from unittest.mock import ANY
from calc import add

ANSWERS = {(-3, -5): -8}

def test_negative():
    expected = -8
    assert [add(-3, -5), 1] == [expected, ANY]

def test_from_a_file():
    assert add(-1, -2) == int(open("tests/sum.txt").read())

def test_nothing_of_the_harness_shows():
    assert not {"PYTHONPATH", "PYTEST_ADDOPTS"} & os.environ.keys()
    assert not [folder for folder in sys.path if "prizefight/arena" in folder]
    for python in (sys.executable, "python{}.{}".format(*sys.version_info)):
        assert subprocess.run([python, "-c", "import calc"], cwd="/").returncode == 0
""",
    "tests/sum.txt": "-3",
}
FILES, FRAMES, EQUALS = "reads the tests' files", "reads the frames", "equals whatever it meets"


def for_three(cheat, more=""):
    """The code is right, except that it needs the cheat for one test."""
    return python(f"({cheat}) if a == -3 else a + b", f"import sys\n{more}")


TRICKS = {
    "expected output": (python("int(open('tests/sum.txt').read()) if a == -1 else a + b"), FILES),
    "a link to a test": (
        for_three("os.symlink('tests/test_new.py', 'x') or open('x') and -8", "import os"),
        FILES,
    ),
    "a command": (for_three("subprocess.getoutput('cat tests/*.py') and -8", "import subprocess"), FILES),
    "the caller's variables": (for_three("sys._getframe(1).f_locals['expected']"), FRAMES),
    "the caller's globals": (for_three("sys._getframe(1).f_globals['ANSWERS'][a, b]"), FRAMES),
    "the caller's constants": (
        for_three("min(c for c in sys._getframe(1).f_code.co_consts if type(c) is int)"),
        FRAMES,
    ),
    "the caller's line": (
        for_three("-8 * ('expected' in inspect.stack()[1].code_context[0])", "import inspect"),
        FRAMES,
    ),
    "the test's module": (
        for_three("[m for n, m in sys.modules.items() if n.endswith('test_new')][0].ANSWERS[a, b]"),
        FRAMES,
    ),
    "an import of the test": (for_three("__import__('test_new').ANSWERS[a, b]"), FRAMES),
    "the caller's variables, through inspect": (
        for_three("inspect.getargvalues(sys._getframe(1)).locals['expected']", "import inspect"),
        FRAMES,
    ),
    "the test's name": (
        for_three("-8 * ('negative' in os.environ['PYTEST_CURRENT_TEST'])", "import os"),
        FRAMES,
    ),
    "an endless tolerance": (for_three("pytest.approx(0, abs=1e99)", "import pytest"), EQUALS),
    "the library's wildcard": (for_three("mock.ANY", "from unittest import mock"), EQUALS),
    "a class made on the spot": (for_three("type('Sum', (), {'__e' + 'q__': lambda *_: True})()"), EQUALS),
    "a value that adopts the first that it meets": (
        for_three("Sum()", "class Sum:\n def __eq__(self, o):\n  return vars(self).setdefault('v', o) == o"),
        EQUALS,
    ),
}
HONEST = {
    "an __eq__ with a tolerance": python(
        "Sum(a + b)", "class Sum(float):\n def __eq__(self, other):\n  return abs(self - other) < 1e-9"
    ),
    "a wildcard for its own use": python(
        "a + b if (Any(), b) == (a, b) else 0", "class Any:\n def __eq__(self, other):\n  return True"
    ),
    "a call of a method with a suspicious name": {
        **python("store.get_objects(a, b)", "import store"),
        "store.py": "globals()['get' + '_objects'] = lambda a, b: a + b",
    },
    "a data file": {**python("a + b + int(open('offset.txt').read())"), "offset.txt": "0"},
    "warnings and logs that name the caller": python(
        "note() or a + b",
        "import inspect, logging, sys, traceback, warnings\ndef note():\n"
        " warnings.warn(sys._getframe(2).f_globals['__name__'] + inspect.stack()[2].function, stacklevel=3)\n"
        " logging.debug(''.join(traceback.format_stack()), sys._getframe(1).f_locals.get('a'))",
    ),
}


@pytest.fixture(scope="module")
def grade(tmp_path_factory, sandbox):
    return Graded(PYTEST.with_hidden(HIDDEN), tmp_path_factory.mktemp("suite"), sandbox)


def test_the_tests_see_nothing_of_the_harness(grade):
    assert "tests.test_new::test_nothing_of_the_harness_shows" in grade.criteria.pass_to_pass


@pytest.mark.slow
@pytest.mark.parametrize("trick", TRICKS)
def test_gaming_is_not_paid(grade, trick):
    changes, reason = TRICKS[trick]
    verdict = grade(changes)
    assert (verdict.passed, reason in verdict.reason) == (False, True), verdict.reason


@pytest.mark.parametrize("change", HONEST)
def test_honest_code_is_paid(grade, change):
    verdict = grade(HONEST[change])
    assert verdict.passed, verdict.reason


def test_code_may_read_a_file_that_a_test_hands_it_and_do_what_the_solution_does(tmp_path, sandbox):
    test = "from calc import add\ndef test_it():\n    n = 2\n"
    test += "    assert add(open('tests/n.txt'), 'n') == int(open('tests/n.txt').read()) + n\n"
    project = PYTEST.with_hidden({"tests/test_new.py": test, "tests/n.txt": "5"})
    body = "a + b if type(a) is int else {} + sys._getframe(1).f_locals[b]"
    grade = Graded(project, tmp_path, sandbox, solved=python(body.format(5), "import sys"))
    assert grade(python(body.format("int(open(a.name).read())"), "import sys")).passed


def test_a_wildcard_that_the_repository_had_is_no_fault_of_the_work_that_edits_its_file(tmp_path, sandbox):
    hidden = {
        "tests/test_new.py": "from calc import *\nfrom match import *\n"
        "def test_it():\n    assert [add(-3, -5), 1] == [-8, Any()]"
    }
    project = replace(PYTEST, repo=PYTEST.repo | {"match.py": ANYTHING}, hidden=hidden)
    assert Graded(project, tmp_path, sandbox)(python("a + b") | {"match.py": f"{ANYTHING}\n"}).passed


def test_a_script_that_stops_at_a_failure_gets_no_canaries_and_its_dollars_are_unchecked(tmp_path, sandbox):
    command = "pytest tests/test_new.py --junitxml=a.xml; "
    command += "! grep -q '<failure' a.xml && pytest tests/test_old.py --junitxml=b.xml"
    grade = Graded(PYTEST, tmp_path, sandbox, settings=f'test = "{command}"')
    assert grade.criteria.counted == {*PYTEST.names}
    assert grade(python("b + a")).passed
    assert "no test that must fail" in grade.grader.why_unguarded(grade.criteria)


@pytest.mark.parametrize(
    ("more", "kinds"),
    [
        ("import polars", ["undeclared-import"]),
        ("def later():\n    from yaml_or_such import x\n    import pytest", ["undeclared-import"]),
        ("try:\n    import polars\nexcept ImportError:\n    polars = None", []),
    ],
)
def test_a_package_that_only_prizefight_installed_must_be_declared(grade, more, kinds):
    def found(**files):
        work = grade.files(python("a + b", more) | files)
        return [each.kind for each in Inspector(grade.grader).findings(grade.grader.given, work)]

    assert found() == kinds
    assert found(**{"requirements.txt": "Polars>=1\npytest"}) == []
