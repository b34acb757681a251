"""Makes styled text that is safe to draw. Whatever a colour says, a letter or a shape says too."""

from collections.abc import Iterable, Sequence
from functools import partial

from rich.console import Console
from rich.text import Text

from tui.text import plain
from tui.views.charts import Scale, marker
from tui.views.payouts import score_words
from tui.views.view import RESULTS, Column, Row, left

GOOD, BAD, WARN, DIM, FAINT, ACCENT = "#7fd88f", "#f07a85", "#e8c170", "#989dab", "#4e515e", "#78b4ff"
INK, RAISED = "#16171b", "#2b2d34"
SERIES = ("#78b4ff", "#ffa657", "#7fd88f", "#e58fe0", "#62d9d2", "#f0e06a", "#f07a85", "#b9a5ff")
LETTERS = {"win": ("W", GOOD), "loss": ("L", BAD), "draw": ("D", WARN), None: ("·", DIM)}
SCORE_COLOURS = {"good": GOOD, "bad": BAD, "even": WARN, "quiet": DIM}
CONSOLE = Console()  # Rich needs one to wrap text; nothing is printed on it
dim, bold = partial(Text, style=DIM), partial(Text, style="bold")


def colour(number: int) -> str:
    return SERIES[number % len(SERIES)]


def badge(number: int, name: str) -> Text:
    """Show a name with the shape and the colour of its line in a chart."""
    return Text.assemble((marker(number), f"bold {colour(number)}"), " ", (name, colour(number)))


def badge_column(names: Sequence[str]) -> Column:
    return left("Entrant", "entrant", lambda name: badge(names.index(name), name))


def result_word(result: str | None) -> Text:
    return Text(RESULTS[result], LETTERS[result][1])


def score_mark(score: Row | None) -> Text:
    style, words = score_words(score)
    return Text(words, SCORE_COLOURS[style])


def timeline(results: Sequence[str | None], rounds: int, most: int = 30) -> Text:
    """Show a letter for each round. If there are more than `most`, show the latest."""
    marks = [LETTERS[result] for result in [*results, *[None] * (rounds - len(results))]]
    start = max(len(results) - most, 0)
    end = start + most
    return Text.assemble("…" if start else "", *marks[start:end], "…" if end < rounds else "")


def _place(share: float, width: int) -> int:
    return round(min(max(share, 0), 1) * (width - 1))


def ruler(first: str, last: str, width: int) -> Text:
    return Text(first + last.rjust(width - len(first)) if len(first + last) < width else "")


def interval(scale: Scale, low: float, middle: float, high: float, width: int) -> Text:
    start, dot, end = (_place(scale.share(value), width) for value in (low, middle, high))
    before, after = ("╌" * start, FAINT), ("╌" * (width - end - 1), FAINT)
    lower, upper = ("━" * (dot - start), ACCENT), ("━" * (end - dot), ACCENT)
    return Text.assemble(before, lower, ("●", "bold"), upper, after)


def gauge(share: float, width: int, *interval: float, style: str = ACCENT) -> Text:
    """Draw a bar that is solid as far as the share, with brackets at the ends of its interval."""
    solid = round(share * width)
    cells = [("■", style)] * solid + [("╌", FAINT)] * (width - solid)
    if interval:
        start = min(_place(interval[0], width), width - 2)
        cells[start], cells[max(_place(interval[1], width), start + 1)] = ("[", "bold"), ("]", "bold")
    return Text.assemble(*cells)


def record_bar(wins: int, draws: int, losses: int, width: int) -> Text:
    won, unlost = (round(count * width / (wins + draws + losses)) for count in (wins, wins + draws))
    return Text.assemble(("■" * won, GOOD), ("=" * (unlost - won), WARN), ("□" * (width - unlost), BAD))


def lines_of(text: str) -> list[str]:
    return plain(text).expandtabs(4).rstrip().split("\n") if text.strip() else []


def one_line(text: str) -> str:
    """Make text safe to draw. Each character keeps its place, so that styles still fit."""
    return plain(text.replace("\n", " ").replace("\t", " "))


def as_text(cell: object) -> Text:
    text = cell.copy() if isinstance(cell, Text) else Text(one_line(str(cell)))
    text.plain = one_line(text.plain)
    return text


def breaks(line: str, width: int) -> list[int]:
    """Return the positions at which a wrapped line starts a new row."""
    if len(line) <= width and line.isascii():
        return []
    line, starts, at = one_line(line), [], 0
    # Rich drops the spaces at a break, so each row has to be found again.
    for row in Text(line).wrap(CONSOLE, max(width, 2), overflow="fold"):
        if words := row.plain.rstrip():
            at = line.index(words, at)
            starts.append(at)
            at += len(words)
    return [start for start in starts if start]


def wrap(texts: Iterable[Text], width: int) -> list[Text]:
    lines = (as_text(line) for text in texts for line in text.split(allow_blank=True))
    return [row for line in lines for row in line.divide(breaks(line.plain, width))]


def fit(text: Text, width: int, right: bool = False) -> Text:
    """Pad or shorten text. A phrase loses its end, but a name loses its middle, as its ends matter."""
    if text.cell_len > width:
        tail = text[-((width - 1) // 2) :] if width > 5 and text.plain.count(" ") < 3 else Text()
        text = text[:width]
        text.truncate(width - tail.cell_len - 1)
        text = Text.assemble(text, "…", tail)
    gap = " " * (width - text.cell_len)
    return Text.assemble(gap, text) if right else Text.assemble(text, gap)
