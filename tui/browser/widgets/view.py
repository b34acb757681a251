"""A pane on the screen: its lead, its body and its notes."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import ClassVar, Generic, TypeVar, cast

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.events import MouseScrollDown, MouseScrollUp
from textual.message import Message

from tui.browser.widgets.canvas import Canvas, wrap
from tui.browser.widgets.marks import WARN
from tui.browser.widgets.page import Document, PageLoader, Pane, Replay, Table

Body = TypeVar("Body", bound=Table | Document | Replay)
Opener = Callable[[PageLoader], Awaitable[None]]
FAR = 10**9
# With priority a key is acted on before the next is read, so keys typed ahead reach the screen they are for.
key = partial(Binding, priority=True)


class Moved(Message):
    """The view's position or keys have changed."""


class View(Canvas, Generic[Body], can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("down,j", "move(1)", "down", show=False),
        key("up,k", "move(-1)", "up", show=False),
        key("pagedown,ctrl+d", "page(1)", "a page down", show=False),
        key("pageup,ctrl+u", "page(-1)", "a page up", show=False),
        key("home,g", f"move({-FAR})", "to the start", show=False),
        key("end,G", f"move({FAR})", "to the end", show=False),
    ]
    SEEKING = ""  # what `/` does here, if anything

    def __init__(self, pane: Pane, go_to: Opener) -> None:
        super().__init__()
        self.pane, self.go_to, self.search_text = pane, go_to, ""
        self.cursor = self.top = 0
        self.body_y = 0  # where the body starts
        self.page = 1  # how many of its rows show

    @property
    def body(self) -> Body:
        return cast(Body, self.pane.body)

    @property
    def length(self) -> int:
        raise NotImplementedError

    @property
    def position(self) -> str:
        return f"{self.cursor + 1:,} of {self.length:,}" if self.length else ""

    def draw_body(self, width: int, height: int) -> Sequence[Text]:
        raise NotImplementedError

    def show(self, pane: Pane) -> None:
        """Takes newer data, and stays where it is."""
        self.pane = pane
        self.action_move(0)

    def seek(self, text: str) -> None:
        self.search_text = text

    def draw(self, width: int, height: int) -> Sequence[Text]:
        lead = wrap(self.pane.lead, width)[: height // 2]
        lead += [Text()] if lead else []
        notes = [
            Text.assemble("  " if number else "! ", row, style=WARN)
            for note in self.pane.notes
            for number, row in enumerate(wrap([Text(note)], width - 2))
        ]
        if len(notes) > (most := max(height // 3, 1)):
            notes[most - 1 :] = [Text("! There is more to note: press ? to read it all.", f"bold {WARN}")]
        self.body_y = len(lead)
        room = max(height - len(lead) - len(notes), 1)
        body = self.draw_body(width, room)[:room]
        gap = [Text()] if len(body) < room else []
        return [*lead, *body, *gap, *notes]

    def window(self, rows: int) -> range:
        """The rows that show, which hold the cursor."""
        self.page = rows = max(rows, 1)
        self.top = max(min(self.top, self.cursor, self.length - rows), self.cursor - rows + 1, 0)
        return range(self.top, min(self.top + rows, self.length))

    def action_move(self, rows: int) -> None:
        self.cursor = max(min(self.cursor + rows, self.length - 1), 0)
        self.redraw()
        self.post_message(Moved())

    def action_page(self, pages: int) -> None:
        self.top += pages * self.page
        self.action_move(pages * self.page)

    def on_mouse_scroll_down(self, _: MouseScrollDown) -> None:
        self.top += 1
        self.action_move(1)

    def on_mouse_scroll_up(self, _: MouseScrollUp) -> None:
        self.top -= 1
        self.action_move(-1)
