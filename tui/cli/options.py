"""Options that several commands take."""

from typing import Annotated, Literal

import typer

FormatName = Literal["table", "json", "csv", "markdown"]
Format = Annotated[FormatName, typer.Option("--format", help="How to print the results.")]
Workers = Annotated[
    int | None,
    typer.Option(min=1, max=1024, help="Attempts at once.  [default: twice the cores, at most 32]"),
]
SuiteName = Annotated[
    str, typer.Argument(metavar="SUITE", help="A folder of tasks, `starter` or `checkpoints`.")
]
