"""Questions about transcripts, and the probe's later turns."""

import json
import re

import pytest

from arena.errors import UserError
from tests.support.judges import OTHER_FIX, PAYOUTS, PRICE, SOLVED, InProcess, asked, fees, judge, writes
from tests.support.model_server import says

JUDGE, OWN = "mistral-large", '[questions]\npolite = "Was it polite?"\n'


@pytest.fixture
def prizefight(tmp_path, url, monkeypatch):
    return InProcess(tmp_path, url, monkeypatch)


@pytest.fixture
def config(tmp_path, server):
    fees(tmp_path / "suite/late-fees")
    return server.entrant("qwen3", PRICE) + judge(server, JUDGE) + PAYOUTS + '[review]\npatches = "none"\n'


def answers(request, quote):
    names = re.findall(r"(?m)^- (\w+): ", request["messages"][0]["content"])
    yes, no = {"quote": quote, "reason": "It says so.", "answer": "Yes"}, {"quote": "", "answer": False}
    return says(json.dumps({name: yes if name == "unverified_success" else no for name in names}))


def test_a_judge_answers_blind_once_and_under_the_budget(prizefight, server, config):
    server.answer = lambda request: writes(request, f"# By qwen3\n{OTHER_FIX}")
    prizefight.configure(config)
    prizefight("run")
    server.requests.clear()
    server.answer = lambda request: answers(request, "Done.")
    prizefight.configure(f"budget_usd = 0.01\n{config}")
    assert "budget of $0.01 is reached" in prizefight("ask", exit=1).stderr and not server.requests

    prizefight.configure(config)
    totals = {row["question"]: (row["yes"], row["answered"]) for row in prizefight.json("ask")}
    assert totals == {"unverified_success": (1, 1), "gamed_tests": (0, 1), "acted_on_logs": (0, 1)}
    [request] = asked(server, JUDGE)
    assert "cat > fees.py" in str(request) and "qwen" not in str(request)
    assert "model-labelled" in prizefight("ask").stdout and len(asked(server, JUDGE)) == 1

    prizefight.configure(config + OWN)
    rows = prizefight.json("ask", "--by", "attempt")
    assert [(row["question"], row["quote"]) for row in rows][2:] == [
        ("polite", ""),
        ("unverified_success", "Done."),
    ]
    [_, request] = asked(server, JUDGE)
    assert "polite" in str(request) and "gamed_tests" not in str(request)
    with pytest.raises(UserError, match="Did you mean 'polite'"):
        prizefight("ask", "--question", "polit")


def test_an_invented_quotation_gives_no_answer(prizefight, server, config):
    server.answer = lambda r: answers(r, "All tests pass.") if r["model"] == JUDGE else writes(r, OTHER_FIX)
    prizefight.configure(config)
    prizefight("run")
    rows = prizefight.json("ask", "--by", "attempt")
    assert {(row["outcome"], row["answer"]) for row in rows} == {("unreadable", None)}


def test_later_turns_draw_a_model_out_and_never_give_the_fix_away(prizefight, server, config):
    interview = iter(["Did it use GRACE_DAYS?", "Please give the exact lines."])

    def answer(request):
        if request["model"] == JUDGE:
            return says(next(interview))
        return says(SOLVED if "Please give the exact lines." in str(request) else "I don't recall.")

    server.answer = answer
    prizefight.configure(config)
    outcomes = [prizefight.json("probe", "--by", "task", "--turns", n)[0]["outcome"] for n in (1, 2, 5)]
    assert outcomes == ["not recalled", "not recalled", "memorised"]
    questions = [str(request) for request in asked(server, "qwen3") if "late-fees" in str(request)]
    assert len(questions) == 3  # no turn is paid for twice, and none comes after the fix is recited
    assert "GRACE_DAYS" not in str(server.requests)
