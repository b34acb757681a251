"""A model with one tool, bash."""

import re
from dataclasses import dataclass, replace

from arena.agents.assignment import MAX_GROWTH_MB
from arena.agents.interface import PROMPTS, Agent, AttemptContext, Stop
from arena.errors import UserError
from arena.models.client import ModelClient
from arena.models.interface import ContextFull, Rejected, TimeUp
from arena.money import NANOS, dollars
from arena.templates import render
from arena.transcript import Call, Event, Output, Prompt, Reply

HEREDOC = re.compile(r"(?<!<)<<-?\s*\\?['\"]?([A-Za-z_]\w*)")
MISUSE = 'The only tool is bash, and it takes {"command": "..."}.'
MESSAGE_TOKENS = 50  # around each message


@dataclass
class ShellLoop(Agent):
    client: ModelClient
    tools: bool

    def work(self, context: AttemptContext) -> Stop:
        if not context.events:
            system = render(PROMPTS / "system.md", limits=context.limits, max_growth_mb=MAX_GROWTH_MB)
            context.record(Prompt("system", system))
            context.record(Prompt("user", context.assignment.brief))
        while not (stop := context.spent_limit()):
            try:
                reply = self._ask(context)
            except TimeUp:
                return context.run_out_of_time()
            except ContextFull as error:
                if context.steps == 0:
                    raise UserError(
                        "The brief and the longest reply do not fit the model's context. "
                        f"Give it a larger one, or lower `params.max_tokens`. {error}"
                    ) from None
                return "context"
            for call in reply.calls:
                if context.seconds_left <= 0:
                    return "minutes"
                if call.problem:
                    context.record(Output(call.id, call.command, call.problem, exit_code=None))
                else:
                    context.run(call.command, call.id, note=_what_is_left(context))
            if reply.cut == "context":
                return "context"
            if reply.cut:
                context.record(Prompt("user", render(PROMPTS / "cut.md")))
            elif not reply.calls:
                return "done" if context.seconds_left > 0 else "minutes"
        return stop

    def _ask(self, context: AttemptContext) -> Reply:
        api, request = self.client.request(context.events, self.tools)
        try:
            reply = self.client.ask(context, api, request, input_tokens=_most_tokens(context.events)).reply
        except Rejected as error:
            if self.client.stream and not context.steps and re.search(r"\bstream", error.body, re.IGNORECASE):
                error.args = (f"{error} Try `stream = false`.",)
            raise
        calls = tuple(
            call
            if call.tool == "bash" and call.command == call.arguments.get("command")
            else replace(call, problem=MISUSE)
            for call in reply.calls
        )
        # A model that uses the tool may show a command in its closing words without meaning to run it.
        if not calls and not any(isinstance(event, Output) and event.call_id for event in context.events):
            calls = fenced_call(reply.text)
        context.record(reply := replace(reply, calls=calls))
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


def _what_is_left(context: AttemptContext) -> str:
    money = f", {dollars(max(context.limits.usd - context.nanos / NANOS, 0))}" if context.limits.usd else ""
    return f"{context.limits.steps - context.steps} replies{money}, "
