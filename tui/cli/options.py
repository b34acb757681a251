"""Options that several commands take."""

from typing import Annotated, Literal

import typer

FormatName = Literal["table", "json", "csv", "markdown"]
Format = Annotated[FormatName, typer.Option("--format", help="How to print the results.")]
Method = Annotated[Literal["trueskill", "elo"], typer.Option(help="TrueSkill, or Bradley–Terry Elo.")]
Earlier = Annotated[bool, typer.Option("--earlier", help="Include earlier configurations' matches.")]
OnlyObjective = Annotated[str | None, typer.Option(metavar="NAME", help="Count only this objective.")]
OnlyEntrant = Annotated[str | None, typer.Option(metavar="NAME", help="Only this entrant's.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]
Workers = Annotated[
    int | None,
    typer.Option(min=1, max=1024, help="Attempts at once.  [default: twice the cores, at most 32]"),
]
SuiteName = Annotated[
    str, typer.Argument(metavar="SUITE", help="A folder of tasks, `starter` or `checkpoints`.")
]
