import json
import shutil
import signal
import subprocess
import threading
from collections import Counter

import pytest
from sqlmodel import select

from arena.store.attempts import count_running
from arena.store.tables import AttemptRow, PayloadRow, RunRow, VerdictRow
from tests.objectives.folders import refereed
from tests.support.attempts import charges, spent
from tests.support.command import Command, descendants, living_processes, wait_until
from tests.support.model_server import calls, says, step
from tests.support.tasks import FIXED, freelance, manager
from tui.results import Results

KEY = "sk-only-on-workers"
# A cent for the longest reply.
DEAR = 'api_key_env = "MODEL_KEY"\nprice = { input = 0, output = 10 }\nparams = { max_tokens = 1000 }'
CENT = 10**7
BASELINES = "".join(f'[[entrants]]\nname = "{name}"\nbaseline = "{name}"\n' for name in ("idle", "reference"))


def attempts(store, *which):
    with store.session() as session:
        return session.exec(select(AttemptRow).where(*which)).all()


def on_managers(prizefight, server, count, top=""):
    for number in range(count):
        manager(prizefight.folder / f"suite/task{number}")
    prizefight.configure(f'{top}\n{server.entrant("model", DEAR)}[payouts]\nsuites = ["suite"]')


def commit_all(folder):
    script = "git init -q; git add .; git -c user.name=t -c user.email=t@t commit -qm t; git rev-parse HEAD"
    return subprocess.check_output(script, shell=True, cwd=folder, text=True).strip()


def test_a_cluster_that_loses_a_worker_gives_one_machines_results(
    prizefight, dask, server, store, url, tmp_path
):
    refereed(tmp_path / "arm")
    manager(tmp_path / "suite/choose")
    freelance(tmp_path / "suite/folder")
    cloned = freelance(tmp_path / "suite/cloned", price=700)
    settings = f'git = "../../clone"\ncommit = "{commit_all((cloned / "repo").rename(tmp_path / "clone"))}"'
    (cloned / "task.toml").write_text((cloned / "task.toml").read_text() + settings)
    prizefight.configure(
        f"{server.entrant('model', DEAR)}{BASELINES}[payouts]\nsuites = ['suite']\n"
        "[tournament]\nobjectives = ['gomoku', 'arm']\nrounds = 2\nmatches = 1\ngames = 4\n"
    )
    work = (
        f"test -e strength && echo 3 > strength; test -e calc.py && echo '{FIXED}' >calc.py; echo B >choice"
    )
    server.script(calls(work))
    alone = Command(tmp_path)
    alone.environment = {"MODEL_KEY": KEY}
    expected = alone.json("run")

    answer, killed, replying = server.answer, threading.Event(), threading.Lock()

    def kill_in_the_middle_of_a_match(request):
        with replying:  # an attempt that has made one call needs another, so it can't finish meanwhile
            made = Counter(charge.attempt_id for charge in charges(store))
            doomed = [each for each in attempts(store, AttemptRow.round == 2) if made[each.id] == 1]
            if doomed and not killed.is_set():
                killed.set()
                orphans.update(descendants(dask.processes[name := workers[doomed[0].worker]].pid))
                dask.kill(name)
                for folder in ("suite", "arm", "clone"):
                    shutil.rmtree(tmp_path / folder)
        return answer(request)

    dask.add_workers("one", "two", PRIZEFIGHT_DATABASE=url, MODEL_KEY=KEY)
    workers = {dask.read(n, "log").split("Start worker at:")[1].split()[0]: n for n in ("one", "two")}
    server.answer, orphans = kill_in_the_middle_of_a_match, set()
    results = prizefight.json("run", "--scheduler", dask.address)

    assert results == expected
    assert {row["entrant"]: row["earned_usd"] for row in results["earnings"]}["reference"] == 1950
    assert {attempt.worker for attempt in attempts(store)} == set(workers)
    assert [attempt for attempt in attempts(store) if not attempt.stop]
    assert all(attempt.ended_at for attempt in attempts(store))
    assert orphans and not orphans & set(living_processes())
    assert {headers["Authorization"] for headers in server.headers} == {f"Bearer {KEY}"}
    with store.session() as session:
        assert not any(KEY.encode() in payload.data for payload in session.exec(select(PayloadRow)))


def test_a_league_and_regrading_give_one_machines_results(prizefight, dask, server, store, url, tmp_path):
    refereed(tmp_path / "arm")
    task = freelance(tmp_path / "suite/sums")
    prizefight.configure(
        f"{server.entrant('model', DEAR)}{BASELINES}[payouts]\nsuites = ['suite']\n"
        "[tournament]\nobjectives = ['arm']\nformat = 'league'\nrounds = 1\nmatches = 2\ngames = 4\n"
    )
    server.script(calls(f"test -e strength && echo 3 > strength; test -e calc.py && echo '{FIXED}' >calc.py"))
    alone = Command(tmp_path)
    alone.environment = {"MODEL_KEY": KEY}
    expected = alone.json("run")
    dask.add_workers("one", PRIZEFIGHT_DATABASE=url, MODEL_KEY=KEY)
    assert prizefight.json("run", "--scheduler", dask.address) == expected
    assert Results(store).matches()["cross_play"].any()

    calls_made, verdicts = len(server.requests), len(store.rows(select(VerdictRow)))
    assert prizefight.json("run", "--scheduler", dask.address, "--regrade") == expected
    assert len(store.rows(select(VerdictRow))) == 2 * verdicts
    (task / "task.toml").write_text((task / "task.toml").read_text().replace("250", "300"))
    earnings = prizefight.json("run", "--scheduler", dask.address)["earnings"]
    assert {row["entrant"]: row["earned_usd"] for row in earnings}["model"] == 300
    assert len(server.requests) == calls_made


def test_the_budget_holds_across_workers(prizefight, dask, server, store, url):
    together, on_record = threading.Barrier(4, timeout=300), []

    def answer(request):
        if len(server.requests) <= 4:
            together.wait()
        on_record.append(spent(store))
        return calls("true", usage=(100, 500)) if step(request) < 3 else says("B", usage=(100, 500))

    server.answer = answer
    dask.add_workers("one", "two", PRIZEFIGHT_DATABASE=url, MODEL_KEY=KEY)
    on_managers(prizefight, server, 6, "budget_usd = 0.0825")
    assert "budget of $0.08" in prizefight("run", "--scheduler", dask.address, exit=1).stderr
    assert len(server.requests) == 15  # at half a cent each; a 16th might have cost a whole one
    assert spent(store) == 15 * CENT // 2 and max(on_record) <= 8.25 * CENT
    with store.session() as session:
        assert session.exec(select(RunRow.committed)).one() == spent(store)

    on_managers(prizefight, server, 6, "budget_usd = 1")
    [row] = prizefight.json("run", "--scheduler", dask.address)
    assert row["ungraded_usd"] == 0 and spent(store) == len(server.requests) * CENT // 2


def test_finished_work_is_let_go_and_spending_stops_when_the_run_is_killed(
    prizefight, dask, server, store, url
):
    server.answer = lambda request: calls("sleep 0.2")
    dask.add_workers("one", PRIZEFIGHT_DATABASE=url, MODEL_KEY=KEY)
    on_managers(prizefight, server, 1, f"[limits]\nsteps = 100000\n{BASELINES}")
    run = prizefight.start("run", "--scheduler", dask.address)
    wait_until(lambda: server.requests and len(attempts(store, AttemptRow.stop == "done")) == 2)
    with pytest.importorskip("distributed").Client(dask.address, set_as_default=False) as client:
        wait_until(lambda: len(client.who_has()) == 1, 30)  # what Dask holds is done again if its worker dies
    assert "another run" in prizefight("run", "--scheduler", dask.address, exit=2).stderr
    run.kill()
    run.communicate()

    def stopped():
        with store.session() as session:
            return not count_running(session)

    wait_until(stopped)
    assert Counter(attempt.stop for attempt in attempts(store)) == {"done": 2, None: 1}
    assert {charge.basis for charge in charges(store)} == {"reported"}


def test_a_database_that_is_away_for_a_while_is_waited_for(prizefight, dask, server, store, postgres):
    reached, gone = threading.Event(), threading.Event()

    def answer(request):
        reached.set()
        gone.wait(300)
        return calls("true") if step(request) < 2 else says("B")

    server.answer = answer
    dask.add_workers("one", PRIZEFIGHT_DATABASE=postgres.url, MODEL_KEY=KEY)
    on_managers(prizefight, server, 4)
    run = prizefight.start("run", "--scheduler", dask.address, "--format=json")
    assert reached.wait(300)
    with postgres.away():
        gone.set()
        threading.Event().wait(3)
    stdout, stderr = run.communicate(timeout=300)
    assert run.returncode == 0, stderr
    assert json.loads(stdout)[0]["ungraded_usd"] == 0
    assert set(Counter(a.work_id for a in attempts(store) if a.stop).values()) == {1}
    assert sum(charge.basis == "reported" for charge in charges(store)) == len(server.requests)


def test_a_worker_that_joins_while_the_database_is_away_waits_for_it(prizefight, dask, server, postgres):
    gone = threading.Event()
    server.answer = lambda request: gone.wait(300) and says("B")
    dask.add_workers("early", PRIZEFIGHT_DATABASE=postgres.url, MODEL_KEY=KEY)
    on_managers(prizefight, server, 1)
    run = prizefight.start("run", "--scheduler", dask.address, "--format=json")
    wait_until(lambda: server.requests)
    with postgres.away():
        dask.kill("early")
        gone.set()
        dask.add_workers("late", PRIZEFIGHT_DATABASE=postgres.url, MODEL_KEY=KEY)
        with pytest.importorskip("distributed").Client(dask.address, set_as_default=False) as client:
            wait_until(lambda: client.call_stack() or not any(client.processing().values()))
        threading.Event().wait(2)
    stdout, stderr = run.communicate(timeout=300)
    assert run.returncode == 0, stderr
    assert json.loads(stdout)[0]["ungraded_usd"] == 0


def test_ctrl_c_does_not_wait_for_a_database_that_is_away(prizefight, dask, server, postgres):
    server.answer = lambda request: calls("sleep 0.2")
    dask.add_workers("one", PRIZEFIGHT_DATABASE=postgres.url, MODEL_KEY=KEY)
    on_managers(prizefight, server, 1, "retry_minutes = 1000\n[limits]\nsteps = 100000")
    run = prizefight.start("run", "--scheduler", dask.address)
    wait_until(lambda: server.requests)
    with postgres.away():
        run.send_signal(signal.SIGINT)
        _, stderr = run.communicate(timeout=60)
    assert run.returncode == 1 and "Stopped." in stderr

    server.answer = lambda request: says("B")
    assert prizefight.json("run", "--scheduler", dask.address)[0]["ungraded_usd"] == 0


def test_a_cluster_that_cannot_work_is_refused_before_anything_is_spent(prizefight, dask, server, store, url):
    def refusal():
        return prizefight("run", "--scheduler", dask.address, exit=2).stderr

    on_managers(prizefight, server, 1)
    assert "no workers" in refusal()
    dask.add_workers("keyless", PRIZEFIGHT_DATABASE=url)
    assert "The worker keyless: prizefight.toml: entrants.api_key_env: MODEL_KEY is not set" in refusal()
    dask.kill("keyless")
    dask.add_workers("astray", MODEL_KEY=KEY)
    assert "The worker astray: its PRIZEFIGHT_DATABASE is not this run's" in refusal()
    prizefight.environment.clear()
    assert "workers need PostgreSQL" in refusal()
    assert not server.requests and not attempts(store)
