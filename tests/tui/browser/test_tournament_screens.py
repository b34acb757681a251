from dataclasses import replace

import pytest
from textual.events import Key

from arena.files.tree import EXECUTABLE, File
from arena.tournament.objective import Frame, find_objective
from tests.tui.stock import game
from tui.browser.page import Page, Pane, Replay, Tab

pytestmark = pytest.mark.anyio
TEXTS = {"frames": [["Case 1", "sorted 9 rows"]]}


async def test_with_no_results_it_says_what_to_type(browse):
    async with browse() as reader:
        assert "prizefight demo" in reader.text


async def test_the_standings_are_those_of_the_command_with_their_notes(stock, browse, reading):
    stock.tournament()
    best = reading.json("standings")[0]
    async with browse("Standings") as reader:
        figures = f"{best['mu']:.1f} {best['low']:.1f} to {best['high']:.1f}"
        assert figures in reader.line("ada") and reader.line("ada").endswith("3–0–0 $1.50")
        assert "━●━" in reader.line("ada")
        assert reader.line("against bob").endswith("2–0–0")
        for view in "Summary", "Standings", "Matrix", "History":
            assert "1 of 5 matches are unfinished" in await reader.show(view)
        assert "depends on their" in reader.text and "TrueSkill, by matches finished" in reader.text
        await reader.show("Standings", "o")
        assert "objective: battlesnake" in reader.text and "cy" not in reader.text
        assert "1–0–0" in reader.line("ada")


async def test_a_cell_of_the_matrix_opens_that_pairs_matches(stock, browse):
    stock.tournament()
    async with browse("Standings") as reader:
        await reader.show("Matrix")
        assert reader.line("0–0–2") == "2 bob 0–0–2 – 1–0–0"
        await reader.press("j", "enter")
        assert "bob v ada" in reader.text and "cy" not in reader.text and "1 of 2" in reader.text


async def test_a_few_keys_say_why_an_entrant_lost(stock, browse):
    stock.tournament()
    async with browse("Standings") as reader:
        await reader.press("G", "enter", "j")
        assert reader.line("gomoku #3") == "▌bob gomoku #3 lost 0–2 LL $0.50"
        causes = " ".join(reader.text.split())
        assert "cy won 0 of 4 games; forfeited 4 games; ran out of steps in 1 round" in causes
        assert "first in 2: SyntaxError: oops" in causes
        await reader.press("enter")
        assert "Games won, by round" in reader.text and "4–0" in reader.line("forfeited 4")
        assert "Cost, by round" in await reader.press("c")
        await reader.press("enter", "j")
        assert reader.line("▌") == "▌▲ cy lost 0/4 4 $0.25 2 0s finished"
        assert "4 × fault: took too long" in reader.text
        assert "SyntaxError: oops" in await reader.press("escape", "j", "enter", "j")
        await reader.press("2")
        assert "side: cy" in reader.text and "-ROUND = 1" in reader.text and "+ROUND = 2" in reader.text
        assert "side: bob" in await reader.press("s")
        assert "It played no games" in await reader.press("4")
        await reader.press("escape", "escape")
        assert "gomoku #3" in reader.line("▌")


async def test_keys_typed_ahead_reach_the_screens_that_they_are_for(stock, browse, monkeypatch):
    monkeypatch.setattr("tui.browser.app.TYPE_AHEAD", 120)
    stock.tournament()
    async with browse("Standings") as reader:
        for name in ("G", "enter", "j", "enter", "j", "enter", "2", "s"):
            reader.app.post_message(Key(name, name if len(name) == 1 else None))
        await reader.until("side: bob")
        assert "cy » gomoku #3 » round 2" in await reader.press()


async def test_a_transcript_folds_long_output_and_search_reaches_into_it(stock, browse):
    stock.tournament()
    async with browse("Standings") as reader:
        await reader.press("enter", "enter", "enter", "3")
        assert "$ python spar.py" in reader.text and "34 more lines" in reader.text
        assert "output line 30" not in reader.text
        await reader.press("slash", *"LINE 3", "enter", "n")
        assert "output line 30" in reader.line("▌") and "hit 2 of 11" in reader.text
        assert "output line 39" in (await reader.press("N", "N"), reader.line("▌"))[1]
        await reader.press("escape", "enter")
        assert "34 more lines" in reader.text and "round 1" in reader.text
        assert "more lines" not in await reader.press("z")


async def test_a_diff_is_highlighted_and_names_what_lines_cannot_show(stock, browse):
    [match] = stock.schedule(("ada", "bob"), rounds=1)
    files = {"a.bin": File(b"\0\1"), "b.py": File(b"def go(): return 1\n", EXECUTABLE)}
    stock.finish(match, 0, files=files)
    async with browse("Standings") as reader:
        await reader.press("enter", "enter", "enter", "2")
        assert "new, not compared: 0 → 2 bytes" in reader.line("a.bin")
        assert "+1 −0 new, executable" in reader.line("b.py")
        [strip] = [s for s in reader.app.screen._compositor.render_strips() if "+def go" in s.text]
        colours = {segment.text: segment.style.color for segment in strip}
        assert len({colours["+"], colours["def"], colours["go"]}) == 3


async def test_a_replay_steps_plays_and_pauses(stock, browse):
    stock.tournament()
    async with browse("Standings") as reader:
        await reader.press("enter", "j", "enter", "enter", "4", "enter")
        assert "Opening" in reader.text and "a ada" in reader.line("a  ada") and "1 of 4" in reader.text
        assert "Move 2" in await reader.press("right", "right")
        assert "Move 1" in await reader.press("left")
        await reader.press("space")
        await reader.until("4 of 4")
        await reader.until("paused")
        assert "Move 3" in reader.text


@pytest.mark.parametrize("colour", [True, False])
async def test_a_large_board_of_eight_fits_or_pans(browse, monkeypatch, colour):
    if not colour:
        monkeypatch.setenv("NO_COLOR", "1")
    rows = ["aBcdefgh*#" + "." * 38, *["." * 48] * 34, "." * 47 + "H"]
    replay = Replay([Frame(rows, "Turn 1")], [f"bot{seat}" for seat in range(8)], range(8))
    async with browse() as reader:
        await reader.app.go_to(lambda _: Page("game", [Tab("Replay", lambda _: Pane(replay))]))
        assert "bot7" in await reader.press()
        if colour:
            assert reader.text.count("▀") == 48 * 18
        else:
            assert "aBcdefgh*#" in reader.text and "·H" in await reader.press(*"j" * 16)


async def test_a_game_whose_objective_is_gone_shows_its_record(stock, browse):
    class Gone(type(gomoku := find_objective("gomoku"))):
        id, brief, starter = "gone", "", gomoku.starter

    [match] = stock.schedule(("ada", "bob"), rounds=1, objective=Gone("shrink-images", 1))
    stock.play(match, 1, games=[replace(game(0), record=r) for r in ({"scores": [3, 5]}, TEXTS)])
    async with browse("Standings") as reader:
        await reader.press("enter", "enter", "enter", "4", "enter")
        assert "not an installed game" in reader.text and "[3, 5]" in reader.text
        assert "sorted 9 rows" in await reader.press("escape", "j", "enter") and "Case 1" in reader.text


async def test_sides_that_share_first_place_draw_and_the_last_loses(stock, browse):
    [match] = stock.schedule(("ada", "bob", "cy"), rounds=1)
    stock.play(match, 1, games=[game(0, 3), game(1, 3)])
    async with browse("Standings") as reader:
        await reader.show("Matrix")
        assert reader.line("▌") == "▌1 ada – 0–1–0 1–0–0"
        await reader.show("Standings", "G", "enter")
        assert "lost 0–1 L" in reader.line("▌")
        await reader.press("enter")
        assert "D drew" in reader.line("ada") and "L lost" in reader.line("■ cy")


async def test_a_match_of_three_shows_every_side(stock, browse):
    [match] = stock.schedule(("ada", "bob", "cy"))
    stock.finish(match, 2)
    async with browse("Standings") as reader:
        assert "ada, bob gomoku #1 won" in (await reader.press("enter"), reader.line("▌"))[1]
        assert "0–0–4" in await reader.press("enter")
        assert "+SIDE = 2" in await reader.press("enter", "2", "G")
        assert "+SIDE = 0" in await reader.press("s", "G")


async def test_the_filter_the_palette_the_mouse_and_the_help(stock, browse):
    stock.tournament()
    async with browse("Standings") as reader:
        await reader.press("slash", *"q[", "enter")
        assert "No row contains “q[”" in reader.text
        await reader.press("escape", "slash", "c", "enter")
        assert "cy" in reader.line("▌") and "1 of 1" in reader.text
        await reader.press("escape")
        await reader.pilot.click(offset=(5, 5))
        assert "bob" in (await reader.press(), reader.line("▌"))[1]
        await reader.press("question_mark")
        assert (
            "1 of 5 matches are unfinished" in reader.text and "the next or previous objective" in reader.text
        )
        await reader.press("escape", "colon", *"of cy")
        await reader.until("Matches of cy")
        await reader.press("enter")
        await reader.until("Prizefight » cy")


async def test_a_wide_matrix_scrolls_to_the_cursor_and_cuts_no_number(stock, browse):
    names = [f"a-model-with-a-long-name-{number:02}" for number in range(14)]
    for match in stock.schedule(*((names[0], name) for name in names[1:]), rounds=1):
        stock.finish(match, 0)
    async with browse("Standings") as reader:
        assert "13–0–0 $3.25" in reader.line("▌") and "ame-00" in reader.line("▌")
        await reader.show("Matrix")
        assert "14" not in reader.line("Entrant")
        await reader.press(*"l" * 13)
        assert "14" in reader.line("Entrant") and reader.line("▌").endswith("1–0–0")
