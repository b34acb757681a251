import json
import os
import subprocess
from dataclasses import replace

import pytest

from arena.agents.assignment import Script
from arena.entrant import Entrant, Price
from arena.errors import UserError
from arena.results.atif import to_atif
from arena.store.attempts import save_entrants
from arena.store.tables import AttemptRow, ChargeRow
from tests.support.attempts import ASSIGNMENT, attempt, model_entrant
from tests.support.model_server import calls, says


@pytest.fixture
def trajectory(server, store, sandbox):
    server.script(
        says("```bash\necho fenced\n```"),
        says("Done \ud83d."),
        calls("echo one", "rm a.txt", {"name": "ls", "arguments": "{oops"}, reasoning_content="Hmm."),
    )
    attempt(store, sandbox, model_entrant(server, price=Price(input=1, output=10)), nudges=1)
    return to_atif(store, 1)


def test_each_result_is_beside_its_call(trajectory):
    steps = trajectory["steps"]
    assert " ".join(step["source"] for step in steps) == "system user agent agent user agent agent"
    assert steps[3]["message"] == "Done ?."
    assert (steps[4]["extra"], steps[5]["reasoning_content"]) == ({"nudge": True}, "Hmm.")
    pairs = [
        (call["arguments"], call["tool_call_id"] == result["source_call_id"], result["content"][:3])
        for step in (steps[2], steps[5])
        for call, result in zip(step["tool_calls"], step["observation"]["results"], strict=True)
    ]
    assert pairs == [
        ({"command": "echo fenced"}, True, "fen"),
        ({"command": "echo one"}, True, "one"),
        ({"command": "rm a.txt"}, True, "[ex"),
        ({"input": "{oops"}, True, "The"),
    ]
    assert trajectory["final_metrics"]["total_cost_usd"] == 4 * steps[2]["metrics"]["cost_usd"] == 0.0008


def test_a_baselines_script_is_a_step_with_no_model(store, sandbox):
    assignment = replace(ASSIGNMENT, scripts={"reference": Script("echo hi")})
    attempt(store, sandbox, Entrant(name="a", baseline="reference"), assignment)
    step = to_atif(store, 1)["steps"][-1]
    assert (step["llm_call_count"], step["tool_calls"][0]["arguments"]) == (0, {"command": "echo hi"})


def test_a_call_that_was_in_flight_when_the_run_was_killed_is_no_cost(store):
    with store.session() as session:
        save_entrants(session, [entrant := Entrant(name="a", baseline="idle")])
        session.add(AttemptRow(id=1, work_id="w", entrant_id=entrant.id, sandbox=""))
        session.flush()
        for basis, nanos in (("reported", 10**8), ("reserved", 10**9)):
            session.add(ChargeRow(attempt_id=1, basis=basis, nanos=nanos))
    assert to_atif(store, 1)["final_metrics"]["total_cost_usd"] == 0.1


def test_an_unknown_attempt(store):
    with pytest.raises(UserError, match="no attempt 7"):
        to_atif(store, 7)


@pytest.mark.skipif("PRIZEFIGHT_TEST_HARBOR" not in os.environ, reason="it names a Python that has harbor")
def test_harbors_validator_accepts_it(trajectory, tmp_path):
    def accepted(content):
        (file := tmp_path / "trajectory.json").write_text(json.dumps(content))
        command = [os.environ["PRIZEFIGHT_TEST_HARBOR"], "-m", "harbor.utils.trajectory_validator", file]
        return subprocess.run(command, env={"HARBOR_TELEMETRY": "0"}).returncode == 0

    assert accepted(trajectory)
    assert not accepted({**trajectory, "steps": trajectory["steps"][1:]})
