"""The manual's recipes, run with the real programs against a scripted model on loopback."""

import os
import re
import shutil
from pathlib import Path

import pytest

from tests.support.apis import Turn
from tests.support.provider_server import KEY, ProviderServer
from tests.support.tasks import FIXED, freelance

FOLDERS = os.environ.get("PRIZEFIGHT_TEST_AGENTS", "")
MANUAL = (Path(__file__).parents[3] / "docs/reference/agents.md").read_text()
COMMANDS = ("exit 3", "exit 3", "sed -i s/abs// calc.py")
TURNS = {
    "claude": [Turn(calls=[("Bash", {"command": command})]) for command in COMMANDS],
    "codex": [Turn(calls=[("exec_command", {"cmd": command})]) for command in COMMANDS],
    "mini": [Turn(calls=[command]) for command in (*COMMANDS, "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")],
    "aider": [Turn(f"calc.py\n```\n{FIXED}```\n")],
}


@pytest.mark.parametrize("name", TURNS)
def test_a_real_agent_earns_a_tasks_price(prizefight, name):
    if not shutil.which(name, path=FOLDERS):
        pytest.skip(f"{name} is not in PRIZEFIGHT_TEST_AGENTS")
    recipe = re.search(rf'\[\[entrants]]\nname = "{name}"\nmodel = "(\w+)/[^`]*', MANUAL)
    (prizefight.folder / "aider-models.json").write_text(re.search("```json\n(.*)", MANUAL)[1])
    freelance(prizefight.folder / "suite/sums")
    prizefight.environment = {"PATH": f"{FOLDERS}:{os.environ['PATH']}", "PLANTED_KEY": KEY}
    with ProviderServer(recipe[1], strict=False) as server:
        server.queue(*TURNS[name])
        entrant = f'{recipe[0]}base_url = "{server.url}"\napi_key_env = "PLANTED_KEY"\n'
        prizefight.configure(f'budget_usd = 5\n{entrant}[payouts]\nsuites = ["suite"]\n')
        printed = prizefight("run")

    (earned,), (card,) = prizefight.json("earnings"), prizefight.json("scorecard")
    assert (earned["earned_usd"], card["passed_without_nudge"]) == (250, 1)
    assert (card["steps"], card["output_tokens"]) == (len(server.requests), 100 * len(server.requests))
    assert (card["failed_commands"], card["loops"]) == ((0, 0) if name == "aider" else (2, 1))
    assert earned["cost_usd"] > 0
    stored = b"".join(path.read_bytes() for path in (prizefight.folder / ".prizefight").glob("*.*"))
    assert KEY not in f"{printed}{stored}"
