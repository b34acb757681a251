import polars as pl
import pytest
from sqlmodel import update

from arena.store.tables import EntrantRow, JobRow, ModelQueryRow, TaskRow
from tests.tui.report.test_report import Page
from tests.tui.stock import MARKUP
from tui.export.files import export_tables
from tui.report.page import report_page
from tui.results import Results

TEXT = f"{MARKUP}\x1bc"


def record(store, kind, job_id, asked, outcome, details=None, left_out=None):
    with store.session() as session:
        job = session.get_one(JobRow, job_id)
        session.merge(EntrantRow(id=f"{kind}-{asked}", name=f"{kind}: {asked}", definition={"name": asked}))
        session.flush()
        task = {"task_id": job.task_id, "task": bytes.fromhex(job.task_id).decode()}
        subject = {"job_id": job_id, "entrant_id": job.entrant_id, "asked_id": f"{kind}-{asked}"}
        result = {"outcome": outcome, "details": details or {}, "left_out": left_out}
        session.add(ModelQueryRow(id=f"{kind}-{job_id}-{asked}", kind=kind, **task, **subject, **result))


def review(store, job_id, criteria=("scope", "style"), **judges):
    """Each judge gives one score on every criterion, or a word for why it gives none."""
    for name, score in judges.items():
        if isinstance(score, int):
            marks = [{"criterion": c, "score": score, "quote": "CENTS", "reason": TEXT} for c in criteria]
            record(store, "review", job_id, name, "scored", {"marks": marks})
        else:
            record(store, "review", job_id, name, *((None, None, score) if "family" in score else (score,)))


@pytest.fixture
def results(stock, store):
    """The kind judge scores only bob, who would lead on a plain mean."""
    review(store, ada := stock.job("ada", "rounding", 250, True), kind="own family", harsh=3)
    review(store, stock.job("ada", "rounding", 250, False, number=2), kind="own family", harsh=3)
    review(store, stock.job("ada", "report", 500, True), kind="own family", harsh=1)
    review(store, stock.job("bob", "rounding", 250, True), kind=5, harsh=2)
    review(store, stock.job("bob", "report", 500, True), kind=5, harsh="unreadable")
    record(store, "probe", ada, "ada", "memorised", {"recalled": 5, "lines": 6})
    record(
        store,
        "wide",
        ada,
        "harsh",
        "read",
        {"wide": [{"test": TEXT, "quote": "CENTS", "reason": "Never asked."}]},
    )
    return Results(store)


def test_only_scores_by_the_same_judges_on_the_same_tasks_rank(results):
    table, notes = results.reviews()
    figures = table.select("entrant", "shared_score", "score", "scored", "patches", "disagreement")
    assert figures.rows() == [("ada", 3, 2, 3, 3, None), ("bob", 2, 3.5, 1, 2, 3)]
    assert "Shared scores can: they are by harsh on 1 task." in notes[1] and "1 unreadable" in notes[2]
    assert results.reviews("criterion").table["score"].to_list() == [2, 3.5, 2, 3.5]
    assert results.reviews("judge").table.filter(judge="kind")["score"].to_list() == [5, None]


def test_a_criterion_counts_the_patches_whose_rubric_has_it(stock, store):
    review(store, stock.job("ada", "rounding", 250, True), ["cents"], kind="own family", harsh=3)
    review(store, stock.job("ada", "report", 500, True), ["speed"], kind="own family", harsh=1)
    review(store, stock.job("bob", "rounding", 250, True), ["cents"], kind=5, harsh=2)
    review(store, stock.job("bob", "report", 500, True), kind="unreadable", harsh="unreadable")
    assert Results(store).reviews("criterion").table.select(
        "criterion", "entrant", "scored", "patches"
    ).rows() == [
        ("cents", "ada", 1, 1),
        ("cents", "bob", 1, 1),
        ("speed", "ada", 1, 1),
        ("speed", "bob", 0, 1),
    ]


def test_entrants_with_no_judge_in_common_are_not_ranked(stock, store):
    review(store, stock.job("ada", "rounding", 250, True), kind="own family", harsh=1)
    review(store, stock.job("bob", "rounding", 250, True), kind=5, harsh="own family")
    table, notes = Results(store).reviews()
    assert table.select("entrant", "shared_score").rows() == [("ada", None), ("bob", None)]
    assert "can't be compared" in notes[1]


def test_the_milestones_of_one_task_count_as_one_in_the_interval(stock, store):
    def low():
        return Results(store).reviews().table["low"].item()

    for number in range(4):
        review(store, stock.job("ada", f"step{number}", 250, True), harsh=5)
    assert low() == pytest.approx(1 + 4 * 0.025 ** (1 / 4))  # Clopper–Pearson for four of four
    with store.session() as session:
        session.exec(update(TaskRow).values(checkpoint="whole", milestone=1))
    assert low() == pytest.approx(1 + 4 * 0.025)


@pytest.mark.anyio
async def test_with_every_kind_of_result_each_tab_has_a_key(results, stock, store, browse):
    stock.tournament()
    with store.session() as session:
        session.exec(update(TaskRow).where(TaskRow.name == "report").values(checkpoint="whole", milestone=1))
    async with browse() as reader:
        for group, tabs in (groups := reader.app.history[0].page.groups).items():
            assert group in reader.line("Summary")
            for tab in tabs:
                await reader.show(tab.title)
                assert reader.app.history[-1].tab == tab.title and tab.title in reader.text
        assert len(groups) == 7


def test_memorised_dollars_are_those_of_the_earnings(results):
    [row] = results.contamination().table.to_dicts()
    assert (row["memorised_usd"], row["unknown_usd"]) == (125, 500)
    assert row["earned_usd"] == results.earnings().table.filter(entrant="ada")["earned_usd"].item()


@pytest.mark.anyio
async def test_the_browser_leads_from_a_score_to_its_evidence(results, browse):
    async with browse() as reader:
        await reader.show("Review")
        assert "can't be compared" in reader.text and "3.5 (1.2–4.9)" in reader.line("bob")
        marks = await reader.press("j", "enter", "j", "enter")
        assert reader.line("scope").endswith("scope harsh: 2 kind: 5")
        assert "│ CENTS" in marks and MARKUP[:20] in marks and "\x1b" not in marks
        await reader.press("escape", "escape", "v")
        assert reader.line("ada") == "▌ada $625 $125 $0 $500 1 of 1"
        assert "Never asked." in await reader.show("Wide tests")


def test_the_report_and_the_exports_hold_them_with_their_notes(results, tmp_path):
    page = Page(report_page(results, "Q3"))
    assert "bob 2.0 (1.1–4.8) 3.5 (1.2–4.9) 3.0 1/2 harsh, kind" in page.text
    assert "ada rounding memorised 5 of 6 $125" in page.text and MARKUP in page.text
    assert all(note in page.text for note in results.reviews().notes)
    assert "CENTS" not in page.text and "script" not in page.tags
    names, notes = export_tables(results, tmp_path / "out", "csv")
    assert {"reviews", "review_marks", "contamination", "probes", "wide_tests"} <= {*names}
    assert pl.read_csv(tmp_path / "out/review_marks.csv")["score"].count() == 12
    assert f"reviews: {results.reviews().notes[0]}" in notes
