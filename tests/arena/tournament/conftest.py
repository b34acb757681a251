from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from arena.agents.interface import Agent
from arena.cancel import CancelToken
from arena.entrant import Limits
from arena.models.budget import Budget
from arena.results.matches import matches_with_costs
from arena.run.attempt import AttemptRunner
from arena.run.engine import Engine


@dataclass(frozen=True)
class Scripted(Agent):
    command: str

    def work(self, attempt_context):
        attempt_context.run(self.command)
        return "done"


@pytest.fixture
def run(store, sandbox):
    """Plays a schedule, in which each entrant runs its command in every round."""

    def run(schedule, **commands):
        agents = {name: Scripted(command) for name, command in commands.items()}
        attempt_runner = AttemptRunner(store, sandbox, Limits(), Budget(store, None), CancelToken())
        with (
            ThreadPoolExecutor(2) as games,
            ThreadPoolExecutor(2) as attempts,
            ThreadPoolExecutor(2) as units,
        ):
            engine = Engine(attempt_runner, agents, attempts, units, games, 2)
            for wave in schedule.waves(store):
                engine.run(wave)
        return matches_with_costs(store)

    return run
