"""The commands that show or export results of both kinds."""

import gc
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option, Typer

from arena.errors import UserError, counted
from tui.cli.options import Earlier, Force, Format, Method, OnlyEntrant, Run, stored
from tui.text import markdown_cell, plain, say
from tui.views.printing import RAW_FORMATS, FormatName, emit, print_view

if TYPE_CHECKING:
    from tui.results import Results

NewFolder = Annotated[Path, Argument(help="A new folder.")]
export = Typer(name="export", help="Write results as files for other programs.", no_args_is_help=True)


def browse(
    method: Method = "trueskill",
    earlier: Earlier = False,
    screenshot: Annotated[
        Path | None, Option(metavar="FILE.svg", help="Save the opening screen as a picture, and exit.")
    ] = None,
    force: Force = False,
    run: Run = None,
) -> None:
    """Browse the results, or watch a run, in the terminal."""
    # Imports make many objects and no garbage. Collecting them would slow the start and later delay a key.
    gc.disable()
    from tui.browser.app import Browser, picture
    from tui.export.files import check_file, write_file

    gc.freeze()
    gc.enable()
    results = stored(method, earlier, run)
    if screenshot:
        check_file(screenshot, ".svg", force)
        write_file(screenshot, picture(results))
        return
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError("`browse` needs a terminal. For a pipe or a file, use `standings` or `export`.")
    browser = Browser(results)
    browser.run()
    sys.stdout.flush()
    os._exit(browser.return_code or 0)  # a thread may be in a long query, and it has nothing to save


def compare(
    first: Annotated[str, Argument(metavar="A", help="An entrant's name.")],
    second: Annotated[str, Argument(metavar="B", help="Another entrant's name.")],
    method: Method = "trueskill",
    format: Format = "table",
    run: Run = None,
    against: Annotated[str | None, Option(metavar="RUN", help="Take B from this run.")] = None,
    fail_if_worse: Annotated[
        bool, Option("--fail-if-worse", help="Exit with 1 if A is behind by more than noise.")
    ] = False,
) -> None:
    """Say whether A and B differ by more than noise."""
    from tui.views.comparison import comparison_view

    view = comparison_view(first, second, None if against is None else stored(method, run=against))
    frame, notes = view.read(stored(method, run=run))
    notes = [*frame["verdict"], *notes] if format == "markdown" else notes
    emit(frame, format, view.columns, view.title, notes)
    if format == "table":
        print("", *map(plain, frame["verdict"]), sep="\n")
    if fail_if_worse and (frame["significant"] & (frame["difference"] < 0)).any():
        raise Exit(1)


def summary(method: Method = "trueskill", format: Format = "table", run: Run = None) -> None:
    """Say who leads, how sure that is, and who is the best value."""
    from tui.views.conclusion import CONCLUSIONS, VALUE

    results = stored(method, run=run)
    if format in RAW_FORMATS:
        return print_view(CONCLUSIONS, results, format)
    print_conclusions(results, format)
    if results.has_payouts:
        print_view(VALUE, results, format)


def print_conclusions(results: "Results", format: FormatName) -> None:
    """Programs read standard output in the raw formats, so the sentences then go to standard error."""
    from tui.views.conclusion import CONCLUSIONS

    for text in CONCLUSIONS.read(results)[0]["conclusion"]:
        if format in RAW_FORMATS:
            say(text)
        else:
            print(f"\n{markdown_cell(text) if format == 'markdown' else plain(text)}", flush=True)


def losses(
    by: Annotated[Literal["task", "round"] | None, Option(help="List each failure, or each round.")] = None,
    format: Format = "table",
    run: Run = None,
) -> None:
    """Print why tasks failed, and how each entrant's rounds went."""
    from tui.views.losses import BY_ROUND, FAILURES, LOSSES, trends_view

    results = stored(run=run)
    views = [{"task": FAILURES, "round": BY_ROUND}[by]] if by else [LOSSES] * results.has_payouts
    if not by and (not views or (results.stored_matches.height and format not in RAW_FORMATS)):
        views.append(trends_view())
    for view in views:
        print_view(view, results, format)


def scorecard(format: Format = "table", run: Run = None) -> None:
    """Print how smoothly each entrant worked."""
    from tui.views.attempts import SCORECARD

    print_view(SCORECARD, stored(run=run), format)


def report(
    file: Annotated[Path, Argument(metavar="FILE.html", help="Where to write the page.")],
    title: Annotated[str, Option(help="The page's heading.")] = "Coding agents compared",
    method: Method = "trueskill",
    earlier: Earlier = False,
    force: Force = False,
    run: Run = None,
) -> None:
    """Write one self-contained page to share."""
    from tui.export.files import check_file, write_file
    from tui.report.page import report_page

    check_file(file, ".html", force)
    write_file(file, report_page(stored(method, earlier, run), title))
    say(f"Wrote {file}.")


@export.command()
def tables(
    folder: NewFolder,
    format: Annotated[Literal["parquet", "csv"], Option(help="The files' format.")] = "parquet",
    method: Method = "trueskill",
    earlier: Earlier = False,
    run: Run = None,
) -> None:
    """Write every table to a file of its own."""
    from tui.export.files import export_tables

    names, notes = export_tables(stored(method, earlier, run), folder, format)
    say(f"Wrote to {folder}: {', '.join([*names, 'notes'])}.", *notes)


@export.command()
def charts(
    folder: NewFolder, method: Method = "trueskill", earlier: Earlier = False, run: Run = None
) -> None:
    """Write each chart of the report as an SVG file."""
    from tui.export.files import export_charts

    say(f"Wrote to {folder}: {', '.join(export_charts(stored(method, earlier, run), folder))}.")


@export.command()
def match(
    id: Annotated[str | None, Argument(metavar="[MATCH]", help="The start of the match's id.")] = None,
    folder: Annotated[Path | None, Argument(metavar="[FOLDER]", help="A new folder.")] = None,
    format: Format = "table",
    run: Run = None,
) -> None:
    """Write a match as a git repository. With no arguments, list the matches."""
    from tui.export.repository import export_match, find_match
    from tui.views.tournament import MATCH_LIST

    results = stored(run=run)
    if id is None:
        return print_view(MATCH_LIST, results, format)
    if folder is None:
        raise UserError("Name a new folder for the repository: `prizefight export match MATCH FOLDER`.")
    branches, left_out = export_match(results, find_match(results, id), folder)
    say(f"Wrote a bare repository with the branches {', '.join(branches)}.")
    say(f"Read it with `{shlex.join(['git', '-C', str(folder), 'log', '-p', branches[0]])}`, or clone it.")
    if left_out:
        say(f"Paths that git would act on are left out: {len(left_out)}. The commits name them.")


@export.command()
def transcript(
    attempt: Annotated[int | None, Argument(metavar="[ATTEMPT]", help="The attempt's number.")] = None,
    file: Annotated[Path | None, Argument(metavar="[FILE.json]", help="Where to write it.")] = None,
    entrant: OnlyEntrant = None,
    format: Format = "table",
    force: Force = False,
    run: Run = None,
) -> None:
    """Write a transcript as ATIF. With no arguments, list the attempts."""
    from tui.export.files import check_file, export_transcript
    from tui.views.attempts import attempt_list_view

    if attempt is None:
        return print_view(attempt_list_view(entrant), stored(run=run), format)
    if file is None:
        raise UserError(f"Name a file for it: `prizefight export transcript {attempt} FILE.json`.")
    if entrant is not None:
        raise UserError("--entrant filters the list of attempts. Leave it out when you name an attempt.")
    check_file(file, ".json", force)
    export_transcript(stored(run=run), attempt, file)
    say(f"Wrote {file}.")


@export.command()
def transcripts(folder: NewFolder, entrant: OnlyEntrant = None, run: Run = None) -> None:
    """Write every transcript as ATIF, with an index."""
    from tui.export.files import export_transcripts

    count = export_transcripts(stored(run=run), folder, entrant)
    say(f"Wrote {counted(count, 'transcript')} to {folder}. index.csv says what each one is.")


@export.command()
def patches(
    file: Annotated[Path, Argument(metavar="FILE.jsonl", help="Where to write the lines.")],
    entrant: Annotated[str, Option(metavar="NAME", help="Whose work to write.")],
    suite: Annotated[str | None, Option(metavar="NAME", help="The suite, if it worked on several.")] = None,
    attempt: Annotated[int | None, Option(min=1, help="Write only this attempt at each task.")] = None,
    force: Force = False,
    run: Run = None,
) -> None:
    """Write an entrant's patches for `grade` or for SWE-bench's harness."""
    from tui.export.files import check_file
    from tui.export.patches import export_patches

    check_file(file, ".jsonl", force)
    say(f"Wrote {counted(export_patches(stored(run=run), file, entrant, suite, attempt), 'line')} to {file}.")


COMMANDS = browse, summary, compare, losses, scorecard, report
