"""Results go to standard output, and everything else to standard error."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tui.cli.options import FormatName
from tui.text import markdown_cell, plain, to_csv
from tui.views.view import Columns, Row, is_text

if TYPE_CHECKING:
    import polars as pl


def say(message: str) -> None:
    print(plain(message), file=sys.stderr)


def emit(
    frame: "pl.DataFrame", format: FormatName, columns: Columns, title: str = "", notes: Iterable[str] = ()
) -> None:
    match format:
        case "json":
            print(json.dumps(frame.to_dicts(), indent=2))
        case "csv":
            print(to_csv(frame), end="")
        case "markdown":
            _print_markdown(frame.to_dicts(), columns, title, notes)
            return
        case "table":
            _print_table(frame.to_dicts(), columns, title)
    sys.stdout.flush()
    for note in notes:
        say(note)


def _print_markdown(rows: Sequence[Row], columns: Columns, title: str, notes: Iterable[str]) -> None:
    """The notes go along, since this is the form that gets published."""
    if title:
        print(f"**{markdown_cell(title)}**\n")
    rules = ("---" if is_text(heading, columns) else "---:" for heading in columns)
    print(f"| {' | '.join(columns)} |\n| {' | '.join(rules)} |")
    for row in rows:
        print(f"| {' | '.join(markdown_cell(cell(row)) for cell in columns.values())} |")
    print(*(f"\n{markdown_cell(note)}" for note in notes), sep="\n")


def _print_table(rows: Sequence[Row], columns: Columns, title: str) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in columns:
        table.add_column(heading, justify="left" if is_text(heading, columns) else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(cell(row))) for cell in columns.values()))
    console = Console(width=None if sys.stdout.isatty() else 1000)
    if title:
        console.print(Text(f"\n{plain(title)}", style="bold"))
    console.print(table)
