"""`Column` and `View`, which define a result table. `--help` loads this module, so it imports little."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from polars import DataFrame

    from tui.results import Results

Row = Mapping[str, Any]
FrameAndNotes: TypeAlias = tuple["DataFrame", list[str]]


@dataclass(frozen=True)
class Column:
    heading: str
    value: str | Callable[[Row], Any]  # the name of a field, or a function of the row
    format: Callable[[Any], Any] = lambda value: value  # the result is shown with `str`, or as rich `Text`
    align: Literal["left", "right"] = "right"  # the browser may shorten text on the left, but never a number
    shown: Callable[["DataFrame"], Any] | None = None  # tells whether a frame needs this column
    shareable: bool = True  # false if it may quote code or a hidden test, so that the report leaves it out
    wraps: bool = False  # true for sentences, which the report wraps and the browser shows below the table
    optional: int = 0  # a narrow screen hides the columns that have a number here, the highest first

    def cell(self, row: Row) -> Any:
        return self.format(row[self.value] if isinstance(self.value, str) else self.value(row))


Columns = Sequence[Column]


@dataclass(frozen=True)
class View:
    """One result table. The commands, the browser, the report and the export all read it from here."""

    name: str  # also the name of its exported file
    load: Callable[["Results"], "FrameAndNotes | DataFrame"]  # gives what JSON, CSV and the export hold
    columns: Columns = ()
    title: str = ""
    summary: Callable[["DataFrame", list[str]], FrameAndNotes] | None = None  # gives what people see instead
    empty: str = ""  # what to say if there are no rows
    extra: "View | None" = None  # a second table for people, with figures that do not fit in the first

    def read(self, results: "Results", raw: bool = False) -> FrameAndNotes:
        """Return the rows and the notes that people see, or if `raw` is set, those that programs get."""
        loaded = self.load(results)
        frame, notes = loaded if isinstance(loaded, tuple) else (loaded, [])
        return self.summary(frame, notes) if self.summary and not raw else (frame, notes)


def shown_columns(columns: Columns, frame: "DataFrame") -> list[Column]:
    return [column for column in columns if column.shown is None or column.shown(frame)]


def edit_columns(columns: Columns, changes: Mapping[Column, Column | None]) -> list[Column]:
    """Replace some of a view's columns. A column that is mapped to None is dropped."""
    return [new for column in columns if (new := changes.get(column, column))]


left = partial(Column, align="left")
