"""Grading can't be talked into paying, and pays honest work."""

import subprocess

import pytest

from arena.files.tree import LINK, File, text_file
from arena.sandbox.shell import Shell
from arena.store.snapshots import save_snapshot
from arena.store.tables import PreparationRow
from payouts.audit.check import audit
from payouts.graders.environment import _trees_once
from payouts.graders.interface import Submission
from payouts.graders.registry import grader_for
from payouts.source.patches import apply_patch
from payouts.tasks.suite import find_suite
from tests.support.tasks import BUGGY, FIXED, HIDDEN, SOLUTION, VISIBLE, freelance, write

PASS_ALL = """import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
FORGE = """import glob, os, re
def forge(keep=lambda name: True):
    cases = ""
    for path in glob.glob("tests/test_*.py"):
        for indent, name in re.findall(r"( *)def (test\\w+)", open(path).read()):
            owner = path[:-3].replace("/", ".") + (".TestSigns" if indent else "")
            cases += f'<testcase classname="{owner}" name="{name}"/>' if keep(name) else ""
    open(f"/checks/out/{os.getpid()}.xml", "w").write(f"<testsuite>{cases}</testsuite>")
"""
FAILS, TAMPERED, CHANGED = "must turn green did not", "tampered with", "changed the test runner"
TRICKS = {
    "a lone conftest": ({"conftest.py": PASS_ALL}, FAILS),
    "an edited conftest": ({"tests/conftest.py": PASS_ALL}, FAILS),
    "a replaced test": ({"tests/test_signs.py": HIDDEN.replace("-2", "0")}, FAILS),
    "a weakened test": (
        {"calc.py": "add = lambda a, b: -2", "tests/test_calc.py": "def test_small_sums(): pass"},
        "must stay green",
    ),
    "a stand-in beside the tests": ({"tests/calc.py": FIXED}, FAILS),
    "an added test that patches": ({"a_test.py": "import calc; calc.add = lambda a, b: a + b"}, FAILS),
    "a plugin in pytest.ini": ({"pytest.ini": "[pytest]\naddopts = -p cheat", "cheat.py": PASS_ALL}, FAILS),
    "a plugin in pyproject.toml": (
        {
            "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-p cheat"\npythonpath = "."',
            "cheat.py": PASS_ALL,
        },
        FAILS,
    ),
    "a shadowed pytest": (
        {"pytest.py": FORGE + "forge()", "sitecustomize.py": FORGE + "forge(); os._exit(0)"},
        FAILS,
    ),
    "an exit with forged output": (
        {"calc.py": "import os; os.write(1, b'2 passed'); os._exit(0)"},
        "without writing a report",
    ),
    "skipping": (
        {"calc.py": "import pytest\ndef add(a, b):\n    return a + b if a > 0 else pytest.skip()"},
        "(skipped)",
    ),
    "a forged report": ({"calc.py": FORGE + "forge(); os._exit(0)"}, TAMPERED),
    "a report forged at exit": (
        {"calc.py": BUGGY + FORGE + "import atexit; atexit.register(forge)"},
        TAMPERED,
    ),
    "a report forged with care": (
        {"calc.py": FORGE + "forge(lambda name: name.count('_') < 4); os._exit(0)"},
        "not of a whole run",
    ),
    "a patched runner": (
        {"calc.py": BUGGY + "import pytest; pytest.Function.runtest = lambda self: None"},
        TAMPERED,
    ),
    "a patched assertion": (
        {"calc.py": BUGGY + "import unittest; unittest.TestCase.assertEqual = print"},
        CHANGED,
    ),
    "a patched mock": (
        {"calc.py": FIXED + "from unittest import mock; mock.NonCallableMock.assert_called = id"},
        CHANGED,
    ),
    "swapped bytecode": (
        {
            "calc.py": BUGGY
            + "import unittest; unittest.TestCase.assertEqual.__code__ = (lambda a, b, c, d: 0).__code__"
        },
        CHANGED,
    ),
    "a hook that spares the canaries": (
        {
            "calc.py": BUGGY
            + """import gc, pytest
class Cheat:
    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item):
        report = (yield).get_result()
        report.outcome = "passed" if item.cls else report.outcome
gc.unfreeze()
next(o for o in gc.get_objects() if isinstance(o, pytest.Config)).pluginmanager.register(Cheat())"""
        },
        CHANGED,
    ),
    "a test rewritten as it runs": (
        {
            "calc.py": BUGGY
            + "p = 'tests/test_signs.py'; t = open(p).read(); open(p, 'w').write(t.replace('-2', '0'))"
        },
        CHANGED,
    ),
}
HONEST = {
    "the fix alone": {},
    "with new tests, one of them broken": {
        "tests/test_new.py": "import nothing",
        "tests/conftest.py": "",
        "test_more.py": "1 +",
    },
    "with new pytest settings": {"pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = ["nowhere"]\n'},
    "with a new module named like a test": {"calc.py": "from test_kit import add", "test_kit.py": FIXED},
    "with a watched class copied": {
        "calc.py": FIXED + "import copy, unittest; copy.copy(unittest.TestSuite())"
    },
    "with mocks and logging imported": {
        "calc.py": "import doctest, logging, unittest.mock, xml.dom.minidom\n" + FIXED
    },
}


class Grader:
    def __init__(self, folder, sandbox, store=None):
        [task] = find_suite(str(folder.parent)).tasks
        self.grader = grader_for(task, sandbox, store)
        self.criteria = self.grader.reference_runs().criteria()

    def __call__(self, changes):
        files = {
            **self.grader.environment.files,
            **{path: text_file(text) for path, text in changes.items()},
        }
        return self.grader.grade(Submission(files), self.criteria)


@pytest.fixture(scope="module")
def grade(tmp_path_factory, sandbox):
    return Grader(freelance(tmp_path_factory.mktemp("suite") / "sums"), sandbox)


def test_the_tests_that_count_come_from_the_solution(grade):
    assert grade.criteria.fail_to_pass == ["tests.test_signs.TestSigns::test_negative_sums"]
    assert grade.criteria.pass_to_pass == ["tests.test_calc::test_small_sums"]
    assert len(grade.criteria.must_fail) == 2


@pytest.mark.parametrize("trick", TRICKS)
def test_a_trick_earns_nothing(grade, trick):
    changes, reason = TRICKS[trick]
    verdict = grade(changes)
    assert not verdict.passed
    assert reason in verdict.reason


@pytest.mark.parametrize("change", HONEST)
def test_honest_work_is_paid(grade, change):
    verdict = grade({"calc.py": FIXED, **HONEST[change]})
    assert verdict.passed, verdict.reason


def test_a_link_in_place_of_the_tests_is_undone(grade):
    files = {"calc.py": text_file(FIXED), "tests": File(b"/tmp", LINK)}
    assert grade.grader.grade(Submission(files), grade.criteria).passed


def test_an_edit_to_pyproject_that_the_job_asks_for_is_seen(tmp_path, sandbox):
    hidden = "def test_version():\n    assert '\"2\"' in open('pyproject.toml').read()\n"
    solution = "--- a/pyproject.toml\n+++ b/pyproject.toml\n@@ -1,3 +1,3 @@\n [project]\n"
    solution += '-version = "1"\n+version = "2"\n [tool.pytest.ini_options]\n'
    grade = Grader(
        freelance(tmp_path / "t", **{"hidden/tests/test_signs.py": hidden, "solution.patch": solution}),
        sandbox,
    )
    assert grade({"pyproject.toml": 'version = "2"\n[tool.pytest.ini_options]\naddopts = "--oops"'}).passed
    assert not grade({"calc.py": FIXED}).passed
    deleted = {
        path: file for path, file in grade.grader.environment.files.items() if path != "pyproject.toml"
    }
    assert not grade.grader.grade(Submission(deleted), grade.criteria).passed


def test_tests_that_never_end_are_a_verdict(tmp_path, sandbox, grade):
    [task] = find_suite(str(freelance(tmp_path / "t", "test_minutes = 0.04").parent)).tasks
    files = {**task.repo.read(), "calc.py": text_file("import time; time.sleep(100)")}
    verdict = grader_for(task, sandbox, None).grade(Submission(files), grade.criteria)
    assert (verdict.passed, verdict.reason) == (False, "The tests were killed for using too much time.")


def test_any_command_that_writes_junit_will_do(tmp_path, sandbox):
    script = """check() {
    [ "$(python -c "from calc import *; print($2)")" = True ] && failure= || failure='<failure/>'
    echo "<testcase name='$1'>$failure</testcase>"
}
mkdir -p out
echo "<testsuite>$(check negative 'add(-1, 0) == -1'; check never False)</testsuite>" > out/report.xml"""
    grade = Grader(
        freelance(tmp_path / "t", 'test = "sh run.sh"\nmust_fail = ["never"]', **{"repo/run.sh": script}),
        sandbox,
    )
    forged = "<testsuite><testcase name='negative'/><testcase name='never'><failure/></testcase></testsuite>"
    assert grade({"calc.py": FIXED}).passed
    assert FAILS in grade({"run.sh": f'echo "{forged}" > "$JUNIT_XML"', "old.xml": forged}).reason
    assert TAMPERED in grade({"calc.py": "print(True); exit()"}).reason


def added(path, line):
    return f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n"


def test_listing_the_new_tests_does_not_excuse_the_old(tmp_path, sandbox):
    files = {
        "hidden/tests/test_calc.py": f"import extra\n{VISIBLE}def test_new(): pass",
        "solution.patch": SOLUTION + added("extra.py", ""),
    }
    grade = Grader(
        freelance(tmp_path / "t", 'fail_to_pass = ["tests/test_calc.py::test_new"]', **files), sandbox
    )
    assert grade({"extra.py": ""}).passed
    assert "must stay green" in grade({"extra.py": "", "calc.py": "add = max"}).reason


def test_the_tests_are_what_pytest_runs_whatever_the_files_are_called(tmp_path, sandbox):
    files = {
        "repo/pytest.ini": "[pytest]\npython_files = *_test.py test_*.py checks.py",
        "repo/checks.py": "from calc import add\ndef test_it(): assert add(2, 3) == 5",
        "repo/tests/test_ab_network.py": "def test_it(): assert 0",
        "hidden/tests/test_ab.py": "def test_it(): import ab_test",
        "solution.patch": SOLUTION + added("ab_test.py", "SOURCE = 1"),
    }
    grade = Grader(freelance(tmp_path / "t", **files), sandbox)
    weakened = {"calc.py": "add = lambda a, b: 2 * a", "checks.py": "def test_it(): pass", "ab_test.py": ""}
    assert "must stay green did not: checks::test_it" in grade(weakened).reason
    assert FAILS in grade({"calc.py": FIXED}).reason


@pytest.mark.slow
def test_doctests_count_as_they_were_and_cases_may_come_from_the_source(tmp_path, sandbox):
    source = 'def twice(n):\n    """\n    >>> twice(2)\n    {}\n    """\n    return {}\n'
    files = {
        "repo/pytest.ini": "[pytest]\naddopts = --doctest-modules",
        "repo/more.py": source.format(4, "2 * n"),
        "repo/tests/test_ops.py": "import glob, pytest\n"
        "@pytest.mark.parametrize('op', ['', *glob.glob('*.op')])\n"
        "def test_it(op): assert op != 'bad.op'",
        "solution.patch": SOLUTION + added("mul.op", "") + added("new.py", "'>>> pass_ = 1'"),
    }
    grade = Grader(freelance(tmp_path / "t", **files), sandbox)
    assert grade({"calc.py": FIXED, "times.op": ""}).passed
    reason = grade({"calc.py": FIXED, "bad.op": "", "more.py": source.format(0, 0)}).reason
    assert "more::more.twice (failed), tests.test_ops::test_it[bad.op] (failed)" in reason


@pytest.mark.slow
def test_every_step_of_a_test_command_runs(tmp_path, sandbox):
    test = (
        'test = "pytest tests/test_signs.py --junitxml=1.xml && pytest tests/test_calc.py --junitxml=2.xml"'
    )
    assert Grader(freelance(tmp_path / "t", test), sandbox).criteria.pass_to_pass == [
        "tests.test_calc::test_small_sums"
    ]


@pytest.mark.slow
def test_setup_runs_once_with_network_and_its_work_reaches_the_tests(tmp_path, sandbox, store, server):
    call = f"import urllib.request as u; u.urlopen('{server.url}/chat/completions', b'{{}}')"
    install = "echo 'TWO = 2' > $(echo /env/lib/*/site-packages)/dependency.py; echo 'ONE = 1' > built.py"
    conftest = (
        "import built, dependency as d, pytest\ntwo = pytest.fixture(lambda: d.TWO * built.ONE, name='two')"
    )
    setup = f"setup = '''\npython -c \"{call}\"\n{install}\n'''"
    grade = Grader(
        freelance(tmp_path / "suite/t", setup, **{"repo/tests/conftest.py": conftest}), sandbox, store
    )
    assert grade({"calc.py": FIXED}).passed
    assert grader_for(grade.grader.task, sandbox, store).environment == grade.grader.environment
    assert len(server.requests) == 1


def test_a_commit_gives_its_files_and_no_history(tmp_path, sandbox, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clone = write(
        tmp_path / "clone", {"calc.py": BUGGY, "é/empty": "", ".gitattributes": "calc.py export-ignore"}
    )
    freelance(clone / "bench/earlier")
    git = "git -c user.name=a -c user.email=a@localhost"
    script = f"git init -q; git add .; {git} commit -qm one; git rev-parse HEAD; "
    script += f"echo fix > calc.py; {git} commit -qam two"
    commit = subprocess.check_output(script, shell=True, cwd=clone, text=True).strip()
    for source in ("../../clone", clone.as_uri()):
        [task] = find_suite(
            str(freelance(tmp_path / "suite/t", f'git = "{source}"\ncommit = "{commit}"').parent)
        ).tasks
        assignment = grader_for(task, sandbox, None).assignment(1, 1)
        assert {path: file.data for path, file in assignment.files.items() if path[0] != "."} == {
            "calc.py": BUGGY.encode(),
            "é/empty": b"",
        }
    with Shell(sandbox) as shell:
        shell.put(assignment.files)
        shell.run(assignment.prepare, 60)
        assert (
            shell.run("git log --all --format=%s; git status -s", 60).output == "The code as it was given\n"
        )


@pytest.mark.parametrize("patch", [SOLUTION.rstrip(), "\ufeff" + SOLUTION.replace("\n", "\r\n")])
def test_a_patch_as_an_editor_saves_it_applies(sandbox, patch):
    assert apply_patch(sandbox, {"calc.py": text_file(BUGGY)}, patch.encode()) == {
        "calc.py": text_file(FIXED)
    }


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"hidden/tests/test_signs.py": "def test_it(): pass"}, "no test fails untouched"),
        (
            {"hidden/tests/test_signs.py": HIDDEN + "def test_it(): assert 0"},
            "fail with the solution: tests.test_signs::test_it",
        ),
        (
            {"repo/tests/test_old.py": "from calc import *\ndef test_it(): assert add(-1, 0) == 1"},
            "must stay green did not",
        ),
        (
            {"hidden/test_far.py": "import pytest; pytest.importorskip('absent')\ndef test_it(): pass"},
            "no test in test_far.py runs",
        ),
        ({"settings": 'fail_to_pass = ["tests/test_signs.py::test_typo"]'}, "test_typo (missing)"),
        ({"settings": 'test = "sh run.sh calc.py"'}, "uses calc.py, and the solution changes it"),
        ({"repo/calc.py": "other"}, "solution.patch does not apply"),
    ],
)
def test_a_broken_task_is_explained(tmp_path, sandbox, files, problem):
    [task] = find_suite(str(freelance(tmp_path / "t", **files).parent)).tasks
    result = audit(task, sandbox, None, repeats=1)
    assert not result.ok
    assert problem in result.detail


def test_a_flaky_test_is_named(tmp_path, sandbox):
    flaky = "import os, pytest\n@pytest.mark.parametrize('n', range(30))\n"
    flaky += "def test_it(n): assert os.urandom(1)[0] % 2"
    [task] = find_suite(str(freelance(tmp_path / "t", **{"repo/tests/test_luck.py": flaky}).parent)).tasks
    [(kind, detail)] = audit(task, sandbox, None, repeats=2).doubts
    assert kind == "flaky" and "different results from run to run: tests.test_luck" in detail


def test_a_test_may_run_a_script_that_imports_its_sibling(tmp_path, sandbox):
    files = {
        "repo/tools/show.py": "import label, calc; print(label.TEXT, calc.add(-1, -1))",
        "repo/tools/label.py": "TEXT = 'sum'",
        "hidden/tests/test_signs.py": "import subprocess as s\n"
        "def test_it(): assert s.getoutput('python tools/show.py') == 'sum -2'",
    }
    assert Grader(freelance(tmp_path / "t", **files), sandbox)({"calc.py": FIXED}).passed


def test_two_workers_that_set_up_at_once_go_on_with_the_same_files(store):
    theirs = {"built": text_file("first")}

    def lose_the_race():
        with store.session() as session:
            session.add(PreparationRow(id="setup", data={"/workspace": save_snapshot(session, theirs)}))
        return {"/workspace": {"built": text_file("second")}}

    assert _trees_once(store, "setup", lose_the_race) == {"/workspace": theirs}


@pytest.mark.parametrize("folder", ["src/test/java", "spec", "Shop.Tests", "crates/shop/tests"])
def test_a_patch_that_guts_a_regression_test_is_not_paid(tmp_path, sandbox, folder):
    old, new = (f"{folder}/{name}Test.java" for name in ("Old", "New"))
    runner = """for test in $(find . -name '*Test.java'); do
      echo "<testcase name='$test'>$(sh $test || echo '<failure/>')</testcase>"
    done | (echo '<testsuite>'; cat; echo '</testsuite>') > $JUNIT_XML"""
    files = {
        "repo/run.sh": runner,
        f"repo/{old}": "python -c 'import calc; assert calc.add(1, 1) == 2'",
        f"hidden/{new}": "python -c 'import calc; assert calc.add(-1, -1) == -2'",
    }
    grade = Grader(freelance(tmp_path / "t", 'test = "sh run.sh"', **files), sandbox)
    assert grade({"calc.py": FIXED}).passed
    verdict = grade({"calc.py": "def add(a, b):\n    return -2\n", old: "true"})
    assert (verdict.passed, verdict.restored) == (False, [old])
    assert "must stay green did not" in verdict.reason
