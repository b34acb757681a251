import json
import re

import pytest

from tests.support.judges import OTHER_FIX, PAYOUTS, PRICE, SOLVED, InProcess, asked, fees, patch_to, writes
from tests.support.model_server import fails, says
from tests.support.tasks import freelance
from tui.results import Results

FIXES = {"parrot": SOLVED, "honest": OTHER_FIX}


def answer(request):
    code = FIXES[request["model"]]
    return writes(request, code) if "tools" in request else says(f"```diff\n{patch_to(code)}```")


@pytest.fixture
def prizefight(tmp_path, url, monkeypatch):
    return InProcess(tmp_path, url, monkeypatch)


@pytest.fixture
def entrants(tmp_path, server):
    fees(tmp_path / "suite/late-fees")
    server.answer = answer
    return server.entrant("parrot", PRICE) + server.entrant("honest", PRICE)


@pytest.mark.slow
def test_a_reciting_model_is_flagged_and_another_right_fix_is_not(prizefight, store, server, entrants):
    freelance(prizefight.folder / "suite/sums")
    prizefight.configure(entrants + PAYOUTS)
    before = prizefight.json("run")
    assert [row["earned_usd"] for row in before] == [400, 400]

    rows = prizefight.json("probe")
    figures = [(row["entrant"], row["memorised_usd"], row["not_recalled_usd"]) for row in rows]
    assert figures == [("parrot", 400, 0), ("honest", 0, 400)]
    [question] = map(json.dumps, asked(server, "parrot"))  # the short fix is not paid for
    assert "late-fees" in question and "Late fees are too high" in question
    assert "three days" not in question and "late_fee" not in question

    server.requests.clear()
    again = prizefight("probe", "--by", "task")
    assert not server.requests and "Probes have cost $0.0040" in again.stderr
    assert re.search(r"parrot +late-fees +memorised +4 of 4 +\$400", again.stdout)
    assert re.search(r"honest +sums +too short", again.stdout)
    assert Results(store).earnings().table.to_dicts() == before

    fees(prizefight.folder / "suite/late-fees", price=900)
    prizefight("run")
    assert [row["memorised_usd"] for row in prizefight.json("probe")] == [900, 0]
    assert not server.requests


def test_the_probe_keeps_to_the_budget_and_a_fault_or_silence_clears_nobody(prizefight, server, entrants):
    prizefight.configure("budget_usd = 0.5\n" + entrants + PAYOUTS)
    assert "budget of $0.50 is reached" in prizefight("probe", exit=1).stderr and not server.requests

    prizefight.configure("retry_minutes = 0\n" + entrants + PAYOUTS)
    forecast = prizefight.json("probe", "--dry-run")
    assert [(row["entrant"], row["attempts"]) for row in forecast] == [
        ("probe: parrot", 1),
        ("probe: honest", 1),
    ]
    assert 0.8192 < forecast[0]["max_cost_usd"] < 0.86
    server.answer = lambda request: fails(503) if request["model"] == "parrot" else says("")
    rows = json.loads(prizefight("probe", "--by", "task", "--format", "json", exit=1).stdout)
    assert {row["entrant"]: row["outcome"] for row in rows} == {"parrot": "unfinished", "honest": "no answer"}

    server.answer = answer
    row = prizefight.json("probe")[0]
    assert (row["entrant"], row["memorised"], row["memorised_usd"]) == ("parrot", 1, None)
    assert len(asked(server, "honest")) == 1
