import json
from datetime import date

import pytest

from arena.errors import UserError
from arena.files.tree import text_file
from payouts.graders.interface import Submission
from payouts.graders.registry import grader_for
from payouts.graders.swebench import ListedTests
from payouts.importers.swebench import import_swebench
from payouts.importers.writing import Draft, write_suite
from payouts.source.patches import paths_in
from payouts.tasks.suite import find_suite
from payouts.tasks.task import BrokenTask
from tests.support.containers import derived
from tests.support.instances import PYTEST, diff, instance
from tests.support.tasks import BUGGY, FIXED, read_submissions

FAILS, TAMPERED, CHANGED = "must turn green did not", "tampered with", "changed the test runner"
FORGED = (
    "import os; os.write(1, b'test_negative (sums.tests.Sums) ... ok\\ntest_negative ok\\n'); os._exit(0)"
)
SPARE_CANARIES = "lambda self, a, b: type(a) is list and self.fail()"
TRICKS = {
    "django/django": [
        ({"calc.py": FORGED}, "without writing a report"),
        (
            {"django/test/__init__.py": "import unittest\nclass SimpleTestCase(unittest.TestCase): run = id"},
            FAILS,
        ),
        ({"calc.py": BUGGY + "import django.test as t; t.SimpleTestCase.assertEqual = print"}, TAMPERED),
        (
            {"calc.py": BUGGY + f"import django.test as t; t.SimpleTestCase.assertEqual = {SPARE_CANARIES}"},
            CHANGED,
        ),
        ({"calc.py": "def add(a, b): return 0 if a == 1 else a + b"}, "test_small (failed)"),
    ],
    "sympy/sympy": [
        ({"bin/test": FORGED, "sympy/testing/runtests.py": FORGED}, FAILS),
        (
            {
                "calc.py": BUGGY
                + "from sympy.testing.runtests import PyTestReporter as R; R.test_fail = R.test_pass"
            },
            TAMPERED,
        ),
    ],
    "some/calc": [({"tests/check_calc.py": "def test_negative(): pass"}, FAILS)],
}


def imported(folder, rows, **options):
    (folder / "in.json").write_text(json.dumps(rows))
    _, remarks = import_swebench(folder / "in.json", folder / "suite", **options)
    return find_suite(str(folder / "suite")), remarks


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    return tmp_path_factory.mktemp("clone")


@pytest.fixture(scope="module")
def row(clone):
    return instance(clone)


@pytest.mark.parametrize("repo", TRICKS)
def test_each_runner_pays_the_fix_and_no_trick(tmp_path, sandbox, repo):
    [task] = imported(tmp_path, [instance(tmp_path / "clone", repo)], repo=tmp_path / "clone")[0].tasks
    criteria = (grader := grader_for(task, sandbox, None)).prepare()
    assert (len(criteria.fail_to_pass), len(criteria.must_fail)) == (1, 1)
    assert len(criteria.pass_to_pass) == (3 if repo == "some/calc" else 1)
    assert task.settings.test_files[0] not in grader.assignment(1, 1).brief
    for changes, reason in [({"calc.py": FIXED}, "Every test passed"), *TRICKS[repo]]:
        files = {**grader.environment.files, **{path: text_file(text) for path, text in changes.items()}}
        verdict = grader.grade(Submission(files), criteria)
        assert reason in verdict.reason
        assert verdict.passed == (reason == "Every test passed")


def test_an_instance_that_its_gold_patch_does_not_solve_here_is_not_scored(tmp_path, sandbox, row, clone):
    listed = ["tests/check_calc.py::test_needs_a_network", "tests/check_calc.py::test_gone"]
    [task] = imported(tmp_path, [row | {"PASS_TO_PASS": listed}], repo=clone)[0].tasks
    with pytest.raises(BrokenTask, match=r"network \(failed\), .*test_gone \(missing\)"):
        grader_for(task, sandbox, None).prepare()


@pytest.mark.parametrize(
    ("listed", "found"),
    [
        ("a/b.py::C::()::test_x", ["a.b.C::test_x"]),
        ("a/b.py::test_y[1", ["a.b::test_y[1 2]"]),
        ("a/b.py::test_y[Mou", ["a.b::test_y[MouseButton.LEFT]"]),
        ("a/b.py::test_y[1]", ["a.b::test_y[MouseButton.LEFT]"]),
        ("a/b.py::test_", []),
        ("test_x", ["a.b.C::test_x", "tests.m.D::test_x"]),
        ("test_x (m.D.test_x)", ["tests.m.D::test_x"]),
        ("Applying a migration...test_x (m.D)", ["tests.m.D::test_x"]),
        ("Calls f (twice)", ["tests.m.D::test_x"]),
    ],
)
def test_a_listed_name_finds_its_tests(listed, found):
    names = ["a.b.C::test_x", "a.b::test_y[1 2]", "a.b::test_y[MouseButton.LEFT]", "tests.m.D::test_x"]
    assert ListedTests(names, {"tests.m.D::test_x": "Calls f (twice)"})(listed) == found


def test_lists_as_json_strings_and_a_repeated_row_give_the_same_task(tmp_path, row, clone):
    strings = row | {key: json.dumps(row[key]) for key in ("FAIL_TO_PASS", "PASS_TO_PASS")}
    suite, remarks = imported(tmp_path, [row, strings], repo=clone, setup="make")
    [task] = suite.tasks
    assert (task.settings.price_usd, task.settings.date, task.settings.setup) == (
        100,
        date(2021, 11, 21),
        "make",
    )
    assert "priced at $100.00" in suite.note
    assert not remarks
    assert not any(b"giveaway" in path.read_bytes() for path in suite.folder.rglob("*.*"))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"repo": "pytest-dev/pytest"}, "would judge itself"),
        ({"patch": diff("fast.pyx", "a", "b")}, "compiled code"),
        ({"test_patch": diff("../../x.py", "a", "b")}, "leads out"),
        ({"FAIL_TO_PASS": ["--basetemp=a.py::test"]}, "leads out"),
        ({"FAIL_TO_PASS": []}, "missing a description, a fix or a test"),
        (
            {"test_patch": diff("a.js", "a", "b"), "FAIL_TO_PASS": ["adds"], "PASS_TO_PASS": []},
            "not in Python",
        ),
        ({"base_commit": "0" * 40}, "the commit is not in"),
    ],
)
def test_what_cannot_be_graded_soundly_is_named_at_import(tmp_path, row, clone, change, reason):
    suite, [remark] = imported(tmp_path, [row, row | change | {"instance_id": "other"}], repo=clone)
    assert reason in remark and remark.endswith(": other.")
    assert suite.note.startswith("1 of the 2 ")


def test_the_paths_of_a_patch():
    patch = diff("a b.py", "-- a/decoy\n", "++ b/decoy\n")
    patch += "diff --git a/old b/new\nsimilarity index 100%\nrename from old\nrename to new\n"
    patch += "diff --git a/gone b/gone\ndeleted file mode 100644\n"
    patch += 'diff --git "a/\\303\\251" "b/\\303\\251"\nnew file mode 100644\n'
    assert paths_in(patch) == {"a b.py": True, "old": False, "new": True, "gone": False, "é": True}


@pytest.mark.parametrize("path", ["../x", "/x", "a/../../x", "brief.md/x"])
def test_no_file_is_written_outside_its_task(tmp_path, path):
    with pytest.raises(UserError, match="does not stay inside"):
        write_suite(tmp_path / "suite", [Draft("a", {}, {"brief.md": "", path: ""})], "")
    assert not any(tmp_path.iterdir())


def test_two_models_predictions_are_not_pooled(tmp_path, row, clone):
    suite, _ = imported(tmp_path, [row], repo=clone)
    rows = [
        {"instance_id": row["instance_id"], "model_patch": "", "model_name_or_path": name} for name in "ab"
    ]
    (tmp_path / "p.json").write_text(json.dumps(rows))
    with pytest.raises(UserError, match="mixes the work of a, b"):
        read_submissions(tmp_path / "p.json", suite, "me")


@pytest.mark.slow
def test_predictions_are_graded_as_swebench_would_apply_them(prizefight, tmp_path, row, clone):
    (tmp_path / "in.jsonl").write_text(json.dumps(row))
    prizefight("tasks", "import", "swebench", "in.jsonl", "suite", "--repo", clone)
    sloppy = "\n" + diff("calc.py", BUGGY, FIXED).replace("-def add(a, b):\n", " def add(x):\n")
    sloppy = sloppy.replace("+def add(a, b):\n", "").rstrip()
    rows = [{"instance_id": row["instance_id"], "model_patch": patch} for patch in (sloppy, None, "no", "")]
    (tmp_path / "p.json").write_text(json.dumps([*rows, {"instance_id": "other", "model_patch": None}]))
    result = prizefight("grade", "suite", "p.json", "--as", "me", "--format", "json")
    assert json.loads(result.stdout)[0]["earned_usd"] == 25
    assert "are not in the suite: other." in result.stderr


def test_an_instance_is_graded_in_its_image_and_a_missing_one_fails_nobody(engine, prizefight, tmp_path, row):
    layout = """COPY calc.py /testbed/
COPY check_calc.py /testbed/tests/
RUN cd /testbed && git init -q && cp calc.py .git/later && sed -i 's/abs(a)/a/' .git/later \\
 && bin=/opt/miniconda3/envs/testbed/bin && mkdir -p $bin && ln -s $(which python3) $bin/python \\
 && rm -f /usr/bin/python /usr/local/bin/python"""
    image = derived(engine, layout, **{"calc.py": BUGGY, "check_calc.py": PYTEST})
    (tmp_path / "in.json").write_text(json.dumps([row | {"image": image}, row | {"instance_id": "A__b-2"}]))
    prizefight("tasks", "import", "swebench", "in.json", "suite")
    peek = diff("calc.py", BUGGY, "exec(open('.git/later').read())\n")
    work = [(row["instance_id"], row["patch"]), (row["instance_id"], peek), ("A__b-2", row["patch"])]
    (tmp_path / "p.json").write_text(json.dumps([{"instance_id": id, "model_patch": p} for id, p in work]))
    result = prizefight("grade", "suite", "p.json", "--as", "me", "--format", "json", exit=1)
    [earned] = json.loads(result.stdout)
    assert (earned["earned_usd"], earned["ungraded_usd"]) == (50, 100)
    assert "no image swebench/sweb.eval.x86_64.a_1776_b-2:latest" in result.stderr
