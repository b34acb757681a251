"""The base classes of the widgets. All text reaches the terminal through `Canvas`, which makes it safe."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar, cast

from rich.segment import Segment
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.events import MouseScrollDown, MouseScrollUp
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from tui.browser.drawing import WARN, as_text, wrap
from tui.browser.page import Body, PageLoader, Pane


class Canvas(Widget):
    """It draws only the visible lines, so its cost does not grow with the data."""

    ALLOW_SELECT = False
    _drawn: tuple[Size, list[Strip]] | None = None

    def draw(self, width: int, height: int) -> Sequence[Text]:
        raise NotImplementedError

    def redraw(self) -> None:
        self._drawn = None
        self.refresh()

    def render_line(self, y: int) -> Strip:
        if self._drawn is None or self._drawn[0] != self.size:
            self._drawn = self.size, [self._strip(line) for line in self.draw(*self.size)]
        strips = self._drawn[1]
        return strips[y] if y < len(strips) else Strip.blank(self.size.width, self.rich_style)

    def _strip(self, line: Text) -> Strip:
        segments = Text.assemble(as_text(line)).render(self.app.console)
        strip = Strip(Segment.apply_style(segments, self.rich_style))
        return strip.adjust_cell_length(self.size.width, self.rich_style)


B = TypeVar("B", bound=Body)
Opener = Callable[[PageLoader], Awaitable[None]]
FAR = 10**9
# With priority a key is acted on before the next is read, so keys typed ahead reach the screen they are for.
key = partial(Binding, priority=True)


class Moved(Message):
    """The widget's position or keys have changed."""


class PaneWidget(Canvas, Generic[B], can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("down,j", "move(1)", "down", show=False),
        key("up,k", "move(-1)", "up", show=False),
        key("pagedown,ctrl+d", "page(1)", "a page down", show=False),
        key("pageup,ctrl+u", "page(-1)", "a page up", show=False),
        key("home,g", f"move({-FAR})", "to the start", show=False),
        key("end,G", f"move({FAR})", "to the end", show=False),
    ]
    SEARCH_NAME = ""  # what `/` is called here, if it does anything

    def __init__(self, pane: Pane, go_to: Opener) -> None:
        super().__init__()
        self.pane, self.go_to, self.search_text = pane, go_to, ""
        self.cursor = self.top = 0
        self.body_y = 0  # where the body starts
        self.page = 1  # how many of its rows show

    @property
    def body(self) -> B:
        return cast(B, self.pane.body)

    @property
    def length(self) -> int:
        raise NotImplementedError

    @property
    def position(self) -> str:
        return f"{self.cursor + 1:,} of {self.length:,}" if self.length else ""

    def draw_body(self, width: int, height: int) -> Sequence[Text]:
        raise NotImplementedError

    def show(self, pane: Pane) -> None:
        """Show newer data, and keep the cursor where it is."""
        self.pane = pane
        self.action_move(0)

    def search(self, text: str) -> None:
        self.search_text = text

    def draw(self, width: int, height: int) -> Sequence[Text]:
        header = wrap(self.pane.header, width)[: height // 2]
        header += [Text()] if header else []
        notes = [
            Text.assemble("  " if number else "! ", row, style=WARN)
            for note in self.pane.notes
            for number, row in enumerate(wrap([Text(note)], width - 2))
        ]
        if len(notes) > (most := max((height - len(header)) // 3, 1)):
            notes[most - 1 :] = [Text("! There are more notes: press ? to read them all.", f"bold {WARN}")]
        self.body_y = len(header)
        room = max(height - len(header) - len(notes), 1)
        body = self.draw_body(width, room)[:room]
        gap = [Text()] if len(body) < room else []
        return [*header, *body, *gap, *notes]

    def window(self, rows: int) -> range:
        """Return the visible rows, which include the cursor."""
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


AnyPane = PaneWidget[Any]
