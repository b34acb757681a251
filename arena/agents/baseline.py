"""Entrants with no model: they run the script that the assignment has for them."""

from dataclasses import dataclass

from arena.agents.interface import Agent, Desk, Stop
from arena.transcript import Prompt


@dataclass(frozen=True)
class Baseline(Agent):
    name: str

    def work(self, desk: Desk) -> Stop:
        desk.record(Prompt("user", desk.assignment.brief))
        if script := desk.assignment.scripts.get(self.name):
            desk.run(script.command, stdin=script.stdin)
        return "done" if desk.seconds_left > 0 else "minutes"
