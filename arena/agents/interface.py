"""What an agent is given, and what it gives back."""

import math
from dataclasses import dataclass, field
from typing import Literal, Protocol

from arena.assignment import Assignment
from arena.entrant import Limits
from arena.halt import Halt
from arena.ledger import Ledger
from arena.sandbox.shell import Result, Shell
from arena.store.database import Store
from arena.store.tables import EventRow
from arena.transcript import Event, Output, Prompt, Reply, event_to_json

Stop = Literal["done", "steps", "usd", "minutes", "context", "unsaveable"]


@dataclass
class Desk:
    """An attempt in progress. Each event is stored as it happens."""

    attempt_id: int
    assignment: Assignment
    limits: Limits
    shell: Shell
    store: Store
    ledger: Ledger
    halt: Halt
    events: list[Event] = field(default_factory=list)

    def record(self, event: Event) -> None:
        with self.store.session() as session:
            session.add(
                EventRow(attempt_id=self.attempt_id, number=len(self.events), data=event_to_json(event))
            )
        self.events.append(event)

    @property
    def steps(self) -> int:
        return sum(isinstance(event, Reply) for event in self.events)

    @property
    def seconds(self) -> float:
        """The entrant's own time. Failed calls, and the waits between them, are not in it."""
        return sum(event.seconds for event in self.events if not isinstance(event, Prompt))

    @property
    def seconds_left(self) -> float:
        return self.limits.minutes * 60 - self.seconds

    def run(self, command: str, call_id: str | None = None, stdin: bytes = b"", note: str = "") -> None:
        """Runs a command within the limits, and records what the entrant sees of it."""
        self.halt.check()
        result = self.shell.run(command, min(self.seconds_left, self.limits.command_minutes * 60), stdin)
        minutes = math.ceil(max(self.seconds_left - result.seconds, 0) / 60)
        text = f"{result.output.rstrip()}\n[{_ending(result)}; left: {note}{minutes} min]".lstrip("\n")
        self.record(Output(call_id, command, text, result.exit_code, result.seconds))


def _ending(result: Result) -> str:
    match result.killed_for:
        case "time":
            return f"killed, with all background jobs, after {result.seconds:.0f} s"
        case "memory":
            return "killed, with all background jobs, for using too much memory"
    return f"exit code {result.exit_code}"


class Agent(Protocol):
    def work(self, desk: Desk) -> Stop:
        """Changes the files in the desk's shell, and says why it stopped. Threads share one agent."""
