"""Charts as values, which the terminal draws in dots and the report in SVG."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from string import ascii_uppercase

import polars as pl

from tui.views.view import money

Point = tuple[float, float]
MARKERS = "●▲■◆○△□◇▼★▽☆" + ascii_uppercase
MAX_POINTS = 400  # of one line: more than a screen or a page can tell apart


def marker(number: int) -> str:
    """What tells a series from the others without colour."""
    return MARKERS[number % len(MARKERS)]


@dataclass(frozen=True)
class Axis:
    label: str
    word: Callable[[float], str] = "{:,.10g}".format
    include: tuple[float, ...] = ()  # values that it reaches whatever the data
    whole: bool = False  # whether it counts things


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: list[float]  # round values

    @classmethod
    def of(
        cls, values: Iterable[float], intervals: int = 4, whole: bool = False, tight: bool = False
    ) -> "Scale":
        """It ends on ticks, or if `tight` where the values do."""
        known = list(values) or [0]
        low, high = min(known), max(known)
        if math.isclose(low, high, abs_tol=1e-9):
            high = low + 1
        rough = max((high - low) / max(intervals, 1), 1 if whole else 0)
        power = 10 ** math.floor(math.log10(rough))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
        ticks = [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
        within = [tick for tick in ticks if low <= tick <= high]
        return cls(low, high, within) if tight and len(within) > 1 else cls(ticks[0], ticks[-1], ticks)

    def share(self, value: float) -> float:
        """How far along it a value lies, from 0 to 1."""
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True, eq=False)
class Chart:
    x: Axis
    y: Axis
    series: dict[str, list[list[Point]]]  # each is a line that breaks where a value is unknown

    @classmethod
    def of(cls, frame: pl.DataFrame, names: Sequence[str], **axes: Axis) -> "Chart":
        """A series for each named entrant. The two keywords name the frame's columns for x and for y."""
        series = {}
        for name in names:
            points = frame.filter(entrant=name).select(*axes).rows()
            lines = [
                list(line) for unknown, line in groupby(points, lambda point: None in point) if not unknown
            ]
            series[name] = [line[: -1 : len(line) // MAX_POINTS + 1] + line[-1:] for line in lines]
        x, y = axes.values()
        return cls(x, y, series)

    def scales(self, across: int, up: int, tight: bool = False) -> tuple[Scale, Scale]:
        points = [point for lines in self.series.values() for line in lines for point in line]
        return (
            Scale.of([*(x for x, _ in points), *self.x.include], across, self.x.whole, tight),
            Scale.of([*(y for _, y in points), *self.y.include], up, self.y.whole, tight),
        )


def history_chart(history: pl.DataFrame, names: Sequence[str]) -> Chart:
    return Chart.of(history, names, match=Axis("matches finished", whole=True), mu=Axis("TrueSkill"))


def round_dollars(usd: float) -> str:
    return money(usd).removesuffix(".00")


def spend_chart(earnings: pl.DataFrame) -> Chart:
    cost, earned = Axis("cost", round_dollars, (0,)), Axis("Earned", round_dollars, (0,))
    return Chart.of(earnings, earnings["entrant"].to_list(), cost_usd=cost, earned_usd=earned)
