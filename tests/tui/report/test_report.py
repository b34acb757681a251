from html.parser import HTMLParser
from xml.etree import ElementTree

from tests.tui.stock import MARKUP
from tui.browser.app import picture
from tui.report.page import report_page
from tui.results import Results


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.words = set(), [], []
        self.feed(html)
        self.text = " ".join(self.words)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.words += data.split()


def test_the_report_holds_the_numbers_and_their_notes(stock):
    stock.tournament()
    stock.payouts()
    results = Results(stock.store)
    page, best = Page(report_page(results, "Q3")), results.standings().table.row(0, named=True)
    assert f"ada {best['mu']:.1f} {best['low']:.1f} to {best['high']:.1f}" in page.text
    assert "bob 0–0–2 1–0–0" in page.text and "On battlesnake" in page.text
    assert "$1,250 of $1,750" in page.text and "slow-report $500.00 ✗ failed · ungraded" in page.text
    assert "ada $1,000 of $1,000 $500 $0" in page.text
    notes = results.standings().notes + results.earnings().notes
    assert len(notes) > 3 and all(note in page.text for note in notes)
    assert "depends on their order" in page.text and "polyline" in page.tags


def test_a_report_of_a_run_with_nothing_finished_says_so(stock):
    stock.schedule(("ada", "bob"))
    stock.job("ada", "fix-rounding", 250, None)
    text = Page(report_page(Results(stock.store), "Q3")).text
    assert (
        "1 of 1 matches are unfinished" in text and "Rated highest" not in text and "Earned most" not in text
    )


def test_the_report_acts_on_no_text_and_loads_nothing(stock):
    stock.hostile()
    page = Page(html := report_page(Results(stock.store), f"{MARKUP}\x1bc"))
    assert page.text.count(MARKUP) > 10 and "\x1b" not in html
    assert not page.tags & {"script", "link", "img", "iframe"} and "url(" not in html
    assert all(value.startswith("#") for name, value in page.attributes if name in ("href", "src"))


def test_each_objectives_table_is_printed_with_the_notes_that_are_its_own(stock, reading):
    for match in stock.schedule(("ada", "bob"), ("cy", "di"), ("bob", "cy", "battlesnake"), rounds=1):
        stock.finish(match, 0)
    assert reading("standings").stderr.count("compare only within each: ada, bob; cy") == 1


def test_the_command_replaces_a_file_only_when_forced(stock, reading):
    stock.payouts()
    (file := reading.folder / "out.html").write_text("mine")
    assert "--force" in reading("report", file, exit=2).stderr
    assert file.read_text() == "mine"
    reading("report", file, "--force")
    assert "$1,250" in file.read_text()


def test_the_screenshot_is_an_svg_that_names_no_host_or_path(stock):
    stock.hostile()
    svg = picture(Results(stock.store))
    assert "Earned" in "".join(ElementTree.fromstring(svg).itertext())
    assert "://" not in svg.replace('xmlns="http://www.w3.org/2000/svg"', "")
    assert str(stock.store.folder) not in svg and "<script" not in svg


def test_the_ratings_are_said_to_come_only_from_objectives_with_a_finished_match(stock):
    gomoku, _ = stock.schedule(("ada", "bob"), ("ada", "bob", "battlesnake"), rounds=1)
    stock.finish(gomoku, 0)
    assert "from 1 finished match on gomoku." in report_page(Results(stock.store), "Q3")
