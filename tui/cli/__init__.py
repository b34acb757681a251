"""The `prizefight` command. Each command imports what it needs when it runs, so that all start quickly."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from arena.errors import InfrastructureError, UserError
from tui.cli import (
    browse,
    doctor,
    earnings,
    export,
    findings,
    inquiries,
    milestones,
    objectives,
    play,
    report,
    run,
    scorecard,
    standings,
    tasks,
)
from tui.text import plain

app = typer.Typer(
    help="Compare coding agents: head-to-head tournaments and priced freelance tasks.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for commands in (
    (run.demo, run.init, doctor.doctor, run.run),
    (browse.browse, earnings.compare, scorecard.scorecard, report.report),
    (standings.standings, objectives.health, objectives.hindsight),
    (objectives.objectives, play.play, standings.rate),
    (earnings.earnings, earnings.verdicts, milestones.milestones, findings.findings, findings.doubts),
    (inquiries.reviews, inquiries.probe, earnings.grade),
):
    for command in commands:
        app.command(short_help=command.__doc__)(command)  # or the list would cut a long one short
app.add_typer(tasks.app, name="tasks")
app.add_typer(export.export, name="export")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"prizefight {version('prizefight')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # on matrices this small, more threads only spin
    gc.set_threshold(50_000)  # at the default, collecting takes a fifth of the time that imports do
    atexit.register(gc.freeze)  # or leaving would go over every object several times
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app()
    except (UserError, InfrastructureError) as error:
        print(plain(str(error)), file=sys.stderr)
        sys.exit(2 if isinstance(error, UserError) else 1)
