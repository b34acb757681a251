"""Makes safe styled text, bars and charts. Whatever a colour says, a letter or a shape says too."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import groupby, pairwise

from rich.console import Console
from rich.text import Text

from tui.text import plain
from tui.views.charts import Chart, Scale, marker
from tui.views.columns import RESULTS
from tui.views.payouts import score_words
from tui.views.view import Column, Row, left

GOOD, BAD, WARN, DIM, FAINT, ACCENT = "#7fd88f", "#f07a85", "#e8c170", "#989dab", "#4e515e", "#78b4ff"
INK, RAISED = "#16171b", "#2b2d34"
SERIES = ("#78b4ff", "#ffa657", "#7fd88f", "#e58fe0", "#62d9d2", "#f0e06a", "#f07a85", "#b9a5ff")
LETTERS = {"win": ("W", GOOD), "loss": ("L", BAD), "draw": ("D", WARN), None: ("·", DIM)}
SCORE_COLOURS = {"good": GOOD, "bad": BAD, "even": WARN, "quiet": DIM}
CONSOLE = Console()  # Rich needs one to wrap text; nothing is printed on it
dim, bold = partial(Text, style=DIM), partial(Text, style="bold")
BRAILLE = 0x2800
DOTS = ((0x40, 0x04, 0x02, 0x01), (0x80, 0x20, 0x10, 0x08))  # by column, from the bottom up
MAX_WIDTH, MAX_HEIGHT = 160, 32
Cells = dict[tuple[int, int], tuple[str, str]]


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


@lru_cache(maxsize=8)
def plot(chart: Chart, width: int, height: int) -> list[Text]:
    """Draw a chart in Braille dots, two across and four up in each character."""
    width, rows = min(width, MAX_WIDTH), min(height, MAX_HEIGHT) - 3
    if rows < 2 or width < 30 or not any(chart.series.values()):
        return []
    across, up = chart.scales(width // 10, max(rows // 2, min(rows - 1, 4)), tight=True)
    labels = {_dot(up, tick, rows, 4) // 4: chart.y.format(tick) for tick in up.ticks}
    margin = max(map(len, labels.values())) + 1
    columns = width - margin - 2
    cells = _cells(chart, across, up, columns, rows)

    lines = [Text(f"{chart.y.label}, by {chart.x.label}", "bold")]
    lines[0].append("  The line is the frontier." if chart.frontier[1:] else "", f"not bold {DIM}")
    for y in reversed(range(rows)):
        label = f"{labels.get(y, '')} ".rjust(margin)
        line = Text.assemble((label, DIM), ("┤" if y in labels else "│", FAINT))
        row = (cells.get((x, y), (" ", "")) for x in range(columns))
        for style, run in groupby(row, key=lambda cell: cell[1]):
            line.append("".join(glyph for glyph, _ in run), style)
        lines.append(line)
    places, numbers = {_dot(across, tick, columns, 2) // 2: chart.x.format(tick) for tick in across.ticks}, ""
    for x, word in places.items():
        if (start := min(margin + 1 + x - len(word) // 2, width - len(word))) > len(numbers):
            numbers = numbers.ljust(start) + word
    axis = "".join("┬" if x in places else "─" for x in range(columns))
    return [*lines, Text(f"{' ' * margin}└{axis}", FAINT), Text(numbers, DIM)]


def _dot(scale: Scale, value: float, cells: int, dots: int) -> int:
    """The ends of the scale fall in the middle of their cells, where markers and labels stand."""
    return round(scale.share(value) * (cells - 1) * dots) + (dots - 1) // 2


def _cells(chart: Chart, across: Scale, up: Scale, columns: int, rows: int) -> Cells:
    """Return a glyph and a style for each used cell. Markers in the same cell are put side by side."""
    cells, markers = Cells(), Cells()
    lines = [(number, line) for number, series in enumerate(chart.series.values()) for line in series]
    for number, points in [(None, chart.frontier), *lines]:
        dots = [(_dot(across, x, columns, 2), _dot(up, y, rows, 4)) for x, y in points]
        for (x0, y0), (x1, y1) in pairwise(dots):
            steps = max(abs(x1 - x0), abs(y1 - y0), 1)
            for step in range(steps + 1):
                x, y = round(x0 + (x1 - x0) * step / steps), round(y0 + (y1 - y0) * step / steps)
                lit = ord(cells.get((x // 2, y // 4), (chr(BRAILLE),))[0])
                cells[x // 2, y // 4] = (
                    chr(lit | DOTS[x % 2][y % 4]),
                    DIM if number is None else colour(number),
                )
        if number is None:
            continue
        for x, y in dots if chart.x.whole and across.high <= columns // 4 else dots[-1:]:
            free = (column for column in range(columns) if (column, y // 4) not in markers)
            column = min(free, key=lambda column: abs(column - x // 2), default=x // 2)
            markers[column, y // 4] = marker(number), colour(number)
    return cells | markers
