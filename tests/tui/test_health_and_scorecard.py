import polars as pl
import pytest

from arena.files.tree import text_file
from arena.results.code_health import unmeasured
from arena.results.matches import mean_health
from tests.arena.results.test_code_health import TANGLED
from tests.support.model_server import fails
from tests.tui.report.test_report import Page
from tests.tui.stock import MARKUP
from tui.export.files import export_tables
from tui.report.page import report_page
from tui.results import Results, open_results

pytestmark = pytest.mark.anyio


def rot(stock):
    [match] = stock.schedule((MARKUP, "bob"))
    stock.play(match, 1, 0)
    stock.play(match, 2, 0, files={"a.js": text_file(TANGLED), "b.js": text_file(TANGLED)})


async def test_health_is_charted_once_it_is_recorded_and_looking_records_nothing(stock, browse, tmp_path):
    rot(stock)
    async with browse(size=(120, 24)) as reader:
        assert "Not measured yet, and left out: 4 snapshots" in await reader.show("Health")
        assert reader.line("bob") == "▲ bob gomoku 2 – – – – –"
        assert "Not measured yet" in report_page(Results(stock.store), "Q3")
        assert "Not measured yet" in str(export_tables(Results(stock.store), tmp_path / "out", "csv")[1])
        assert len(unmeasured(stock.store)) == 4

        stock.measure()
        await reader.until("Bytes, by round")
        last = Results(stock.store).health().filter(entrant="bob", round=2).row(0, named=True)
        assert last["duplication"] > 0 and last["erosion"] > 0
        figures = "{files}.0 {size:,} {lines} {duplication:.0%} {erosion:.0%}".format(**last)
        assert reader.line("bob") == f"▲ bob gomoku 2 {figures}" and "Not measured" not in reader.text
        assert "Erosion, by round" in await reader.press("C")
        assert "Duplication, by round" in await reader.press("enter", "enter", "C", "C")


def test_the_report_charts_health(stock):
    rot(stock)
    stock.measure()
    page = Page(report_page(Results(stock.store), "Q3"))
    labels = {value for name, value in page.attributes if name == "aria-label"}
    assert labels >= {f"{figure}, by round" for figure in ("Bytes", "Files", "Duplication", "Erosion")}
    assert "Code health on gomoku" in page.text and "script" not in page.tags


def test_the_command_measures_what_is_missing(stock, reading):
    first, snakes = stock.schedule(("ada", "bob"), ("ada", "cy", "battlesnake"), rounds=1)
    stock.finish(first, 0)
    stock.finish(snakes, 0)
    rows = reading.json("health", "--objective=gomoku")
    assert [(row["entrant"], row["files"]) for row in rows] == [
        (name, len(first.objective.starter)) for name in ("ada", "bob")
    ]


def test_a_climbers_rounds_go_on_from_rung_to_rung(stock):
    start = len(stock.ladder()[0].objective.starter)
    stock.measure()
    means = mean_health(Results(stock.store).health())
    assert means.select("entrant", "round", "files").rows() == [("ada", n, start + n) for n in range(3)]


def test_a_run_that_pauses_has_recorded_the_health_of_what_was_played(prizefight, server):
    server.answer = lambda request: fails(402, "Insufficient credits")
    others = '[[entrants]]\nname = "idle"\nbaseline = "idle"\n[tournament]\nobjectives = ["gomoku"]\n'
    prizefight.configure(server.entrant("broke") + others + "rounds = 1\nmatches = 1\ngames = 2\n")
    prizefight("run", exit=1)
    health = open_results(prizefight.folder / ".prizefight").health()
    assert health.select("round", pl.col("lines") > 0).rows() == [(0, True)] * 2


async def test_the_scorecard_shows_means_and_exports_totals(stock, browse, tmp_path):
    [match] = stock.schedule(("ada", "bob"))
    async with browse() as reader:
        assert "No attempt has finished yet" in await reader.show("Scorecard")
        stock.play(match, 1, 0, nudges=1, loops=3, seconds=10)
        stock.play(match, 2, 0, failed_commands=5, seconds=30)
        await reader.until("2.5")
        assert reader.line("bob") == "bob 2 – 0.50 1.5 2.5" and "means for one attempt" in reader.text
        await reader.press("f")
        assert reader.line("bob").startswith("bob 2.0 20 –")
    _, notes = export_tables(Results(stock.store), tmp_path / "out", "parquet")
    assert pl.read_parquet(tmp_path / "out/scorecard.parquet")["seconds"].to_list() == [40, 40]
    assert any(note.startswith("scorecard: Figures are totals") for note in notes)
