"""The one way in which text reaches the terminal."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.segment import Segment
from rich.text import Text
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from tui.text import plain

CONSOLE = Console()  # wrapping asks for one, and prints nothing


def one_line(text: str) -> str:
    """Safe to draw, with each character in its place, so that styles still fit."""
    return plain(text.replace("\n", " ").replace("\t", " "))


def as_text(cell: str | Text) -> Text:
    text = Text(one_line(cell)) if isinstance(cell, str) else cell.copy()
    text.plain = one_line(text.plain)
    return text


def breaks(line: str, width: int) -> list[int]:
    """Where a line's further rows begin."""
    if len(line) <= width and line.isascii():
        return []
    line, starts, at = one_line(line), [], 0
    # Rich drops the spaces at a break, so each row has to be found again.
    for row in Text(line).wrap(CONSOLE, max(width, 2), overflow="fold"):
        if words := row.plain.rstrip():
            starts.append(at := line.index(words, at))
            at += len(words)
    return [start for start in starts if start]


def wrap(texts: Iterable[Text], width: int) -> list[Text]:
    lines = (as_text(line) for text in texts for line in text.split(allow_blank=True))
    return [row for line in lines for row in line.divide(breaks(line.plain, width))]


def fit(text: Text, width: int, right: bool = False) -> Text:
    """Exactly so wide. A long phrase loses its end, and a name its middle, as names differ at both ends."""
    if text.cell_len > width:
        tail = text[-((width - 1) // 2) :] if width > 5 and text.plain.count(" ") < 3 else Text()
        text = text[:width]
        text.truncate(width - tail.cell_len - 1)
        text = Text.assemble(text, "…", tail)
    gap = " " * (width - text.cell_len)
    return Text.assemble(gap, text) if right else Text.assemble(text, gap)


class Canvas(Widget):
    """Draws only the lines that show, so its cost does not grow with the data."""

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
