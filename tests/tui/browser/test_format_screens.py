from dataclasses import replace

import pytest

from tests.tui.export.test_export import git
from tests.tui.report.test_report import Page
from tests.tui.stock import ESCAPES, MARKUP, game
from tui.browser.drawing import breaks
from tui.export.repository import export_match
from tui.report.page import report_page
from tui.results import Results

pytestmark = pytest.mark.anyio


async def test_a_ladder_shows_rungs_and_diffs_from_the_code_that_was_carried_up(stock, browse):
    stock.ladder()
    async with browse("Standings") as reader:
        await reader.press("slash", *"ada", "enter")
        assert reader.line("TrueSkill").endswith("Rungs") and reader.line("▌").endswith("$0.50 1")
        assert "gomoku #1 rung 2 » round 1" in await reader.press("enter", "j", "enter", "enter")
        assert reader.line("▲ 2-strong").endswith("fixed code")
        assert "1 file changed" in await reader.press("2") and "rung2.txt" in reader.text
        assert "Nobody edits" in await reader.press("s")
    assert "Rungs" in Page(report_page(Results(stock.store), "Q3")).text


def test_a_rungs_repository_starts_each_side_from_its_own_code(stock, tmp_path):
    export_match(Results(stock.store), stock.ladder()[1].id, out := tmp_path / "out")
    assert git(out, "diff", "--name-only", "ada~", "ada") == b"rung2.txt\n"
    assert git(out, "show", "2-strong:main.py") == b"# 2-strong"


async def test_among_three_one_may_lose_a_drawn_game_or_sit_out_a_round(stock, browse):
    [match] = stock.schedule(("ada", "bob", "cy", "battlesnake"))
    stock.play(match, 1, games=[replace(game(None, 3), points=[-1, 0.5, 0.5])])
    stock.play(match, 2, games=[replace(game(1, 3), seats=[1, 2])], invalid=["oops", None, None])
    async with browse("Standings") as reader:
        assert "ada won 0 of 1 game;" in await reader.press("G", "enter")
        assert " lost 0–3 " in reader.line("▌")  # bob was ahead of one rival, and then of two
        assert "ada lost 1 of 1 game" in await reader.press("enter", "enter")
        await reader.press("4")
        assert reader.line("▌").startswith("▌1 lost")
        await reader.press("s")
        assert reader.line("▌").startswith("▌1 drew")
        assert "It played no games" in await reader.press("escape", "j", "enter", "4")


async def test_a_judged_round_shows_its_scores(stock, browse):
    [match] = stock.schedule(("ada", "bob"), rounds=1)
    pages = {"private": [[MARKUP + ESCAPES, f"a long case {ESCAPES}"]], "frames": [["The scores", "b"]]}
    swapped = replace(game(0), seats=[1, 0], record={"scores": [2.5, 0.75], **pages})
    failed = replace(game(0, fault="crashed"), record={"scores": [1.25, None], **pages})
    stock.play(match, 1, games=[swapped, failed])
    async with browse("Standings") as reader:
        assert "with a median score of 1" in await reader.press("enter", "enter", "enter")
        await reader.press("4")
        assert reader.line("▌").startswith("▌1 won b 0.75 2.5") and "1.25 failed" in reader.line("1.25")
        first, last = await reader.press("enter"), await reader.press("G")
        assert first.index("paused") == last.index("paused")
        assert (
            MARKUP in await reader.press("2") and "a long case" in reader.text and "\x1b" not in reader.text
        )


async def test_a_transcript_marks_its_nudges_and_says_how_to_export_it(stock, browse):
    [match] = stock.schedule(("ada", "bob"), rounds=1)
    stock.finish(match, 1, text=ESCAPES)
    async with browse("Standings") as reader:
        await reader.press("enter", "enter", "enter", "3", "G")
        assert "Nudge 1" in reader.text and "export transcript 2 FILE.json" in reader.text
        assert "\x1b" not in reader.text


@pytest.mark.parametrize(
    ("line", "starts"),
    [("aa aa   aa aa", [8]), ("x" * 12, [5, 10]), ("模型模型", [2]), ("a\tb\nccc d", [4]), (" " * 9, [])],
)
def test_lines_break_at_words_and_by_cells(line, starts):
    assert breaks(line, 5) == starts


def test_compare_gives_the_standings_notes_with_a_rating(stock, reading):
    stock.ladder()
    assert "compare rungs" in reading("compare", "ada", "1-weak").stderr
    stock.tournament()
    assert "1 of 5 matches are unfinished" in reading("compare", "ada", "bob").stderr
