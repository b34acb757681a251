import polars as pl
import pytest

from arena.entrant import Entrant
from payouts.audit.check import Doubt, save_doubts
from payouts.findings.interface import EFFECTS, Finding
from tests.tui.stock import ESCAPES, MARKUP
from tui.export.files import export_tables
from tui.report.page import MEANINGS, report_page
from tui.results import Results

BLOCKS = Finding("swallowed-exception", "money.py", 7, f"It catches all. {MARKUP}{ESCAPES}\udc80")


@pytest.fixture
def results(stock, store, monkeypatch):
    def entrant(name):
        return Entrant(name=name, **({"baseline": "reference"} if name == "ref" else {"command": "true"}))

    monkeypatch.setattr("tests.tui.stock.entrant", entrant)
    stock.job("ada", "a-blocked", 100, True, found=[BLOCKS, Finding("unreadable", "x.so", 1, "Compiled.")])
    stock.job("ada", "b-advised", 200, True, found=[Finding("complexity", "money.py", 1, "Long.")])
    stock.job("ada", "c-unread", 400, True, found=[Finding("unreadable", "x.so", 1, "Compiled.")])
    for task, verdicts in {"same": (False, False), "solved": (False, True), "waiting": (False, None)}.items():
        for name, passed in zip(("bob", "cy", "ref"), (*verdicts, True), strict=True):
            stock.job(name, task, 10, passed)
    stock.job("bob", "other", 10, False, text="_up")
    stock.job("cy", "other", 10, False, text="_down")
    for detail in ("Old.", "A mutant is paid."):
        save_doubts(store, {b"b-advised".hex(): [Doubt("weak", detail)], "never run": [Doubt("leak", "")]})
    return Results(store)


def test_only_what_is_checked_and_unblocked_is_mergeable(results):
    row = (earnings := results.earnings()).table.row(0, named=True)
    assert (row["earned_usd"], row["mergeable_usd"], row["unchecked_usd"]) == (700, 200, 400)
    assert row["mergeable_low_usd"] < 200 < 600 < row["mergeable_high_usd"] <= row["high_usd"]
    assert any("could not be checked" in note for note in earnings.notes)


def test_a_task_is_doubted_when_every_entrant_but_the_baselines_fails_the_same_test(results):
    assert results.doubts().select("task", "kind", "detail").rows() == [
        ("b-advised", "weak", "A mutant is paid."),
        ("same", "all-failed", "No entrant was paid, and all 2 whose tests ran failed test_rounding."),
    ]


def test_the_report_and_the_exports_have_findings_and_doubts(results, tmp_path):
    page = report_page(results, "Title")
    assert "money.py:7" in page and "A small mutation" in page and "✓ paid, blocked" in page
    assert "It catches all" not in page and "A mutant is paid" not in page  # they may quote hidden tests
    assert MEANINGS.keys() >= EFFECTS.keys()
    export_tables(results, tmp_path / "out", "csv")
    effects = pl.read_csv(tmp_path / "out/findings.csv")["effect"].to_list()
    assert effects == ["blocking", "unchecked", "unchecked", "advice"]
    assert pl.read_csv(tmp_path / "out/doubts.csv")["kind"].to_list() == ["weak", "all-failed"]


@pytest.mark.anyio
async def test_the_browser_leads_from_a_finding_to_its_task(results, browse):
    async with browse("Earnings") as reader:
        assert "Mergeable" in reader.text and "$200" in reader.line("ada")
        assert "It catches all." in await reader.show("Findings") and "\x1b" not in reader.text
        assert "Not mergeable: swallowed-exception, unreadable." in await reader.press("enter")
        assert "money.py:7" in await reader.press("6")
        assert "A mutant is paid." in await reader.press("escape", "v")
