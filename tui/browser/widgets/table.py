"""Shows a frame of any length as a table, or as a grid of cells."""

from collections.abc import Sequence
from typing import ClassVar, cast

import polars as pl
from rich.text import Text
from textual.binding import BindingType
from textual.events import Click

from tui.browser.drawing import ACCENT, DIM, INK, RAISED, as_text, fit, plot, wrap
from tui.browser.page import LinkColumn, Pane, Table
from tui.browser.widgets.pane import Opener, PaneWidget, key
from tui.views.view import Row, shown_columns

GAP = 2
NARROWEST, READABLE, WIDEST = 12, 18, 100  # widths of a column of text
SHORTEST_DETAIL = 3
SHORTEST_BAR, LONGEST_BAR = 10, 70
CHART_HEIGHT = 0.65  # as a share of the pane


class TableWidget(PaneWidget[Table]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "open", "open"),
        key("right,l", "shift(1)", "right", show=False),
        key("left,h", "shift(-1)", "left", show=False),
    ]
    SEARCH_NAME = "filter"

    def __init__(self, pane: Pane, go_to: Opener) -> None:
        super().__init__(pane, go_to)
        self.rows, self.columns = self.body.frame, shown_columns(self.body.columns, self.body.frame)
        self.cell = 0  # the cursor's place among the link columns
        self.hidden = 0  # how many columns after the first are scrolled away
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
        return [number for number, column in enumerate(self.columns) if isinstance(column, LinkColumn)]

    @property
    def _link(self) -> LinkColumn | None:
        """In a grid, this is the cursor's column."""
        return cast(LinkColumn, self.columns[self._cells[self.cell]]) if self._cells else None

    @property
    def position(self) -> str:
        """A grid's headings may be shortened, so this names the cursor's column in full."""
        heading = f"{self._link.heading}, row " if self._link else ""
        return super().position and heading + super().position

    def show(self, pane: Pane) -> None:
        kept, link = self.row if self.length else None, self._link
        self.pane = pane
        self.rows, self.columns = self.body.frame, shown_columns(self.body.columns, self.body.frame)
        if self.search_text:
            words = pl.selectors.string() - pl.selectors.ends_with("_id")
            found = words.as_expr().str.to_lowercase().str.contains(self.search_text.lower(), literal=True)
            self.rows = self.rows.filter(pl.any_horizontal(found))
        if kept:
            same = pl.all_horizontal(pl.col(name).eq_missing(kept[name]) for name in self.body.key)
            for row in self.rows.select(same.arg_true().head(1)).to_series():
                self.top, self.cursor = self.top + row - self.cursor, row
        headings = [self.columns[number].heading for number in self._cells]
        self.cell = headings.index(link.heading) if link and link.heading in headings else 0
        super().show(pane)

    def search(self, text: str) -> None:
        super().search(text)
        self.show(self.pane)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "open" or bool(self.length and (self.body.open or self._cells))

    async def action_open(self) -> None:
        link = self._link.open if self._link else self.body.open
        if link and self.length and (loader := link(self.row)):
            await self.go_to(loader)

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
            empty = f"No row contains “{self.search_text}”." if self.search_text else table.empty
            return wrap([Text(empty, DIM)], width)
        below = CHART_HEIGHT if table.chart else table.below if table.detail else 0
        window = self.window(height - 1 - (max(int(height * below), SHORTEST_DETAIL) if below else 0))
        rows = self.rows[window.start : window.stop].to_dicts()
        headings = [as_text(column.heading) for column in self.columns]
        cells = [[as_text(column.cell(row)) for column in self.columns] for row in rows]
        for index, column in enumerate(zip(*cells, strict=True)):
            self._widths[index] = max(self._widths.get(index, 0), *(cell.cell_len for cell in column))
        widths = self._lay_out(width, headings)
        while self._cells and self._cells[self.cell] > max(widths) and self.hidden < len(self.columns):
            self.hidden += 1
            widths = self._lay_out(width, headings)
        bar_width = min(width - self._span(widths) - GAP, LONGEST_BAR)

        lines = []
        for number, row, texts in zip([None, *window], [None, *rows], [headings, *cells], strict=True):
            here = number == self.cursor
            line = Text("▌" if here else "«" if number is None and self.hidden else " ")
            line.stylize(ACCENT)
            for index, size in widths.items():
                self._starts[index] = line.cell_len
                cell = fit(texts[index], size, right=self.columns[index].align == "right")
                if here and self._cells and index == self._cells[self.cell]:
                    cell.stylize(f"{INK} on {ACCENT}")
                line += Text.assemble(cell, " " * GAP)
                if table.bar and index == table.bar_after and bar_width >= SHORTEST_BAR:
                    line += Text.assemble(table.bar(row, bar_width), " " * GAP)
            line.truncate(width - 1, pad=True)
            line.append("»" if number is None and self._cut else " ", ACCENT)
            line.style = f"bold on {RAISED}" if here else f"bold {DIM}" if number is None else ""
            lines.append(line)
        room = height - len(lines) - 1
        if below and room > 0:
            drawn = table.detail(self.row, width - 2, room) if table.detail else []
            detail = wrap(plot(table.chart(self.row), width - 2, room) if table.chart else drawn, width - 1)
            if len(detail) > room:
                detail[room - 1 :] = [Text("…", DIM)]
            lines += [Text(), *(Text.assemble(" ", line) for line in detail)]
        return lines

    @staticmethod
    def _span(widths: dict[int, int]) -> int:
        return sum(widths.values()) + GAP * len(widths)

    def _lay_out(self, width: int, headings: list[Text], narrowest: int = NARROWEST) -> dict[int, int]:
        """Fit the columns. Hide optional ones first, then shorten text, then cut off those at the right."""
        columns = self.columns
        widths, least = {}, {}
        for number in (0, *range(1 + self.hidden, len(columns))):
            widths[number] = least[number] = max(self._widths[number], headings[number].cell_len)
            if isinstance(column := columns[number], LinkColumn):
                least[number] = max(self._widths[number], column.narrowest)
            elif column.align == "left":
                widths[number] = min(widths[number], WIDEST)
                least[number] = READABLE if self._cells else narrowest
        room = width - (SHORTEST_BAR + GAP if self.body.bar else 0)
        for number in sorted(widths, key=lambda number: -columns[number].optional):
            if columns[number].optional and self._span(widths) > room:
                del widths[number]
        while self._span(widths) > room and (loose := [n for n in widths if widths[n] > least[n]]):
            widths[max(loose, key=widths.__getitem__)] -= 1
        if self._span(widths) > room and narrowest < READABLE:
            return self._lay_out(width, headings, READABLE)  # it has to scroll anyway
        self._cut = False
        while self._span(widths) > room and len(widths) > 2:
            self._cut = bool(widths.popitem())
        self._starts = {}
        return widths
