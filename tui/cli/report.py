"""`report`."""

from pathlib import Path
from typing import Annotated

import typer

from tui.cli.options import Earlier, Force, Method


def report(
    file: Annotated[Path, typer.Argument(metavar="FILE.html", help="Where to write it.")],
    title: Annotated[str, typer.Option(help="The page's heading.")] = "Coding agents compared",
    method: Method = "trueskill",
    earlier: Earlier = False,
    force: Force = False,
) -> None:
    """Write one self-contained page to share."""
    from tui.cli.output import say
    from tui.export.destination import check_file, write_file
    from tui.report.page import report_page
    from tui.results import open_results

    check_file(file, ".html", force)
    write_file(file, report_page(open_results(None, method, earlier), title))
    say(f"Wrote {file}.")
