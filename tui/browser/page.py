"""The values that a screen is made of. Text in them is never read as markup."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

import polars as pl
from rich.text import Text

from arena.tournament.objective import Frame
from tui.results import Results
from tui.views.charts import Chart
from tui.views.view import Column, Columns, Row

T = TypeVar("T")
PageLoader = Callable[[Results], "Page"]  # it is called again whenever the results change
Link = Callable[[Row], PageLoader | None]


@dataclass(frozen=True, kw_only=True)
class LinkColumn(Column):
    """A table with these columns is a grid: its cursor is on a cell, and each cell opens its own page."""

    open: Link
    narrowest: int = 7  # a longer heading may be shortened to this


@dataclass(frozen=True)
class Table:
    frame: pl.DataFrame
    columns: Columns
    key: Sequence[str] = ("entrant",)  # the fields that identify a row, so that the cursor can stay on it
    open: Link | None = None
    detail: Callable[[Row, int, int], Sequence[Text]] | None = None  # draws the cursor's row below the table
    chart: Callable[[Row], Chart] | None = None  # is drawn in place of the detail
    bar: Callable[[Row | None, int], Text] | None = None  # draws a row's bar, or with None the bars' heading
    bar_after: int = 0  # the column that the bar follows
    empty: str = "Nothing here yet."
    below: float = 0.4  # the share of the height that is kept for the detail


@dataclass(frozen=True)
class Block:
    heading: Text
    lines: Sequence[str] = ()
    highlight: Callable[[str], Text] = Text  # styles a line, and leaves its characters as they are
    folded: int | None = None  # how many rows show at first, if not all
    code: bool = False  # whether a row that only continues a line is marked as such


@dataclass(frozen=True)
class Document:
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Replay:
    frames: Sequence[Frame]
    seats: Sequence[str]  # the entrant in each seat
    sides: Sequence[int]  # the side in each seat, which gives its colour


@dataclass(frozen=True)
class SideBySide:
    left: Sequence[Text]
    right: Sequence[Text]


Body = Table | Document | Replay | SideBySide


@dataclass(frozen=True)
class Pane:
    body: Body
    header: Sequence[Text] = ()
    notes: Sequence[str] = ()  # what a reader must know before quoting it


@dataclass(frozen=True)
class Choice:
    """One key steps through these options. Tabs of a page that have the same key share the chosen one."""

    key: str
    name: str
    options: Sequence[str]
    first: int = 0


@dataclass(frozen=True)
class Tab:
    title: str
    load: Callable[[int], Pane]  # is called in a thread, with the number of the chosen option
    choice: Choice | None = None
    group: str | None = None  # tabs of one group share a number key, and are its views


@dataclass(frozen=True)
class Page:
    title: str
    tabs: Sequence[Tab]
    first: int = 0

    @property
    def groups(self) -> dict[str, list[Tab]]:
        return {name: [*tabs] for name, tabs in groupby(self.tabs, lambda tab: tab.group or tab.title)}


def choice_tab(
    title: str, key: str, name: str, options: Mapping[str, T], load: Callable[[T], Pane], first: int = 0
) -> Tab:
    """Return a tab whose key steps through named values. `load` is given the one that is chosen."""
    values = list(options.values())
    return Tab(title, lambda option: load(values[option]), Choice(key, name, list(options), first))


def one_tab(title: str, tab: str, load: Callable[[Results], Pane]) -> PageLoader:
    return lambda results: Page(title, [Tab(tab, lambda _: load(results))])


def message(text: str) -> Pane:
    return Pane(Document([Block(Text(text))]))
