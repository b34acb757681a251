"""What a user meets on the first run with real models."""

import os
import signal
import threading
import time

import pytest

from tests.support.apis import Turn
from tests.support.command import descendants
from tests.support.judges import PAYOUTS, PRICE, judge
from tests.support.model_server import calls, fails, says, step
from tests.support.provider_server import KEY, ProviderServer
from tests.support.tasks import freelance

pytestmark = pytest.mark.slow

FIX = "sed -i s/abs// calc.py"


@pytest.fixture(autouse=True)
def suite(prizefight):
    freelance(prizefight.folder / "suite/sums")


def test_the_live_check_calls_each_model_twice_and_charges_the_budget(prizefight):
    prizefight.environment["PLANTED_KEY"] = KEY
    with ProviderServer("deepseek") as server:
        server.answer = lambda request: Turn("harbour") if step(request) else Turn(calls=["cat word.txt"])
        more = f'api_key_env = "PLANTED_KEY"\n{PRICE}'
        idle = '[[entrants]]\nname = "idle"\nbaseline = "idle"\n'
        prizefight.configure(
            f"budget_usd = 5\n{server.entrant('gemma', more)}{idle}{judge(server, 'qwen', more)}{PAYOUTS}"
        )
        assert "No model was called" in prizefight("doctor").stdout and not server.requests
        printed = " ".join(prizefight("doctor", "--live").stdout.split())
    bill = "2,000 tokens in, 1,200 of them from the cache, and 200 out. That cost $0.04."
    assert printed.count(f"It called the tool, and went on from the result. {bill}") == 2
    assert [request["model"] for request in server.requests] == ["gemma", "gemma", "qwen", "qwen"]
    assert "$0.08" in "".join(vars(prizefight("run", "--dry-run"))[name] for name in ("stdout", "stderr"))


def test_the_live_check_gives_the_fix_for_each_model(prizefight, server):
    answers = {"locked": fails(401, "wrong key"), "chatty": says("I would rather not."), "broke": fails(402)}
    server.answer = lambda request: answers[request["model"]]
    prizefight.configure("".join(map(server.entrant, answers)) + PAYOUTS)
    locked, chatty, broke = " ".join(prizefight("doctor", "--live", exit=1).stdout.split()).split(" model ")[
        -3:
    ]
    assert "Check its `model`, `base_url` and key" in locked
    assert "tools = false" in chatty and "credit has run out" in broke


def test_the_live_check_keeps_to_the_budget(prizefight, server):
    prizefight.configure(f"budget_usd = 0.01\n{server.entrant('a', PRICE)}{PAYOUTS}")
    assert "budget" in prizefight("doctor", "--live", exit=1).stdout
    assert server.requests == []


@pytest.mark.parametrize("kind", ["[[entrants]]", '[[judges]]\nfamily = "other"'])
@pytest.mark.parametrize("fault", [fails(401, "wrong key"), fails(404, "model_not_found")])
def test_a_wrong_key_or_model_stops_the_run_before_others_spend(prizefight, server, kind, fault):
    server.answer = lambda request: fault if request["model"] == "bad" else calls(FIX)
    bad = server.entrant("bad", PRICE).replace("[[entrants]]", kind)
    prizefight.configure(server.entrant("gemma", PRICE) + bad + PAYOUTS)
    server.served.remove("bad")
    assert "bad: HTTP 40" in prizefight("run", "--workers", 1, exit=2).stderr
    assert [request["model"] for request in server.requests] == ["bad"]


def test_a_public_list_of_models_does_not_prove_a_key(prizefight, server):
    prizefight.environment["MY_KEY"] = "mistyped"
    server.answer = lambda request: fails(401)
    prizefight.configure(
        server.entrant("good", PRICE) + server.entrant("bad", 'api_key_env = "MY_KEY"') + PAYOUTS
    )
    assert "bad: HTTP 401" in prizefight("run", exit=2).stderr
    assert [request["model"] for request in server.requests] == ["bad"]


def test_a_refusal_is_graded_explained_and_never_paid_for_again(prizefight, server):
    server.script(calls(FIX), fails(400, "invalid_prompt"))
    prizefight.configure(server.entrant("a", PRICE) + PAYOUTS)
    prizefight("run"), prizefight("run")
    assert (prizefight.json("earnings")[0]["earned_usd"], len(server.requests)) == (250, 4)
    assert prizefight.json("scorecard")[0]["aborted"] == 1
    assert "invalid_prompt" in prizefight.json("verdicts")[0]["reason"]


@pytest.mark.parametrize("whole_machine", [False, True])
def test_a_suspension_is_not_the_entrants_time(prizefight, server, whole_machine):
    asked, resumed = threading.Event(), threading.Event()

    def answer(request):
        asked.set(), resumed.wait()
        return says("Done.") if step(request) else calls(FIX)

    server.answer = answer
    prizefight.configure(f"[limits]\nminutes = 0.06\n{server.entrant('a')}{PAYOUTS}")
    run = prizefight.start("run")
    assert asked.wait(120)
    stopped = [run.pid, *(descendants(run.pid) if whole_machine else ())]
    for each in (signal.SIGSTOP, signal.SIGCONT):
        for pid in stopped:
            os.kill(pid, each)
        time.sleep(4 * (each == signal.SIGSTOP))
    resumed.set(), run.communicate()
    (card,) = prizefight.json("scorecard")
    assert (card["hit_limit"], card["passed_without_nudge"]) == (0, 1)


def test_a_planted_key_or_header_is_found_nowhere(prizefight, server):
    secrets = {"MY_KEY": KEY, "MY_HEADER": "header-planted-7d1c9e3a", "MY_TOKEN": "token-planted-52be80c4"}
    prizefight.environment |= secrets | {"PRIZEFIGHT_LOG": "log.txt"}
    look = f"{FIX}; cat /proc/*/environ /proc/*/cmdline /tmp/*/* /etc/* 2>&1 | grep -ao '.....planted-.*'"

    def answer(request):
        sent = server.headers[server.requests.index(request)]
        echo = f"{sent['Authorization']} {sent['X-Proxy-Secret']}"
        if server.requests.count(request) == 1:
            return fails(503, echo, retry_after="0")
        return says(echo) if step(request) or "tools" not in request else calls(look)

    server.answer = answer
    header = 'headers = { X-Proxy-Secret = "$MY_HEADER" }\n'
    post = """python -c 'import os, urllib.request as u; e = os.environ; print(u.urlopen(u.Request(
e["OPENAI_BASE_URL"] + "/chat/completions", b"{\\"messages\\": []}",
{"x-api-key": e["OPENAI_API_KEY"]})).read())'"""
    program = f"api_key_command = 'echo $MY_TOKEN'\ncommand = '''{post}; {look} '''"
    entrants = server.entrant("loop", f'{header}api_key_env = "MY_KEY"') + server.entrant(
        "cli", header + program
    )
    prizefight.configure(entrants + PAYOUTS)
    printed = [prizefight("run"), prizefight("report", "report.html"), prizefight("scorecard")]
    printed += [prizefight("export", "transcripts", "transcripts")]
    printed += [prizefight("export", "tables", "tables", "--format", "csv")]
    assert [row["earned_usd"] for row in prizefight.json("earnings")] == [250, 250]
    written = [path.read_bytes() for path in prizefight.folder.rglob("*") if path.is_file()]
    assert "[key] [key]" in (prizefight.folder / "log.txt").read_text()
    for secret in secrets.values():
        assert secret in str([headers.items() for headers in server.headers])
        assert secret not in f"{printed}{written}"
