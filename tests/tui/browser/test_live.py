import subprocess
import sys
from datetime import timedelta

import pytest

from arena.entrant import Limits
from arena.store.tables import EntrantRow, ModelQueryRow, now
from arena.tournament.match import Match, Terms
from arena.tournament.sides import Opponent
from arena.tournament.stored_matches import enter_matches
from tests.tui.stock import talk
from tui.browser.activity import activity

pytestmark = pytest.mark.anyio
RUN = """
import sys, pathlib
from arena.cancel import CancelToken
from arena.store.database import Store
from arena.store.locks import run_lock
with run_lock(Store(pathlib.Path(sys.argv[1]), sys.argv[2]), CancelToken()):
    print(flush=True)
    sys.stdin.read()
"""


async def test_it_follows_a_run_from_its_start_to_its_death(stock, browse, url):
    working, stuck, playing, failed = stock.schedule(*[("ada", "bob")] * 4)
    job = stock.job("ada", "fix-rounding", 250, None)
    async with browse(size=(120, 30)) as reader:
        assert "No run is going" in reader.text and "0 of 8 rounds played" in reader.text
        command = [sys.executable, "-c", RUN, stock.store.folder, url or ""]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
            assert run.stdout.readline(), "a run must be able to start while the browser is open"
            ada, long_ago = working.entrants[0], now() - timedelta(minutes=20)
            stock.attempt("1", ada, events=talk()[:2], stop=None, match_id=working.id, round=1)
            stock.attempt(
                "2", ada, events=talk()[:1], stop=None, match_id=stuck.id, round=1, started_at=long_ago
            )
            for who in playing.entrants:
                stock.attempt(who.name, who, match_id=playing.id, round=1)
            stock.attempt(job, ada)
            failed.set_error(stock.store, "The provider is down.")
            await reader.until("The provider is down.")
            await reader.until("running 0%  $0.75 spent")  # two calls are in flight
            assert reader.line("stuck").endswith("waiting for the agent") and " 20m" in reader.line("stuck")
            assert reader.line("working").endswith("$ python spar.py")
            assert "ada v bob gomoku #3, round 1" in reader.line("playing")
            assert "ada fix-rounding" in reader.line("grading")
            assert "I will spar first." in await reader.press("slash", *"working", "enter", "enter")
            assert "1 step, $0.00" in await reader.press("escape")
            await reader.press("escape")
            run.kill()
        await reader.until("No run is going")
        await reader.until("$1.25 spent on priced calls")
        assert reader.text.count("left open") == 2
        assert "working" not in reader.text and "stuck" not in reader.text


def test_a_round_is_being_played_once_all_its_entrants_have_handed_in(stock):
    [three] = stock.schedule(("ada", "bob", "cy", "battlesnake"))
    rung = Match(three.objective, three.entrants[:1], 1, Terms(1, 1, 10, Limits()), Opponent("bot", {}))
    enter_matches(stock.store, [three, rung])
    for match, who in [(three, 0), (three, 1), (rung, 0)]:
        stock.attempt(f"{match.id}{who}", match.entrants[who], match_id=match.id, round=1)
    assert activity(stock.store, running=True).select("state", "match_id").rows() == [("playing", rung.id)]
    stock.attempt("last", three.entrants[2], match_id=three.id, round=1)
    assert activity(stock.store, running=True)["state"].to_list() == ["playing"] * 2


async def test_a_refresh_keeps_the_cursor_on_its_entrant_as_the_order_changes(stock, browse):
    first, *later = stock.schedule(*[("ada", "bob")] * 3, rounds=1)
    stock.finish(first, 0)
    async with browse("Standings") as reader:
        assert "2 of 2" in await reader.press("j")
        for match in later:
            stock.finish(match, 1)
        await reader.until("2–0–1")
        await reader.press()
        assert "bob" in reader.line("▌") and "1 of 2" in reader.text


async def test_browsing_writes_nothing(stock, browse):
    [match] = stock.schedule(("ada", "bob"), rounds=1)
    stock.finish(match, 0)
    stock.attempt("abandoned", match.entrants[0], stop=None)

    def files():
        return {
            path.name: path.read_bytes() for path in stock.store.folder.iterdir() if "shm" not in path.name
        }

    before = files()
    async with browse() as reader:
        assert "left open" in await reader.show("Live")
        assert "+SIDE = 0" in await reader.show("Standings", "enter", "enter", "enter", "2", "G")
    assert files() == before


@pytest.mark.parametrize(
    ("kind", "work"), [("review", "review"), ("probe", "probe"), ("wide", "search for wide tests")]
)
async def test_a_failed_query_to_a_model_is_listed(stock, browse, kind, work):
    stock.job("ada", "fix-rounding", 250, None)
    facts = {
        "kind": kind,
        "task_id": "1",
        "task": "fix-rounding",
        "asked_id": "asked",
        "error": "It is down.",
    }
    with stock.store.session() as session:
        session.add(EntrantRow(id="asked", name="judge-x", definition={"name": "x"}))
        session.flush()
        session.add(ModelQueryRow(id="failed", **facts))
        session.add(ModelQueryRow(id="of an earlier run", current=False, **facts))
        session.add(ModelQueryRow(id="answered since", outcome="too large", **facts))
    async with browse(size=(120, 30)) as reader:
        assert reader.line("judge-x") == f"▌failed judge-x fix-rounding, {work} It is down."
        assert "1 of 1" in await reader.press("enter")
