"""`Column` and `View`, and the wording that several tables share. `--help` loads this, so it is light."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from arena.money import dollars

if TYPE_CHECKING:
    from polars import DataFrame

    from tui.results import Results

Row = Mapping[str, Any]
FrameAndNotes: TypeAlias = tuple["DataFrame", list[str]]
RESULTS = {"win": "won", "loss": "lost", "draw": "drew", None: "unfinished"}
STOPS = {
    "done": "finished",
    "steps": "ran out of steps",
    "usd": "ran out of dollars",
    "minutes": "ran out of time",
    "context": "filled its context",
    "unsaveable": "left unsaveable files",
}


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


@dataclass(frozen=True)
class View:
    """One result table. The commands, the browser, the report and the export all read it from here."""

    name: str  # also the name of its exported file
    load: Callable[["Results"], "FrameAndNotes | DataFrame"]  # gives what JSON, CSV and the export hold
    columns: Sequence[Column] = ()
    title: str = ""
    summary: Callable[["DataFrame", list[str]], FrameAndNotes] | None = None  # gives what people see instead
    empty: str = ""  # what to say if there are no rows
    extra: "View | None" = None  # a second table for people, with figures that do not fit in the first

    def read(self, results: "Results", raw: bool = False) -> FrameAndNotes:
        """Return the rows and the notes that people see, or if `raw` is set, those that programs get."""
        loaded = self.load(results)
        frame, notes = loaded if isinstance(loaded, tuple) else (loaded, [])
        return self.summary(frame, notes) if self.summary and not raw else (frame, notes)


def shown_columns(columns: Sequence[Column], frame: "DataFrame") -> list[Column]:
    return [column for column in columns if column.shown is None or column.shown(frame)]


def edit_columns(columns: Sequence[Column], changes: Mapping[Column, Column | None]) -> list[Column]:
    """Replace some of a view's columns. A column that is mapped to None is dropped."""
    return [new for column in columns if (new := changes.get(column, column))]


def money(usd: float | None) -> str:
    return "unknown" if usd is None else dollars(usd)


def short_money(usd: float | None) -> str:
    """Leave out the cents of a large or a whole amount."""
    if usd is not None and (abs(usd) >= 100 or usd % 1 == 0):
        return f"{'-' if usd < 0 else ''}${abs(usd):,.0f}"
    return money(usd)


def number(spec: str, unit: str = "") -> Callable[[float | None], str]:
    """Return a format for a number that may be missing."""
    return lambda value: "–" if value is None else format(value, spec) + unit


def short_id(id: str) -> str:
    return id[:10]


def record(row: Row) -> str:
    return f"{row['wins']}–{row['draws']}–{row['losses']}"


def stop_words(stop: str | None) -> str:
    return STOPS.get(stop, stop) if stop else "unfinished"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def last_line(text: str) -> str:
    """The last line of a traceback names the error."""
    return text.strip().rpartition("\n")[2][:300]


left = partial(Column, align="left")
ENTRANT, TASK, OBJECTIVE = left("Entrant", "entrant"), left("Task", "task"), left("Objective", "objective")
PRICE, COST = Column("Price", "price_usd", short_money), Column("Cost", "cost_usd", money)
RECORD_COLUMN = Column("W–D–L", record)
WHY = left("Why", "reason", shareable=False, wraps=True)
