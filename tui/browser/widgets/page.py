"""The values that a screen is made of. Text in them is never read as markup."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import polars as pl
from rich.text import Text

from arena.tournament.objective import Frame
from tui.results import Results
from tui.views.view import Row

T = TypeVar("T")
Cell = Callable[[Row], str | Text]
FOR_A_CHART = 0.65
PageLoader = Callable[[Results], "Page"]  # it is asked again whenever the results change


@dataclass(frozen=True)
class Column:
    heading: str
    cell: Cell
    words: bool = False  # words stand at the left and may be shortened, which a number never is
    open: Callable[[Row], PageLoader | None] | None = (
        None  # makes the table a grid, whose cursor is on a cell
    )


def columns(cells: Mapping[str, Cell], words: Collection[str] = ()) -> list[Column]:
    """The first column is words too."""
    return [Column(name, cells[name], not number or name in words) for number, name in enumerate(cells)]


@dataclass(frozen=True)
class Table:
    frame: pl.DataFrame
    columns: Sequence[Column]
    key: str  # the frame's column by which the cursor keeps its row
    open: Callable[[Row], PageLoader | None] | None = None
    bar: Callable[[Row | None, int], Text] | None = None  # beside the entrant; the heading's if given no row
    detail: Callable[[Row, int, int], Sequence[Text]] | None = None  # for the cursor's row, in the room below
    empty: str = "Nothing here yet."
    below: float = 0.4  # the share of the height that is kept for the detail
    spare: Sequence[str] = ()  # headings that give way, the first first, as the detail says the same


@dataclass(frozen=True)
class Block:
    heading: Text
    lines: Sequence[str] = ()
    paint: Callable[[str], Text] = Text  # styles a line, and leaves its characters as they are
    folded: int | None = None  # how many rows show at first, if not all
    code: bool = False  # whether a row that only continues a line is marked as such


@dataclass(frozen=True)
class Document:
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Replay:
    frames: Sequence[Frame]
    seats: Sequence[str]  # the entrant in each
    sides: Sequence[int]  # the side in each seat, which gives its colour


@dataclass(frozen=True)
class Pane:
    body: Table | Document | Replay
    lead: Sequence[Text] = ()
    notes: Sequence[str] = ()  # what a reader must know before quoting it


@dataclass(frozen=True)
class Choice:
    """What one key steps through. The tabs of a page that have the same key share what is chosen."""

    key: str
    name: str
    options: Sequence[str]
    first: int = 0


@dataclass(frozen=True)
class Tab:
    title: str
    load: Callable[[int], Pane]  # given the number of the chosen option, in a thread
    choice: Choice | None = None


@dataclass(frozen=True)
class Page:
    title: str
    tabs: Sequence[Tab]
    first: int = 0


def choosing(
    title: str, key: str, name: str, options: Mapping[str, T], load: Callable[[T], Pane], first: int = 0
) -> Tab:
    """A tab whose key steps through named values. `load` is given the one that is chosen."""
    values = list(options.values())
    return Tab(title, lambda option: load(values[option]), Choice(key, name, list(options), first))


def message(text: str) -> Pane:
    return Pane(Document([Block(Text(text))]))
