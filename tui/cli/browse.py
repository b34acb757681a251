"""`browse`."""

import gc
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from arena.errors import UserError
from tui.cli.options import Earlier, Force, Method


def browse(
    method: Method = "trueskill",
    earlier: Earlier = False,
    screenshot: Annotated[
        Path | None, typer.Option(metavar="FILE.svg", help="Save the opening screen as a picture, and exit.")
    ] = None,
    force: Force = False,
) -> None:
    """Browse the results, or watch a run, in the terminal."""
    # Imports make many objects and no garbage. Collecting among them would slow the start, and stall a key.
    gc.disable()
    from tui.browser.app import Browser
    from tui.results import open_results

    gc.freeze()
    gc.enable()
    results = open_results(None, method, earlier)
    if screenshot:
        from tui.export.destination import check_file, write_file
        from tui.export.picture import picture

        check_file(screenshot, ".svg", force)
        write_file(screenshot, picture(results))
        return
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError("`browse` needs a terminal. For a pipe or a file, use `standings` or `export`.")

    browser = Browser(results)
    browser.run()
    sys.stdout.flush()
    os._exit(browser.return_code or 0)  # a thread may be deep in a long query, and has nothing to save
