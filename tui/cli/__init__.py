"""The `prizefight` command. Each command imports what it needs when it runs, so that all start quickly."""

import io
import os
import sys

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
    (standings.standings, earnings.earnings, earnings.verdicts, earnings.compare, scorecard.scorecard),
    (inquiries.reviews, inquiries.probe),
    (play.play, standings.rate, earnings.grade),
    (findings.findings, findings.doubts),
    (browse.browse, report.report),
    (objectives.objectives, objectives.health, objectives.hindsight, milestones.milestones),
):
    for command in commands:
        app.command()(command)
app.add_typer(tasks.app, name="tasks")
app.add_typer(export.export, name="export")


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # on matrices this small, more threads only spin
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app()
    except (UserError, InfrastructureError) as error:
        print(plain(str(error)), file=sys.stderr)
        sys.exit(2 if isinstance(error, UserError) else 1)
