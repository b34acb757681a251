"""Milestones and planted bugs, in the browser and the report."""

import polars as pl
import pytest

from arena.entrant import Entrant, Limits
from arena.files.tree import text_file
from arena.results.code_health import record_health
from arena.testrun.junit import TestResult as Result
from payouts.graders.verdict import Verdict, save_verdict
from payouts.jobs.schedule import Payouts, enter_jobs, plan_jobs
from payouts.results.milestones import unmeasured_milestones
from tests.support.kinds import asking_for_tests, checkpoint
from tui.export.files import export_tables
from tui.report.page import report_page
from tui.results import Results

TANGLED = "def f(x):\n" + "".join(f"    if x == {n}:\n        return {n}\n" for n in range(12))


def store_verdicts(store, folder, *verdicts, attempts=1):
    payouts = Payouts(suites=["suite"], attempts=attempts)
    jobs = plan_jobs(payouts, folder, [Entrant(name="ada", baseline="idle")], Limits(), 1)
    for job, verdict in zip(enter_jobs(store, jobs), verdicts, strict=False):
        with store.session() as session:
            save_verdict(session, job.id, verdict)


@pytest.mark.anyio
async def test_milestones_are_charted(store, tmp_path, browse):
    checkpoint(tmp_path / "suite/calc", **{"task.toml": 'kind = "checkpoint"\nid = "[/b]<i>"'})
    tidy, tangled = ({"calc.py": text_file(code)} for code in ("def f():\n    return 1\n", TANGLED))
    store_verdicts(
        store,
        tmp_path,
        Verdict(True, "Fine.", None, {}, tidy),
        Verdict(False, "Broken.", None, tidy, tangled),
    )
    assert "Not measured yet, and left out: 2 snapshots" in report_page(Results(store), "")
    record_health(store, unmeasured_milestones(store))
    page = report_page(Results(store), "")
    assert "Erosion, by milestone" in page and "<h3>[/b]&lt;i&gt;</h3>" in page
    export_tables(Results(store), tmp_path / "out", "parquet")
    assert pl.read_parquet(tmp_path / "out/milestones.parquet")["passed"].to_list() == [True, False, None]
    async with browse() as reader:
        await reader.show("Milestones")
        assert reader.line("✓").endswith("ada [/b]<i> ✓ ✗ · $100 of $700 25 100%")
        assert "Broken." in await reader.press("enter", "down")
        assert "✓ paid, unchecked" in reader.line("1-add")
        assert reader.line("10-negate").endswith("$400 · ungraded – – –")
        assert "+    if x == 0" in await reader.press("enter", "3")


@pytest.mark.anyio
async def test_a_missed_bug_is_shown_with_its_patch(store, tmp_path, browse):
    asking_for_tests(tmp_path / "suite/fees")
    tests = {"planted bug::late": Result("failed", "No test fails on it."), "test_mine": Result("passed")}
    store_verdicts(store, tmp_path, Verdict(False, "The tests miss one.", tests=tests))
    async with browse() as reader:
        assert "age <= 18" in await reader.press("enter", "enter")
        assert reader.line("missed").endswith("late ✗ missed")
        assert "late" not in await reader.press("2")
        assert reader.line("test_mine").endswith("✓ passed")


@pytest.mark.anyio
async def test_milestones_carry_their_suites_note_and_show_what_is_partly_graded(
    store, tmp_path, browse, reading
):
    checkpoint(tmp_path / "suite/calc")
    (tmp_path / "suite/suite.toml").write_text('note = "Prices are guesses."')
    store_verdicts(store, tmp_path, Verdict(True, ""), Verdict(False, ""), attempts=2)
    assert "suite: Prices are guesses." in reading("milestones").stderr
    async with browse() as reader:
        assert "suite: Prices are guesses." in await reader.show("Milestones")
        assert "~ · · $50 of $700" in reader.line("ada")
