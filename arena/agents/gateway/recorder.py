"""A command-line agent's transcript, pieced together from its calls."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from arena.agents.interface import AttemptContext
from arena.transcript import Output, Prompt, Reply

# As mini-swe-agent, Codex and Claude Code report it, before the command's own output.
EXIT_CODE = re.compile(r'(?:returncode(?:": |>)|^Process exited with code |^Exit code:? )(-?\d{1,3})\b', re.M)


class Recorder:
    """Each request repeats the conversation, so only what is new in it is recorded."""

    def __init__(self, context: AttemptContext) -> None:
        self._context = context
        self._prompts = Counter(event for event in context.events if isinstance(event, Prompt))
        self._unanswered: dict[str | None, str] = {}  # commands, by call id

    def note_request(self, request_events: Iterable[Prompt | Output]) -> None:
        prompts, events = Counter[Prompt](), list(request_events)
        latest = {event.call_id: event for event in events if isinstance(event, Output)}  # ids may repeat
        for event in events:
            if isinstance(event, Prompt):
                prompts[event] += 1
                if event.text.strip() and prompts[event] > self._prompts[event]:
                    self._context.record(event)
            elif event is latest[event.call_id] and event.call_id in self._unanswered:
                stated = EXIT_CODE.search(event.text[:200])
                code = int(stated[1]) if stated else event.exit_code
                self._context.record(
                    replace(event, command=self._unanswered.pop(event.call_id), exit_code=code)
                )
        self._prompts |= prompts

    def note_reply(self, reply: Reply) -> None:
        self._context.record(reply)
        self._unanswered |= {call.id: call.command for call in reply.calls}
