import signal
import sqlite3
import threading
from collections import Counter
from contextlib import closing

import pytest

from tests.support.command import Command, descendants, living_processes, wait_until
from tests.support.model_server import calls, fails, says, step
from tests.support.tasks import manager

PRICE = "price = { input = 3, output = 15 }"


def baseline(name):
    return f'[[entrants]]\nname = "{name}"\nbaseline = "{name}"\n'


def tournament(rounds=2, matches=1):
    terms = f"rounds = {rounds}\nmatches = {matches}\ngames = 6\n"
    return f'[limits]\nnudges = 0\n[tournament]\nobjectives = ["gomoku"]\n{terms}'


def query(prizefight, sql):
    with closing(sqlite3.connect(prizefight.folder / ".prizefight/results.db")) as database:
        return database.execute(sql).fetchall()


def record(rows):
    return {row["entrant"]: (row["wins"], row["draws"], row["losses"]) for row in rows}


@pytest.mark.slow
def test_a_model_improves_its_bot_and_wins(prizefight, server):
    look = (
        "cat NOTES.md /logs/latest/summary.md /logs/latest/transcript.md; ls /logs/latest/ /logs/round-0/code"
    )
    server.script(calls(look), calls("sed -i 's/0.15/0.9/' main.py; echo 'Defend more.' > NOTES.md"))
    prizefight.configure(server.entrant("model", PRICE) + baseline("idle") + tournament())
    rows = prizefight.json("run")
    assert record(rows) == {"model": (1, 0, 0), "idle": (0, 0, 1)}
    assert [row["cost_usd"] for row in rows] == [0.0027, 0]
    assert prizefight.json("standings", "--objective", "gomoku") == rows

    _, brief, _, seen = (message["content"] for message in server.requests[4]["messages"])
    assert "round 2 of 2" in brief
    assert "Round 1: you won" in brief
    assert seen.startswith("Defend more.\n# Round 1: you won")
    assert all(word in seen for word in ("$ sed -i", "games.jsonl", "spar.py"))


def test_all_get_one_prompt_and_each_learns_only_its_own_faults(prizefight, server):
    def answer(request):
        if step(request) == 0:
            return calls(
                f"cat /logs/latest/*.*; echo 'get_move = lambda *_: {request['model']}_secret' > main.py"
            )
        return says("Done.")

    server.answer = answer
    prizefight.configure(server.entrant("one") + server.entrant("two") + tournament())
    assert [row["cost_usd"] for row in prizefight.json("run")] == [None, None]
    assert (
        server.requests[0]["messages"] == next(r for r in server.requests if r["model"] == "two")["messages"]
    )
    seen = [r for r in server.requests if r["model"] == "one"][-1]["messages"][-1]["content"]
    assert "NameError: name 'one_secret'" in seen
    assert "two_secret" not in seen


@pytest.mark.slow
def test_killing_a_run_changes_no_result_and_leaves_no_process(prizefight, server, tmp_path_factory):
    server.script(calls("sed -i 's/0.15/0.9/' main.py"))
    config = server.entrant("model", PRICE) + baseline("idle") + baseline("breaker") + tournament()
    unbroken = Command(tmp_path_factory.mktemp("unbroken"))
    for command in (prizefight, unbroken):
        command.configure(config)
    expected = unbroken.json("run", "--workers", 1)

    server.requests.clear()
    moments = [
        (prizefight.folder / ".prizefight/results.db").exists,
        lambda: server.requests,
        lambda: len(query(prizefight, "SELECT * FROM round")) > 4,
    ]
    for moment in moments:
        run = prizefight.start("run")
        wait_until(moment)
        family = descendants(run.pid)
        run.kill()
        run.communicate()
        wait_until(lambda family=family: family.isdisjoint(living_processes()))
    finished = query(prizefight, "SELECT work_id, id FROM attempt WHERE stop IS NOT NULL")

    assert prizefight.json("run") == expected
    games = "SELECT match_id, number, games_id FROM round ORDER BY 1, 2"
    assert query(prizefight, games) == query(unbroken, games)
    assert finished
    assert set(finished) <= set(query(prizefight, "SELECT work_id, MAX(id) FROM attempt GROUP BY 1"))


@pytest.mark.slow
def test_adding_an_entrant_plays_only_its_matches(prizefight, server):
    prizefight.configure(server.entrant("one") + server.entrant("two") + tournament(rounds=1))
    prizefight("run")
    prizefight.configure(
        server.entrant("three") + server.entrant("two") + server.entrant("one") + tournament(rounds=1)
    )
    left = {row["entrant"]: row["attempts"] for row in prizefight.json("run", "--dry-run")}
    server.requests.clear()
    assert record(prizefight.json("run")) == dict.fromkeys(left, (0, 2, 0))
    assert (
        Counter(request["model"] for request in server.requests) == left == {"three": 2, "one": 1, "two": 1}
    )


@pytest.mark.slow
def test_an_outage_scores_nobody_a_loss(prizefight, server):
    server.answer = lambda request: fails(503, "down for repairs")
    entrants = server.entrant("model") + baseline("idle") + baseline("reference")
    prizefight.configure("retry_minutes = 0.01\n" + entrants + tournament(rounds=1))
    result = prizefight("run", exit=1)
    assert "model: HTTP 503" in result.stderr
    assert "2 of 3 matches are unfinished" in result.stderr
    assert record(prizefight.json("standings")) == {"reference": (1, 0, 0), "idle": (0, 0, 1)}
    server.script()
    assert record(prizefight.json("run"))["model"] == (0, 1, 1)


def test_a_wrong_key_stops_the_run(prizefight, server):
    server.answer = lambda request: fails(401)
    prizefight.configure(server.entrant("model") + baseline("idle") + tournament(matches=20))
    assert "model: HTTP 401" in prizefight("run", "--workers", 1, exit=2).stderr
    assert len(server.requests) == 1


def test_bad_input_spends_nothing(prizefight, server):
    prizefight.configure(
        server.entrant("a") + server.entrant("b", 'api_key_env = "UNSET_KEY"') + tournament()
    )
    assert "UNSET_KEY is not set" in prizefight("run", exit=2).stderr
    assert "FAIL keys" in prizefight("doctor", exit=1).stdout
    assert not server.requests


def test_ctrl_c_is_clean_and_a_second_run_is_refused_meanwhile(prizefight, server):
    asked = threading.Event()
    server.answer = lambda request: asked.set() or calls("sleep 1000")
    prizefight.configure(server.entrant("model") + baseline("idle") + tournament())
    run = prizefight.start("run")
    wait_until(asked.is_set)
    assert "another run" in prizefight("run", exit=2).stderr
    family = descendants(run.pid)
    run.send_signal(signal.SIGINT)
    assert run.communicate()[1].splitlines()[-1].startswith("Stopped. Finished work is stored.")
    assert run.returncode == 1
    wait_until(lambda: family.isdisjoint(living_processes()))


def test_csv_from_a_run_with_both_sections_is_the_standings_alone(prizefight):
    manager(prizefight.folder / "suite/pick")
    payouts = '[payouts]\nsuites = ["suite"]\n'
    prizefight.configure(
        baseline("idle") + baseline("idle").replace('name = "idle"', 'name = "b"') + tournament(1) + payouts
    )
    ran = prizefight("run", "--format=csv")
    assert ran.stdout == prizefight("standings", "--format=csv").stdout
    assert len(ran.stdout.splitlines()) == 3 and "`prizefight earnings --format csv`" in ran.stderr
