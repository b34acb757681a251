"""Draws a chart in Braille dots, two across and four up in each character."""

from functools import lru_cache
from itertools import groupby, pairwise

from rich.text import Text

from tui.browser.drawing import DIM, FAINT, colour
from tui.views.charts import Chart, Scale, marker

BRAILLE = 0x2800
DOTS = ((0x40, 0x04, 0x02, 0x01), (0x80, 0x20, 0x10, 0x08))  # by column, from the bottom up
MAX_WIDTH, MAX_HEIGHT = 160, 32
Cells = dict[tuple[int, int], tuple[str, str]]


@lru_cache(maxsize=8)
def plot(chart: Chart, width: int, height: int) -> list[Text]:
    width, rows = min(width, MAX_WIDTH), min(height, MAX_HEIGHT) - 3
    if rows < 2 or width < 30 or not any(chart.series.values()):
        return []
    across, up = chart.scales(width // 10, max(rows // 2, min(rows - 1, 4)), tight=True)
    labels = {_dot(up, tick, rows, 4) // 4: chart.y.format(tick) for tick in up.ticks}
    margin = max(map(len, labels.values())) + 1
    columns = width - margin - 2
    cells = _cells(chart, across, up, columns, rows)

    lines = [Text(f"{chart.y.label}, by {chart.x.label}", "bold")]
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
    for number, points in lines:
        dots = [(_dot(across, x, columns, 2), _dot(up, y, rows, 4)) for x, y in points]
        for (x0, y0), (x1, y1) in pairwise(dots):
            steps = max(abs(x1 - x0), abs(y1 - y0), 1)
            for step in range(steps + 1):
                x, y = round(x0 + (x1 - x0) * step / steps), round(y0 + (y1 - y0) * step / steps)
                lit = ord(cells.get((x // 2, y // 4), (chr(BRAILLE),))[0])
                cells[x // 2, y // 4] = chr(lit | DOTS[x % 2][y % 4]), colour(number)
        for x, y in dots if chart.x.whole and across.high <= columns // 4 else dots[-1:]:
            free = (column for column in range(columns) if (column, y // 4) not in markers)
            column = min(free, key=lambda column: abs(column - x // 2), default=x // 2)
            markers[column, y // 4] = marker(number), colour(number)
    return cells | markers
