"""SWE-bench instances in miniature, one for each test runner."""

import subprocess

from payouts.source.git_patch import patch_of
from tests.support.tasks import BUGGY, FIXED, write

PYTEST = """import pytest
from calc import add

@pytest.mark.parametrize("text", ["one two", "one three", "/testbed/data/four"])
def test_words(text): assert add(1, 1) == 2

@pytest.mark.xfail
def test_known_fault(): assert 0

def test_needs_a_network(): assert 0
"""
DJANGO = '''from django.test import SimpleTestCase
from calc import add

class Sums(SimpleTestCase):
    def test_small(self):
        """Small numbers add up.

        More words."""
        for n in (1, 2):
            with self.subTest(n):
                self.assertEqual(add(n, n), 2 * n)
'''
RUNTESTS = """import sys, unittest
labels = [word for word in sys.argv[1:] if word[0] != "-"]
result = unittest.TextTestRunner().run(unittest.defaultTestLoader.loadTestsFromNames(labels))
sys.exit(not result.wasSuccessful())
"""
SYMPY_RUNNER = """import runpy, sys
class PyTestReporter:
    test_pass = test_fail = test_exception = test_skip = test_xfail = test_xpass = lambda *_: None
def test(files):
    reporter = PyTestReporter()
    for reporter._active_file in files:
        for name, reporter._active_f in runpy.run_path(reporter._active_file).items():
            if name.startswith("test_"):
                try: reporter._active_f()
                except AssertionError: reporter.test_fail(sys.exc_info())
                else: reporter.test_pass()
"""
NEGATIVE = "def test_negative(): assert add(-1, -1) == -2\n"
# By repository: its files with the tests first, the test to add, and the two lists.
PROJECTS = {
    "some/calc": (
        {"tests/check_calc.py": PYTEST},
        NEGATIVE,
        ["tests/check_calc.py::test_negative"],
        [
            "[100%]",
            *(f"tests/check_calc.py::test_{name}" for name in ("words[one", "words[/four]", "known_fault")),
        ],
    ),
    "django/django": (
        {
            "tests/sums/tests.py": DJANGO,
            "tests/runtests.py": RUNTESTS,
            "django/__init__.py": "",
            "django/test/__init__.py": "import unittest\nclass SimpleTestCase(unittest.TestCase): pass\n",
        },
        "    def test_negative(self): self.assertEqual(add(-1, -1), -2)\n",
        ["test_negative (sums.tests.Sums)"],
        ["Small numbers add up."],
    ),
    "sympy/sympy": (
        {
            "sympy/tests/test_calc.py": "from calc import add\ndef test_small(): assert add(1, 1) == 2\n",
            "bin/test": "import sys, sympy.testing.runtests as r\nr.test(a for a in sys.argv if '.py' in a)",
            "sympy/__init__.py": "",
            "sympy/testing/runtests.py": SYMPY_RUNNER,
            "sympy/testing/pytest.py": "",
        },
        NEGATIVE,
        ["test_negative"],
        ["test_small"],
    ),
}


def diff(path, old, new):
    return f"diff --git a/{path} b/{path}\n{patch_of(path, old, new)}"


def instance(clone, repo="some/calc"):
    """Makes its repository, and returns its row."""
    files, test, fail_to_pass, pass_to_pass = PROJECTS[repo]
    script = (
        "git init -q; git add .; git -c user.name=a -c user.email=a@localhost commit -qm a; git rev-parse @"
    )
    commit = subprocess.check_output(
        script, shell=True, cwd=write(clone, {"calc.py": BUGGY, **files}), text=True
    )
    path, tests = next(iter(files.items()))
    return {
        "instance_id": repo.replace("/", "__") + "-1",
        "repo": repo,
        "base_commit": commit.strip(),
        "problem_statement": "Negative numbers are added wrongly.",
        "hints_text": "giveaway",
        "created_at": "2021-11-21T16:15:23Z",
        "patch": diff("calc.py", BUGGY, FIXED),
        "test_patch": diff(path, tests, tests + test),
        "FAIL_TO_PASS": fail_to_pass,
        "PASS_TO_PASS": pass_to_pass,
    }
