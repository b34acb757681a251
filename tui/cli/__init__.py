"""The `prizefight` command. Each command imports what it needs when it runs, so that all start quickly."""

import sys

import typer

from arena.errors import InfrastructureError, UserError
from tui.cli import doctor, play, run, standings
from tui.text import plain

app = typer.Typer(
    help="Compare coding agents: head-to-head tournaments and priced freelance tasks.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (run.demo, run.init, doctor.doctor, run.run, standings.standings, play.play, standings.rate):
    app.command()(command)


def main() -> None:
    try:
        app()
    except (UserError, InfrastructureError) as error:
        print(plain(str(error)), file=sys.stderr)
        sys.exit(2 if isinstance(error, UserError) else 1)
