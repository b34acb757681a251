"""Runs tasks one after another with mini-swe-agent's own prompts and no sandbox: URL TASKS"""

import sys
from pathlib import Path

import litellm.cost_calculator  # noqa: F401 - mini-swe-agent expects it, and litellm loads it lazily
import yaml
from minisweagent import package_dir
from minisweagent.agents.default import DefaultAgent
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models.litellm_model import LitellmModel

config = yaml.safe_load((package_dir / "config/mini.yaml").read_text())
config["model"]["model_kwargs"]["api_base"] = sys.argv[1]
for number in range(int(sys.argv[2])):
    model = LitellmModel(model_name="deepseek/deepseek-chat", **config["model"])
    agent = DefaultAgent(model, LocalEnvironment(**config["environment"]), **config["agent"])
    assert agent.run("Count to ten.")["exit_status"] == "Submitted"
    agent.save(Path(f"{number}.json"))  # once, as its batch runner does
