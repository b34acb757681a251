"""A command-line agent, run in the sandbox."""

import shlex
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from arena.agents.assignment import MAX_GROWTH_MB, Assignment
from arena.agents.gateway.server import Gateway
from arena.agents.interface import PROMPTS, Agent, AttemptContext, Stop
from arena.agents.program import Program
from arena.errors import InfrastructureError, UserError
from arena.files.tree import text_file
from arena.models.client import ModelClient
from arena.models.interface import ContextFull
from arena.sandbox.interface import Sandbox
from arena.sandbox.relay import Exit, RelayShell
from arena.sandbox.shell import Shell
from arena.templates import render
from arena.transcript import Output, Prompt, count_nudges

BRIEF = Path("/tmp/prizefight/brief.md")
OWN_MEMORY_MB, OWN_PROCESSES = 2048, 256  # for the agent itself, so that its commands get what a model's do
NOT_RUNNABLE = (126, 127)


@dataclass
class CommandAgent(Agent):
    program: Program
    environment: Mapping[str, str]
    client: ModelClient | None

    def open_shell(self, sandbox: Sandbox, assignment: Assignment) -> AbstractContextManager[Shell]:
        spec = replace(
            assignment.spec,
            memory_mb=assignment.spec.memory_mb + OWN_MEMORY_MB,
            processes=assignment.spec.processes + OWN_PROCESSES,
            shared={**assignment.spec.shared, **{str(path): path for path in self.program.mounts}},
        )
        return RelayShell.with_files(sandbox, spec, assignment.trees)

    def work(self, context: AttemptContext) -> Stop:
        shell, first = context.shell, not context.events
        assert isinstance(shell, RelayShell)
        brief = _brief(context)
        shell.put({f"{BRIEF.parent.name}/{BRIEF.name}": text_file(brief)}, "/tmp")
        gateway = Gateway(self.client, context, shell) if self.client else None
        variables = {
            "PRIZEFIGHT_BRIEF": str(BRIEF),
            "PRIZEFIGHT_NUDGES": str(count_nudges(context.events)),
            "PRIZEFIGHT_CONFIG_DIR": str(self.program.folder),
            **(gateway.environment if gateway else {}),
            **self.environment,
        }
        exports = " ".join(shlex.quote(f"{name}={value}") for name, value in variables.items())
        folders = shlex.quote("".join(f"{path.parent}:" for path in self.program.runtimes if path.is_file()))
        shell.launch(f"export {exports}; PATH={folders}$PATH\n{self.program.command}")
        ending = _attend(context, shell, gateway)
        code, printed = ending.code if isinstance(ending, Exit) else None, shell.finish().rstrip()
        if ending == Exit(None):
            printed += "\n[killed for using too much memory]"
        seconds, context.unrecorded_seconds = context.unrecorded_seconds, 0
        context.record(Output(None, self.program.command, printed, code, seconds))

        # An agent that was never able to work must not be scored as one that failed.
        if gateway and gateway.rejection:
            if isinstance(gateway.rejection, ContextFull) and context.steps:
                return "context"
            raise gateway.rejection
        if first and not context.steps and code in NOT_RUNNABLE:
            raise UserError(f"Its command did not start. Check `command` and `mounts`: {printed[-500:]}")
        if gateway and not (context.steps or gateway.called):
            raise InfrastructureError(
                f"It ended without calling its model. {gateway.refusal or printed[-500:]}"
            )
        return "done" if isinstance(ending, Exit) else ending


def _brief(context: AttemptContext) -> str:
    """The agent starts afresh after a nudge, so it is given everything again."""
    terms = render(PROMPTS / "command.md", limits=context.limits, max_growth_mb=MAX_GROWTH_MB)
    if not context.events:
        context.record(Prompt("system", terms))
        context.record(Prompt("user", context.assignment.brief))
    nudge = [event.text for event in context.events[-1:] if isinstance(event, Prompt) and event.nudge]
    return "\n".join([terms, context.assignment.brief, *nudge])


def _attend(context: AttemptContext, shell: RelayShell, gateway: Gateway | None) -> Exit | Stop:
    """The agent's clock runs here between calls. During one, only the model's successful try is timed."""
    while context.seconds_left > 0:
        context.cancel.check()
        started = time.monotonic()
        news = shell.news(min(context.seconds_left, 1))
        context.unrecorded_seconds += time.monotonic() - started
        if isinstance(news, Exit):
            return news
        if news and not gateway:
            shell.answer(404, "text/plain", b"This entrant has no model.")
        elif news and gateway and (stop := gateway.serve(news)):
            return stop
    return "minutes"
