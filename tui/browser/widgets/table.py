"""A frame of any length as a table, or as a grid of cells."""

from collections.abc import Sequence
from typing import ClassVar

import polars as pl
from rich.text import Text
from textual.binding import BindingType
from textual.events import Click

from tui.browser.widgets.canvas import as_text, fit, wrap
from tui.browser.widgets.marks import ACCENT, DIM, INK, RAISED
from tui.browser.widgets.page import Pane, Table
from tui.browser.widgets.view import Opener, View, key
from tui.views.view import Row

GAP = 2
NARROWEST, READABLE, WIDEST = 12, 18, 100  # a column of words
NARROWEST_CELL = 7
SHORTEST_BAR, LONGEST_BAR = 10, 70


class TableView(View[Table]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "open", "open"),
        key("right,l", "shift(1)", "right", show=False),
        key("left,h", "shift(-1)", "left", show=False),
    ]
    SEEKING = "filter"

    def __init__(self, pane: Pane, go_to: Opener) -> None:
        super().__init__(pane, go_to)
        self.rows = self.body.frame
        self.cell = 0  # among the columns that open
        self.hidden = 0  # columns scrolled away, after the first
        self._cut = False  # whether columns lie beyond the right edge
        self._widths: dict[int, int] = {}  # they only grow, so that scrolling does not shake the table
        self._starts: dict[int, int] = {}

    @property
    def length(self) -> int:
        return self.rows.height

    @property
    def row(self) -> Row:
        return self.rows.row(self.cursor, named=True)

    @property
    def _cells(self) -> list[int]:
        return [number for number, column in enumerate(self.body.columns) if column.open]

    @property
    def position(self) -> str:
        """A grid's headings may be shortened, so it names the cursor's column."""
        heading = f"{self.body.columns[self._cells[self.cell]].heading}, row " if self._cells else ""
        return super().position and heading + super().position

    def show(self, pane: Pane) -> None:
        kept = self.row[self.body.key] if self.length else None
        heading = self.body.columns[self._cells[self.cell]].heading if self._cells else None
        self.pane = pane
        self.rows = self.body.frame
        if self.search_text:
            words = pl.selectors.string() - pl.selectors.ends_with("_id")
            found = words.as_expr().str.to_lowercase().str.contains(self.search_text.lower(), literal=True)
            self.rows = self.rows.filter(pl.any_horizontal(found))
        if kept is not None and (row := self.rows[self.body.key].index_of(kept)) is not None:
            self.top, self.cursor = self.top + row - self.cursor, row
        headings = [self.body.columns[number].heading for number in self._cells]
        self.cell = headings.index(heading) if heading in headings else 0
        super().show(pane)

    def seek(self, text: str) -> None:
        super().seek(text)
        self.show(self.pane)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "open" or bool(self.length and (self.body.open or self._cells))

    async def action_open(self) -> None:
        opener = self.body.columns[self._cells[self.cell]].open if self._cells else self.body.open
        if opener and self.length and (place := opener(self.row)):
            await self.go_to(place)

    def action_shift(self, step: int) -> None:
        if self._cells:
            self.cell = min(max(self.cell + step, 0), len(self._cells) - 1)
            self.hidden = min(self.hidden, self._cells[self.cell] - 1 if self.cell else 0)
        elif step < 0 or self._cut:
            self.hidden = max(self.hidden + step, 0)
        self.action_move(0)

    async def on_click(self, event: Click) -> None:
        if 0 <= (row := event.y - self.body_y - 1) < min(self.page, self.length - self.top):
            under = [n for n, column in enumerate(self._cells) if self._starts.get(column, 10**6) <= event.x]
            self.cell = max(under, default=self.cell)
            self.action_move(self.top + row - self.cursor)
            if event.chain == 2:
                await self.action_open()

    def draw_body(self, width: int, height: int) -> Sequence[Text]:
        table = self.body
        if not self.length:
            return wrap(
                [Text(f"No row holds “{self.search_text}”." if self.search_text else table.empty, DIM)], width
            )
        window = self.window(height - 1 - (int(height * table.below) if table.detail else 0))
        rows = self.rows[window.start : window.stop].to_dicts()
        headings = [as_text(column.heading) for column in table.columns]
        cells = [[as_text(column.cell(row)) for column in table.columns] for row in rows]
        for index, column in enumerate(zip(*cells, strict=True)):
            self._widths[index] = max(self._widths.get(index, 0), *(cell.cell_len for cell in column))
        widths = self._lay_out(width, headings)
        while self._cells and self._cells[self.cell] > max(widths) and self.hidden < len(table.columns):
            self.hidden += 1
            widths = self._lay_out(width, headings)
        spare = min(width - self._span(widths) - GAP, LONGEST_BAR)

        lines = []
        for number, row, texts in zip([None, *window], [None, *rows], [headings, *cells], strict=True):
            here = number == self.cursor
            line = Text("▌" if here else "«" if number is None and self.hidden else " ")
            line.stylize(ACCENT)
            for index, size in widths.items():
                self._starts[index] = line.cell_len
                cell = fit(texts[index], size, right=not table.columns[index].words)
                if here and self._cells and index == self._cells[self.cell]:
                    cell.stylize(f"{INK} on {ACCENT}")
                line += Text.assemble(cell, " " * GAP)
                if table.bar and table.columns[index].heading == "Entrant" and spare >= SHORTEST_BAR:
                    line += Text.assemble(table.bar(row, spare), " " * GAP)
            line.truncate(width - 1, pad=True)
            line.append("»" if number is None and self._cut else " ", ACCENT)
            line.style = f"bold on {RAISED}" if here else f"bold {DIM}" if number is None else ""
            lines.append(line)
        if table.detail and (room := height - len(lines) - 1) > 0:
            detail = wrap(table.detail(self.row, width - 2, room), width - 1)
            if len(detail) > room:
                detail[room - 1 :] = [Text("…", DIM)]
            lines += [Text(), *(Text.assemble(" ", line) for line in detail)]
        return lines

    @staticmethod
    def _span(widths: dict[int, int]) -> int:
        return sum(widths.values()) + GAP * len(widths)

    def _lay_out(self, width: int, headings: list[Text], narrowest: int = NARROWEST) -> dict[int, int]:
        """The width of each column that shows. Spare ones give way, then words, then those at the right."""
        columns = self.body.columns
        widths, least = {}, {}
        for number in (0, *range(1 + self.hidden, len(columns))):
            widths[number] = least[number] = max(self._widths[number], headings[number].cell_len)
            if columns[number].open:
                least[number] = max(self._widths[number], NARROWEST_CELL)
            elif columns[number].words:
                widths[number] = min(widths[number], WIDEST)
                least[number] = READABLE if self._cells else narrowest
        room = width - (SHORTEST_BAR + GAP if self.body.bar else 0)
        for heading in self.body.spare:
            if self._span(widths) > room:
                widths = {
                    number: size for number, size in widths.items() if columns[number].heading != heading
                }
        while self._span(widths) > room and (loose := [n for n in widths if widths[n] > least[n]]):
            widths[max(loose, key=widths.__getitem__)] -= 1
        if self._span(widths) > room and narrowest < READABLE:
            return self._lay_out(width, headings, READABLE)  # it has to scroll anyway
        self._cut = False
        while self._span(widths) > room and len(widths) > 2:
            self._cut = bool(widths.popitem())
        self._starts = {}
        return widths
