"""A model with one tool, bash."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from arena.agents.interface import Desk, Stop
from arena.assignment import MAX_GROWTH_MB
from arena.entrant import Price
from arena.errors import UserError
from arena.models.interface import ContextFull, Model
from arena.models.prices import cost
from arena.models.retry import Patience
from arena.money import NANOS, dollars, to_nanos
from arena.templates import render
from arena.transcript import Call, Output, Prompt, Reply

SYSTEM_PROMPT = Path(__file__).parent / "prompts" / "system.md"
HEREDOC = re.compile(r"(?<!<)<<-?\s*\\?['\"]?([A-Za-z_]\w*)")


@dataclass(frozen=True)
class ShellLoop:
    model: Model
    price: Price | None
    patience: Patience

    def work(self, desk: Desk) -> Stop:
        limits, spent = desk.limits, 0
        desk.record(Prompt("system", render(SYSTEM_PROMPT, limits=limits, max_growth_mb=MAX_GROWTH_MB)))
        desk.record(Prompt("user", desk.assignment.brief))
        while desk.steps < limits.steps:
            try:
                reply, nanos = self.patience.call(lambda: self._ask(desk), desk.halt)
            except ContextFull:
                if desk.steps == 0:
                    raise UserError(
                        "The brief does not fit the model's context. Give it a larger one."
                    ) from None
                return "context"
            spent += nanos
            if not reply.calls:
                return "done"
            for call in reply.calls:
                if desk.seconds_left <= 0:
                    return "minutes"
                if call.problem:
                    desk.record(Output(call.id, call.command, call.problem, exit_code=None))
                else:
                    desk.run(call.command, call.id, note=_what_is_left(desk, spent))
            if desk.seconds_left <= 0:
                return "minutes"
            if limits.usd and spent >= to_nanos(limits.usd):
                return "usd"
        return "steps"

    def _ask(self, desk: Desk) -> tuple[Reply, int]:
        with desk.ledger.calling():
            reply, usage = self.model.reply(desk.events)
            desk.ledger.charge(desk.attempt_id, nanos := cost(self.price, usage), usage)
        # A model that uses the tool may show a command in its closing words without meaning to run it.
        if not reply.calls and not any(isinstance(event, Output) and event.call_id for event in desk.events):
            reply = replace(reply, calls=fenced_call(reply.text))
        desk.record(reply)
        if nanos is None and (desk.limits.usd or desk.ledger.budget is not None):
            raise UserError(
                "The server reports no token usage, so dollars can't be limited. Remove the limits."
            )
        return reply, nanos or 0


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


def _what_is_left(desk: Desk, spent: int) -> str:
    money = f", {dollars(max(desk.limits.usd - spent / NANOS, 0))}" if desk.limits.usd else ""
    return f"{desk.limits.steps - desk.steps} replies{money}, "
