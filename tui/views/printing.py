"""Prints tables. Results go to standard output, and everything else goes to standard error."""

import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from tui.text import markdown_cell, plain, say, to_csv
from tui.views.view import Columns, View, shown_columns

if TYPE_CHECKING:
    from polars import DataFrame

    from tui.results import Results

FormatName = Literal["table", "json", "csv", "markdown"]
RAW_FORMATS = ("json", "csv")  # programs read these, so they hold one table with all its fields


def print_view(view: View, results: "Results", format: FormatName) -> None:
    frame, notes = view.read(results, raw=format in RAW_FORMATS)
    if view.empty and frame.is_empty():
        notes = [*notes, view.empty]
    if view.extra and format not in RAW_FORMATS and (more := view.extra.read(results)[0]).height:
        emit(frame, format, view.columns, view.title)
        frame, view = more, view.extra
    emit(frame, format, view.columns, view.title, notes)


def emit(
    frame: "DataFrame", format: FormatName, columns: Columns, title: str = "", notes: Iterable[str] = ()
) -> None:
    if format == "json":
        print(json.dumps(frame.to_dicts(), indent=2))
    elif format == "csv":
        print(to_csv(frame), end="")
    else:
        columns = shown_columns(columns, frame)
        rows = [[str(column.cell(row)) for column in columns] for row in frame.to_dicts()]
        (_print_markdown if format == "markdown" else _print_table)(rows, columns, title)
    if format == "markdown":  # this is the form that gets published, so the notes go with it
        print(*(f"\n{markdown_cell(note)}" for note in notes), sep="\n")
    else:
        sys.stdout.flush()
        say(*notes)


def _print_markdown(rows: list[list[str]], columns: Columns, title: str) -> None:
    if title:
        print(f"**{markdown_cell(title)}**\n")
    rules = ["---" if column.align == "left" else "---:" for column in columns]
    for cells in ([column.heading for column in columns], rules, *(map(markdown_cell, row) for row in rows)):
        print(f"| {' | '.join(cells)} |")


def _print_table(rows: list[list[str]], columns: Columns, title: str) -> None:
    from rich import box, console, table, text

    drawn = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        drawn.add_column(column.heading, justify=column.align, overflow="fold")
    for row in rows:
        drawn.add_row(*(text.Text(plain(cell)) for cell in row))
    terminal = console.Console(width=None if sys.stdout.isatty() else 1000)
    if title:
        terminal.print(text.Text(f"\n{plain(title)}", style="bold"))
    terminal.print(drawn)
