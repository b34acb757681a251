"""How smoothly an attempt went, counted from its transcript."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from arena.transcript import Event, Output, Reply, count_nudges

# What differs between two runs with the same result: our note of the limits left, Codex's heading, and
# Claude Code's reminders.
INCIDENTAL = re.compile(
    r"; left: [^\n]*\]\Z|^(?:Chunk ID|Wall time):[^\n]*|<system-reminder>.*", re.MULTILINE | re.DOTALL
)


@dataclass(frozen=True)
class Stumbles:
    nudges: int
    commands: int
    failed_commands: int  # those that ended with an error, or were too malformed to run
    loops: int  # commands that had been run before, with the same result
    cut_replies: int


def count_stumbles(events: Sequence[Event]) -> Stumbles:
    outputs = [event for event in events if isinstance(event, Output)]
    replies = [event for event in events if isinstance(event, Reply)]
    malformed = sum(call.problem is not None for reply in replies for call in reply.calls)
    distinct = {(output.command, output.exit_code, INCIDENTAL.sub("", output.text)) for output in outputs}
    return Stumbles(
        nudges=count_nudges(events),
        commands=len(outputs),
        failed_commands=sum(bool(output.exit_code) for output in outputs) + malformed,
        loops=len(outputs) - len(distinct),
        cut_replies=sum(reply.cut is not None for reply in replies),
    )
