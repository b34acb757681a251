"""`export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from arena.errors import UserError
from arena.words import counted
from tui.cli.options import Earlier, Force, Format, Method, OnlyEntrant
from tui.views.view import SHORT_ID, Columns, stop_words

export = typer.Typer(help="Write results as files for other programs.", no_args_is_help=True)

MATCHES: Columns = {
    "Match": lambda row: row["match_id"][:SHORT_ID],
    "Objective": lambda row: row["title"],
    "Entrants": lambda row: row["entrants"],
    "Rounds": lambda row: f"{row['rounds_played']}/{row['rounds']}",
}
ATTEMPTS: Columns = {
    "Attempt": lambda row: str(row["attempt_id"]),
    "Entrant": lambda row: row["entrant"],
    "Work": lambda row: row["work"] or "",
    "Result": lambda row: stop_words(row["stop"]),
}


@export.command()
def tables(
    folder: Annotated[Path, typer.Argument(help="A new folder.")],
    format: Annotated[Literal["parquet", "csv"], typer.Option(help="The files' format.")] = "parquet",
    method: Method = "trueskill",
    earlier: Earlier = False,
) -> None:
    """Write every table, a file for each."""
    from tui.cli.output import say
    from tui.export.tables import export_tables
    from tui.results import open_results

    names, notes = export_tables(open_results(None, method, earlier), folder, format)
    say("\n".join([f"Wrote to {folder}: {', '.join([*names, 'notes'])}.", *notes]))


@export.command()
def match(
    id: Annotated[str | None, typer.Argument(metavar="[MATCH]", help="The start of its id.")] = None,
    folder: Annotated[Path | None, typer.Argument(metavar="[FOLDER]", help="A new folder.")] = None,
    format: Format = "table",
) -> None:
    """Write a match as a git repository. With no arguments, list the matches."""
    import shlex

    import polars as pl

    from arena.results.rounds import TITLE
    from tui.cli.output import emit, say
    from tui.export.repository import export_match, find_match
    from tui.results import open_results

    results = open_results()
    if id is None:
        matches = results.matches().group_by("match_id", maintain_order=True)
        facts = TITLE.first().alias("title"), pl.first("rounds_played", "rounds")
        emit(matches.agg(*facts, entrants=pl.col("entrant").str.join(" v ")), format, MATCHES)
        return
    if folder is None:
        raise UserError("Name a new folder for the repository: `prizefight export match MATCH FOLDER`.")
    branches, left_out = export_match(results, find_match(results, id), folder)
    say(f"Wrote a bare repository with the branches {', '.join(branches)}.")
    say(f"Read it with `{shlex.join(['git', '-C', str(folder), 'log', '-p', branches[0]])}`, or clone it.")
    if left_out:
        say(f"Paths that git would act on are left out: {len(left_out)}. The commits name them.")


@export.command()
def transcript(
    attempt: Annotated[int | None, typer.Argument(metavar="[ATTEMPT]", help="Its number.")] = None,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE.json]", help="Where to write it.")] = None,
    entrant: OnlyEntrant = None,
    format: Format = "table",
    force: Force = False,
) -> None:
    """Write a transcript as ATIF. With no arguments, list the attempts."""
    from tui.cli.output import emit, say
    from tui.export.destination import check_file
    from tui.export.transcripts import export_transcript, list_attempts
    from tui.results import open_results

    if attempt is None:
        emit(list_attempts(open_results(), entrant), format, ATTEMPTS)
        return
    if file is None:
        raise UserError(f"Name a file for it: `prizefight export transcript {attempt} FILE.json`.")
    if entrant is not None:
        raise UserError("--entrant narrows the list of attempts. Leave it out when you name one.")
    check_file(file, ".json", force)
    export_transcript(open_results(), attempt, file)
    say(f"Wrote {file}.")


@export.command()
def transcripts(
    folder: Annotated[Path, typer.Argument(help="A new folder.")], entrant: OnlyEntrant = None
) -> None:
    """Write every transcript as ATIF, with an index."""
    from tui.cli.output import say
    from tui.export.transcripts import export_transcripts
    from tui.results import open_results

    count = export_transcripts(open_results(), folder, entrant)
    say(f"Wrote {counted(count, 'transcript')} to {folder}. index.csv says what each is.")
