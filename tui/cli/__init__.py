"""The `prizefight` command. Each command imports what it needs when it runs, so that all start quickly."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from arena.errors import InfrastructureError, UserError
from arena.log import open_log
from tui.cli import judging, payouts, results, running, studies, tasks, tournaments
from tui.text import say

GROUPS: dict[str, tuple[Callable[..., None], ...]] = {
    "Running": running.COMMANDS,
    "Results of both kinds": (*results.COMMANDS, results.export),
    "Studies": studies.COMMANDS,
    "Tournaments": tournaments.COMMANDS,
    "Payouts": payouts.COMMANDS,
    "Questions to models": judging.COMMANDS,
    "Making suites": (tasks.tasks,),
}


def _name(command: Callable[..., None]) -> str:
    return str(command.info.name) if isinstance(command, typer.Typer) else command.__name__


class GroupedHelp(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, commands in GROUPS.items():
            with formatter.section(heading):
                names = map(_name, commands)
                formatter.write_dl([(name.ljust(width), self.commands[name].help) for name in names])


app = typer.Typer(
    cls=GroupedHelp,
    help="Compare coding agents: head-to-head tournaments and priced freelance tasks.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (command for commands in GROUPS.values() for command in commands):
    if isinstance(command, typer.Typer):
        app.add_typer(command)
    else:
        app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"prizefight {version('prizefight')}")
        raise typer.Exit


VERSION = typer.Option("--version", callback=_print_version, help="Print the version and exit.")


@app.callback()
def _options(version: Annotated[bool, VERSION] = False) -> None:
    pass


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # on matrices this small, more threads only spin
    gc.set_threshold(50_000)  # at the default, garbage collection adds a fifth to the time of the imports
    atexit.register(gc.freeze)  # otherwise Python would visit every object several times as it exits
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        open_log()  # a log that can't be written is refused before any work starts
        app()
    except (UserError, InfrastructureError) as error:
        say(str(error))
        sys.exit(2 if isinstance(error, UserError) else 1)
