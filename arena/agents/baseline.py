"""Entrants with no model: they run the script that the assignment has for them."""

from dataclasses import dataclass

from arena.agents.interface import Agent, AttemptContext, Stop
from arena.transcript import Prompt


@dataclass
class Baseline(Agent):
    name: str
    client: None = None

    def work(self, context: AttemptContext) -> Stop:
        context.record(Prompt("user", context.assignment.brief))
        if script := context.assignment.scripts.get(self.name):
            context.run(script.command, stdin=script.stdin)
        return "done" if context.seconds_left > 0 else "minutes"
