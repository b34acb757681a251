"""A model with one tool, bash."""

import re
from dataclasses import dataclass, replace

from arena.agents.interface import PROMPTS, Agent, Desk, Stop
from arena.agents.line import Line
from arena.assignment import MAX_GROWTH_MB
from arena.errors import UserError
from arena.models.interface import ContextFull, Rejected, TimeUp
from arena.money import NANOS, dollars
from arena.templates import render
from arena.transcript import Call, Event, Output, Prompt, Reply

HEREDOC = re.compile(r"(?<!<)<<-?\s*\\?['\"]?([A-Za-z_]\w*)")
MISUSE = 'The only tool is bash, and it takes {"command": "..."}.'
MESSAGE_TOKENS = 50  # around each message


@dataclass(frozen=True)
class ShellLoop(Agent):
    line: Line
    tools: bool
    stream: bool

    def work(self, desk: Desk) -> Stop:
        if not desk.events:
            system = render(PROMPTS / "system.md", limits=desk.limits, max_growth_mb=MAX_GROWTH_MB)
            desk.record(Prompt("system", system))
            desk.record(Prompt("user", desk.assignment.brief))
        while not (stop := desk.spent_limit()):
            try:
                reply = self._ask(desk)
            except TimeUp:
                return desk.run_out_of_time()
            except ContextFull as error:
                if desk.steps == 0:
                    raise UserError(
                        "The brief and the longest reply do not fit the model's context. "
                        f"Give it a larger one, or lower `params.max_tokens`. {error}"
                    ) from None
                return "context"
            for call in reply.calls:
                if desk.seconds_left <= 0:
                    return "minutes"
                if call.problem:
                    desk.record(Output(call.id, call.command, call.problem, exit_code=None))
                else:
                    desk.run(call.command, call.id, note=_what_is_left(desk))
            if reply.cut == "context":
                return "context"
            if reply.cut:
                desk.record(Prompt("user", render(PROMPTS / "cut.md")))
            elif not reply.calls:
                return "done" if desk.seconds_left > 0 else "minutes"
        return stop

    def _ask(self, desk: Desk) -> Reply:
        wire = self.line.model.provider.wires[0]
        request = wire.request(desk.events, self.tools) | ({"stream": True} if self.stream else {})
        try:
            reply = self.line.ask(desk, wire, request, input_tokens=_most_tokens(desk.events)).reply
        except Rejected as error:
            if self.stream and not desk.steps and re.search(r"\bstream", error.body, re.IGNORECASE):
                error.args = (f"{error} Try `stream = false`.",)
            raise
        calls = tuple(
            call
            if call.tool == "bash" and call.command == call.arguments.get("command")
            else replace(call, problem=MISUSE)
            for call in reply.calls
        )
        # A model that uses the tool may show a command in its closing words without meaning to run it.
        if not calls and not any(isinstance(event, Output) and event.call_id for event in desk.events):
            calls = fenced_call(reply.text)
        desk.record(reply := replace(reply, calls=calls))
        return reply


def _most_tokens(events: list[Event]) -> int | None:
    """The tokens up to the last reply were counted by the provider. A later one has at least a byte."""
    later = 0
    for event in reversed(events):
        if isinstance(event, Reply):
            return event.usage.input_tokens + event.usage.output_tokens + later if event.usage else None
        later += len(event.text.encode(errors="replace")) + MESSAGE_TOKENS
    return None


def fenced_call(text: str) -> tuple[Call, ...]:
    """A reply's bash blocks, as one command. A fence inside a here-document is part of the document."""
    lines: list[str] = []
    fence, document_end = None, None
    for line in text.replace("\r\n", "\n").split("\n"):
        if fence is None:
            fence = re.fullmatch(r"( *)(`{3,})(?:bash|sh|shell)\s*", line)
            block: list[str] = []
        elif document_end is None and line.strip() == fence[2]:
            lines, fence = lines + block, None
        else:
            block.append(line.removeprefix(fence[1]))
            if document_end is not None:
                document_end = None if line.strip() == document_end else document_end
            elif (opening := HEREDOC.search(line)) and re.search(
                rf"^\s*{opening[1]}\s*$", text, re.MULTILINE
            ):
                document_end = opening[1]
    return (Call(None, "\n".join(lines)),) if lines else ()


def _what_is_left(desk: Desk) -> str:
    money = f", {dollars(max(desk.limits.usd - desk.nanos / NANOS, 0))}" if desk.limits.usd else ""
    return f"{desk.limits.steps - desk.steps} replies{money}, "
