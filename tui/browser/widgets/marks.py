"""Colours, glyphs and bars. Whatever a colour says, a letter or a shape says too."""

from collections.abc import Sequence

from rich.text import Text

from tui.views.charts import Scale, marker
from tui.views.view import RESULTS, Row, score_words

GOOD, BAD, WARN, DIM, FAINT, ACCENT = "#7fd88f", "#f07a85", "#e8c170", "#989dab", "#4e515e", "#78b4ff"
INK, RAISED = "#16171b", "#2b2d34"
SERIES = ("#78b4ff", "#ffa657", "#7fd88f", "#e58fe0", "#62d9d2", "#f0e06a", "#f07a85", "#b9a5ff")
LETTERS = {"win": ("W", GOOD), "loss": ("L", BAD), "draw": ("D", WARN), None: ("·", DIM)}
MOODS = {"good": GOOD, "bad": BAD, "even": WARN, "quiet": DIM}


def colour(number: int) -> str:
    return SERIES[number % len(SERIES)]


def badge(number: int, name: str) -> Text:
    """A name with the shape and the colour of its line in a chart."""
    return Text.assemble((marker(number), f"bold {colour(number)}"), " ", (name, colour(number)))


def result_word(result: str | None) -> Text:
    return Text(RESULTS[result], LETTERS[result][1])


def score_mark(score: Row | None) -> Text:
    mood, words = score_words(score)
    return Text(words, MOODS[mood])


def timeline(results: Sequence[str | None], rounds: int, most: int = 30) -> Text:
    """A letter a round. Of more than `most`, the latest."""
    marks = [LETTERS[result] for result in [*results, *[None] * (rounds - len(results))]]
    start = max(len(results) - most, 0)
    return Text.assemble(
        "…" if start else "", *marks[start : start + most], "…" if start + most < rounds else ""
    )


def _place(share: float, width: int) -> int:
    return round(min(max(share, 0), 1) * (width - 1))


def ruler(first: str, last: str, width: int) -> Text:
    return Text(first + last.rjust(width - len(first)) if len(first + last) < width else "")


def interval(scale: Scale, low: float, middle: float, high: float, width: int) -> Text:
    start, dot, end = (_place(scale.share(value), width) for value in (low, middle, high))
    before, after = ("╌" * start, FAINT), ("╌" * (width - end - 1), FAINT)
    return Text.assemble(
        before, ("━" * (dot - start), ACCENT), ("●", "bold"), ("━" * (end - dot), ACCENT), after
    )


def gauge(share: float, width: int, *interval: float, style: str = ACCENT) -> Text:
    """Solid as far as the share, with the two ends of its interval in brackets."""
    solid = round(share * width)
    cells = [("■", style)] * solid + [("╌", FAINT)] * (width - solid)
    if interval:
        start = min(_place(interval[0], width), width - 2)
        cells[start], cells[max(_place(interval[1], width), start + 1)] = ("[", "bold"), ("]", "bold")
    return Text.assemble(*cells)


def record_bar(wins: int, draws: int, losses: int, width: int) -> Text:
    won, unlost = (round(count * width / (wins + draws + losses)) for count in (wins, wins + draws))
    return Text.assemble(("■" * won, GOOD), ("=" * (unlost - won), WARN), ("□" * (width - unlost), BAD))
