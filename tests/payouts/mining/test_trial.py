import inspect
from dataclasses import replace

import iniconfig
import pytest

from payouts.importers.writing import Draft, write_task
from payouts.mining.assay import Assayer
from payouts.mining.history import PassedOver
from payouts.mining.journal import Outcome, open_journal
from tests.support.history import CALC, FIXED, SIGNS, TESTS, History

# Each run has a new sandbox, so only the host's count of runs can make a test flaky every time.
FLAKY = "\n\ndef test_luck():\n    import os\n    assert os.environ['RUN'] != '2'\n"


class Counting:
    """A sandbox that numbers its runs of the tests."""

    def __init__(self, sandbox):
        self.sandbox, self.installation, self.runs = sandbox, sandbox.installation, 0

    def start(self, program, spec):
        self.runs += "/checks" in spec.folders
        return self.sandbox.start(
            program, replace(spec, environment={**spec.environment, "RUN": str(self.runs)})
        )


@pytest.fixture
def assay(sandbox, store):
    def assay(history, **given):
        return Assayer(Counting(sandbox), lambda: store, "repo", given, repeats=2).assay(
            history.changes[0], 1, []
        )

    return assay


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"calc.py": FIXED, "tests/test_calc.py": TESTS + "\n# more"}, "no test fails before it"),
        ({"calc.py": FIXED, "tests/test_calc.py": SIGNS + FLAKY}, "its tests are flaky"),
        (
            {"calc.py": CALC.replace("add", "plus"), "tests/test_calc.py": TESTS.replace("add", "plus")},
            "only fail to import",
        ),
    ],
)
def test_a_change_that_proves_nothing_is_passed_over(history, assay, files, reason):
    history.commit("Make add treat negative numbers well", files)
    with pytest.raises(PassedOver, match=reason):
        assay(history)


@pytest.mark.slow
def test_other_tests_that_are_flaky_or_always_fail_do_not_count(history, assay):
    old = FLAKY + "\n\ndef test_stale():\n    assert False\n"
    old += "import os, pytest\n@pytest.mark.parametrize('now', [os.environ['RUN']])\ndef test_id(now): pass\n"
    history.commit("Add tests", {"tests/test_calc.py": TESTS + old})
    history.fix(**{"tests/test_calc.py": SIGNS + old})
    settings = assay(history).draft.settings
    assert settings["fail_to_pass"] == ["tests.test_calc::test_negative"]
    assert settings["flaky"] == ["tests.test_calc::test_luck"]


def test_a_fix_that_is_installed_in_the_sandbox_makes_no_task(tmp_path, assay):
    history = History(tmp_path / "repo", {"src/iniconfig/__init__.py": "", "tests/test_a.py": ""})
    files = {"src/iniconfig/__init__.py": inspect.getsource(iniconfig), "tests/test_a.py": "import iniconfig"}
    history.commit("Read files of settings. " * 30, files)
    with pytest.raises(PassedOver, match="a later release") as passed:
        assay(history)
    assert iniconfig.__file__ in passed.value.detail


def test_a_kill_between_two_writes_loses_no_task_and_leaves_no_half(tmp_path):
    suite = tmp_path / "suite"
    with open_journal(suite) as journal:
        for name in ("recorded", "unrecorded"):
            write_task(journal.folder / "staged", Draft(name, {"kind": "freelance", "price_usd": 50}, {}))
        outcome = Outcome(commit="a", title="", task="recorded", rates=[100])
        (journal.folder / "outcomes.jsonl").write_text(outcome.model_dump_json() + '\n{"commit": "b", "ti')
    with open_journal(suite) as journal:
        journal.record(Outcome(commit="c", title="", reason="no"))
    with open_journal(suite) as journal:
        assert ([*journal.outcomes], journal.tasks) == (["a", "c"], [outcome])
    assert sorted(path.name for path in suite.glob("[!.]*")) == ["recorded", "suite.toml"]
    assert "estimates" in (suite / "suite.toml").read_text()
