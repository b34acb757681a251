"""Shows long text in blocks that can be folded and searched."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.binding import BindingType
from textual.events import Click

from arena.errors import counted
from tui.browser.drawing import ACCENT, DIM, INK, RAISED, WARN, as_text, breaks
from tui.browser.page import Document, Pane
from tui.browser.widgets.pane import Opener, PaneWidget, key

HEADING, FOLD = -1, 10**9  # the line numbers of a block's heading and of the mark that stands for the rest
MARGIN = 3


class Position(NamedTuple):
    """A place in the text, which stays the same whatever is folded and however wide the screen is."""

    block: int
    line: int
    start: int = 0


class DocumentWidget(PaneWidget[Document]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter,space", "fold", "fold"),
        key("z", "fold_all", "fold all"),
        key("n", "find(1)", "next"),
        key("N", "find(-1)", "previous"),
        key("right_square_bracket", "skip(1)", "to the next block", show=False),
        key("left_square_bracket", "skip(-1)", "to the previous block", show=False),
    ]
    SEARCH_NAME = "search"

    def __init__(self, pane: Pane, go_to: Opener) -> None:
        super().__init__(pane, go_to)
        self.row_starts: list[Position] = []
        self.hits: list[Position] = []
        self._hit, self._width = 0, 75  # until it is first drawn
        self._open: dict[int, bool] = {}  # the blocks that the reader has folded or unfolded
        self._layouts: dict[int, list[Position]] = {}
        self._lay_out(self._here)

    @property
    def length(self) -> int:
        return len(self.row_starts)

    @property
    def position(self) -> str:
        if self.search_text:
            return f"hit {self._hit + 1:,} of {len(self.hits):,}" if self.hits else "no hits"
        return super().position

    @property
    def _here(self) -> Position:
        return self.row_starts[self.cursor] if self.row_starts else Position(0, HEADING)

    @property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(re.escape(self.search_text), re.IGNORECASE)

    def _line(self, block: int, line: int) -> str:
        content = self.body.blocks[block]
        return content.heading.plain if line == HEADING else content.lines[line]

    def _rows(self, number: int) -> list[Position]:
        block = self.body.blocks[number]
        most = {None: block.folded, True: None, False: block.folded or 0}[self._open.get(number)]
        rows = [Position(number, HEADING, start) for start in (0, *breaks(block.heading.plain, self._width))]
        end = FOLD if most is None else len(rows) + most
        for line, text in enumerate(block.lines):
            visible = text[: (end - len(rows) + 2) * self._width]
            rows += [Position(number, line, start) for start in (0, *breaks(visible, self._width))]
            if len(rows) > end + bool(most):  # a mark in place of one row would save nothing
                return [*rows[:end], Position(number, FOLD, len(block.lines) - rows[end].line)]
        return rows

    def _lay_out(self, at: Position) -> None:
        for number in range(len(self.body.blocks)):
            if number not in self._layouts:
                self._layouts[number] = self._rows(number)
        self.row_starts = [spot for number in sorted(self._layouts) for spot in self._layouts[number]]
        row = max(bisect_left(self.row_starts, at._replace(start=at.start + 1)) - 1, 0)
        self.top, self.cursor = self.top + row - self.cursor, row

    def show(self, pane: Pane) -> None:
        here, before, self.pane = self._here, self.body.blocks, pane
        pairs = enumerate(zip(before, self.body.blocks, strict=False))
        same = {n for n, (old, new) in pairs if (old.heading, old.lines) == (new.heading, new.lines)}
        self._layouts = {number: rows for number, rows in self._layouts.items() if number in same}
        self._find_hits()
        self._lay_out(here)
        super().show(pane)

    def _find_hits(self) -> None:
        pattern = self._pattern
        self.hits = [
            Position(number, line, found.start())
            for number, block in enumerate(self.body.blocks if self.search_text else ())
            for line, text in enumerate([block.heading.plain, *block.lines], start=HEADING)
            if (found := pattern.search(text))
        ]
        self._hit = min(self._hit, max(len(self.hits) - 1, 0))

    def search(self, text: str) -> None:
        super().search(text)
        self._find_hits()
        self._hit = bisect_left(self.hits, self._here)
        self.action_find(0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "find" or bool(self.hits)

    def action_find(self, step: int) -> None:
        if self.hits:
            self._hit = (self._hit + step) % len(self.hits)
            hit = self.hits[self._hit]
            self._set_open([hit.block], True, hit)
            self.top = self.cursor - self.page // 3
        self.action_move(0)

    def _set_open(self, blocks: Sequence[int], opened: bool, at: Position) -> None:
        for number in blocks:
            self._open[number] = opened
            self._layouts.pop(number, None)
        self._lay_out(at)
        self.action_move(0)

    def action_fold(self) -> None:
        if self.row_starts:
            folded = self._layouts[self._here.block][-1].line == FOLD
            at = self.row_starts[self.cursor - (self._here.line == FOLD)]
            self._set_open([at.block], folded, at if folded else Position(at.block, HEADING))

    def action_fold_all(self) -> None:
        folded = any(rows[-1].line == FOLD for rows in self._layouts.values())
        self._set_open(range(len(self.body.blocks)), folded, Position(self._here.block, HEADING))

    def action_skip(self, step: int) -> None:
        block = self._here.block + (0 if step < 0 and self._here.line != HEADING else step)
        self.top = bisect_left(self.row_starts, Position(block, HEADING))
        self.action_move(self.top - self.cursor)

    def on_click(self, event: Click) -> None:
        self.action_move(self.top + event.y - self.body_y - self.cursor)
        if event.chain == 2:
            self.action_fold()

    def draw_body(self, width: int, height: int) -> Sequence[Text]:
        if (room := max(width - MARGIN, 2)) != self._width:
            self._width, self._layouts = room, {}
            self._lay_out(self._here)
            self.call_later(self.action_move, 0)
        return [self._draw_row(row) for row in self.window(height)]

    def _draw_row(self, row: int) -> Text:
        number, line, start = self.row_starts[row]
        block = self.body.blocks[number]
        if line == FOLD:
            text = Text(f"⋯ {counted(start, 'more line')}", f"italic {DIM}")
        else:
            after = self.row_starts[row + 1] if row + 1 < self.length else None
            whole = self._line(number, line)
            end = after.start if after and after[:2] == (number, line) else start + self._width
            text = as_text(block.heading) if line == HEADING else block.highlight(whole)
            if self.search_text:
                for found in self._pattern.finditer(whole, max(start - 200, 0), end + 200):
                    text.stylize(f"reverse {WARN} on {INK}", *found.span())
            text = text[start:end]
        mark = "↳" if block.code and start and line != FOLD else " "
        text.truncate(self._width, pad=True)
        if (line, start) == (HEADING, 0) and block.lines:
            mark = "▸" if self._layouts[number][-1].line == FOLD else "▾"
        drawn = Text.assemble(("▌" if row == self.cursor else " ", ACCENT), (f"{mark} ", DIM), text)
        if row == self.cursor:
            drawn.style = f"on {RAISED}"
        return drawn
