"""Replays a game frame by frame."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import ClassVar

from rich.cells import cell_len
from rich.text import Text
from textual.binding import BindingType
from textual.timer import Timer

from tui.browser import drawing
from tui.browser.drawing import ACCENT, BAD, DIM, FAINT, INK, RAISED, as_text, fit, one_line, wrap
from tui.browser.page import Pane, Replay
from tui.browser.widgets.pane import Opener, PaneWidget, key

SPEEDS = (1, 2, 4, 8, 16, 32)  # frames a second
PANEL = 26  # the smallest width of the panel beside the board
BRIGHT = "#ffffff"


class ReplayWidget(PaneWidget[Replay]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("space", "play", "play/pause"),
        key("right,l", "step(1)", "step"),
        key("left,h", "step(-1)", "step back"),
        key("plus,equals_sign", "speed(1)", "faster"),
        key("minus", "speed(-1)", "slower"),
        key("down,j", "pan(1)", "down a tall board", show=False),
        key("up,k", "pan(-1)", "up a tall board", show=False),
    ]

    def __init__(self, pane: Pane, go_to: Opener) -> None:
        super().__init__(pane, go_to)
        self.playing, self.speed, self.page, self._pan = False, 8, 10, 0
        self._timer: Timer | None = None
        rows = (row for frame in self.body.frames if not frame.grid for row in frame.rows)
        self._widest = max((cell_len(one_line(row.expandtabs(4))) for row in rows), default=0)

    @property
    def length(self) -> int:
        return len(self.body.frames)

    def on_hide(self) -> None:
        self._play(False)

    def _play(self, playing: bool) -> None:
        self.playing = playing
        if self._timer:
            self._timer.stop()
        self._timer = self.set_interval(1 / self.speed, self._advance) if playing else None
        self.redraw()

    def _advance(self) -> None:
        if self.playing:
            self.action_move(1)
            if self.cursor == self.length - 1:
                self._play(False)

    def action_play(self) -> None:
        if not self.playing and self.cursor == self.length - 1:
            self.action_move(-self.cursor)
        self._play(not self.playing)

    def action_step(self, frames: int) -> None:
        self._play(False)
        self.action_move(frames)

    def action_speed(self, step: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + step, 0), len(SPEEDS) - 1)]
        self._play(self.playing)

    def action_pan(self, rows: int) -> None:
        self._pan = max(self._pan + rows, 0)
        self.redraw()

    def draw_body(self, width: int, height: int) -> Sequence[Text]:
        frame = self.body.frames[self.cursor]
        if frame.grid:
            board = self._board(frame.rows, width - PANEL - 3, height)
        else:
            board = wrap((Text(row.expandtabs(4)) for row in frame.rows), width - PANEL - 3)
            for line in board:
                line.rstrip()
        self._pan = min(self._pan, max(len(board) - height, 0))
        left = max((line.cell_len for line in board), default=0)
        if not frame.grid:  # as wide as the widest frame, so that the panel stays still
            left = min(self._widest, width - PANEL - 3)
        room = max(width - left - 3, 1)
        panel = [
            Text(f"{'▶ playing' if self.playing else '‖ paused'}, {self.speed} a second", ACCENT),
            drawing.gauge(self.cursor / max(self.length - 1, 1), min(room, 40)),
            *([Text("↑↓ show the rest", DIM)] if len(board) > height else []),
            Text(),
            *(fit(self._seat(seat), room) for seat in range(len(self.body.seats))),
            Text(),
            *wrap([Text(frame.caption.replace("; ", "\n"))], room),
        ]
        lines = zip_longest(board[self._pan :], panel, fillvalue=Text())
        return [Text.assemble(" ", fit(line, left), "  ", beside) for line, beside in lines]

    def _seat(self, seat: int) -> Text:
        letter = chr(ord("a") + seat)
        swatch = f" {letter} ", f"bold {INK} on {self._colour(letter)}"
        return as_text(Text.assemble(letter if self.app.no_color else swatch, " ", self.body.seats[seat]))

    def _colour(self, cell: str) -> str:
        seat, sides = ord(cell.lower()) - ord("a"), self.body.sides
        side = sides[seat] if 0 <= seat < len(sides) else seat
        return {".": RAISED, "*": BAD, "#": DIM}.get(cell) or drawing.colour(side)

    def _board(self, rows: Sequence[str], width: int, height: int) -> list[Text]:
        """Use the largest squares that fit. If none fit, use half a character a cell, which needs colour."""
        size = min(width // (2 * len(rows[0])), height // len(rows), 3)
        if self.app.no_color:
            return [Text((" " if 2 * len(row) <= width else "").join(row.replace(".", "·"))) for row in rows]
        if size:
            return [
                Text.assemble(*(self._square(cell, size, line == (size - 1) // 2) for cell in row))
                for row in rows
                for line in range(size)
            ]
        shades = [[BRIGHT if cell.isupper() else self._colour(cell) for cell in row] for row in rows]
        return [
            Text.assemble(*(("▀", f"{top} on {bottom}") for top, bottom in zip(upper, lower, strict=True)))
            for upper, lower in zip_longest(shades[::2], shades[1::2], fillvalue=[INK] * len(rows[0]))
        ]

    def _square(self, cell: str, size: int, labelled: bool) -> tuple[str, str]:
        glyph = {".": "·", "*": "●"}.get(cell, cell) if labelled else ""
        if cell in ".*":
            return glyph.center(2 * size), f"{FAINT if cell == '.' else BAD} on {RAISED}"
        if cell.isupper():
            return glyph.center(2 * size), f"bold {INK} on {BRIGHT}"
        return glyph.center(2 * size), f"{INK} on {self._colour(cell)}"
