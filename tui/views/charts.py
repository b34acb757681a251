"""Charts as values, which the terminal draws in dots and the report in SVG."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from string import ascii_uppercase
from typing import Self

import polars as pl

from payouts.results.value import frontier

Point = tuple[float, float]
MARKERS = "●▲■◆○△□◇▼★▽☆" + ascii_uppercase
LOG_RATIO = 10
MAX_POINTS = 400  # in one line, which is more than a screen or a page can tell apart


def marker(number: int) -> str:
    """Return the shape that tells a series from the others when there is no colour."""
    return MARKERS[number % len(MARKERS)]


@dataclass(frozen=True)
class Axis:
    label: str
    format: Callable[[float], str] = "{:,.10g}".format
    include: tuple[float, ...] = ()  # values that the axis always reaches
    whole: bool = False  # whether its ticks must be whole numbers
    is_log: bool = False


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: list[float]  # round values
    is_log: bool = False

    @classmethod
    def of(cls, values: Iterable[float], intervals: int, whole: bool = False, tight: bool = False) -> Self:
        """Return a scale that ends on ticks, or if `tight` is set, at the lowest and highest value."""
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

    @classmethod
    def of_ratios(cls, values: Sequence[float], intervals: int) -> Self:
        """Return a logarithmic scale. Its ticks are 1, 2 and 5 times each power of ten, if there is room."""
        powers = range(math.floor(math.log10(min(values))) - 1, math.ceil(math.log10(max(values))) + 2)
        for sizes in ((1, 2, 5), (1,)):
            steps = [float(f"{size}e{power}") for power in powers for size in sizes]
            ticks = steps[bisect_right(steps, min(values)) - 1 : bisect_left(steps, max(values)) + 1]
            if len(ticks) <= intervals + 2:
                break
        return cls(ticks[0], ticks[-1], ticks, is_log=True)

    def share(self, value: float) -> float:
        """Return how far along the scale a value lies, from 0 to 1."""
        if self.is_log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True, eq=False)
class Chart:
    x: Axis
    y: Axis
    series: dict[str, list[list[Point]]]  # each is a line that breaks where a value is unknown
    frontier: Sequence[Point] = ()  # a line through the best points

    @classmethod
    def of(cls, frame: pl.DataFrame, names: Sequence[str], **axes: Axis) -> "Chart":
        """Make a series for each named entrant. The two keywords name the frame's columns for x and for y."""
        series = {}
        for name in names:
            points = frame.filter(entrant=name).select(*axes).rows()
            lines = [list(line) for gap, line in groupby(points, lambda point: None in point) if not gap]
            series[name] = [line[: -1 : len(line) // MAX_POINTS + 1] + line[-1:] for line in lines]
        x, y = axes.values()
        return cls(x, y, series)

    def scales(self, across: int, up: int, tight: bool = False) -> tuple[Scale, Scale]:
        points = [point for lines in self.series.values() for line in lines for point in line]
        xs = [*(x for x, _ in points), *self.x.include]
        return (
            Scale.of_ratios(xs, across) if self.x.is_log else Scale.of(xs, across, self.x.whole, tight),
            Scale.of([*(y for _, y in points), *self.y.include], up, self.y.whole, tight),
        )


ROUND = Axis("round", whole=True)
# These are keyed by the columns of `Results.health`. A share's axis is at least 10% tall, so that a tiny
# change does not look like a trend.
HEALTH_AXES = {
    "size": Axis("Bytes", include=(0,), whole=True),
    "files": Axis("Files", include=(0,), whole=True),
    "lines": Axis("Lines", include=(0,), whole=True),
    "duplication": Axis("Duplication", "{:.0%}".format, (0, 0.1)),
    "erosion": Axis("Erosion", "{:.0%}".format, (0, 0.1)),
}
TREND_AXES = {
    "win_rate": Axis("Rounds won", "{:.0%}".format, (0, 1)),
    "lines_changed": Axis("Lines changed", include=(0,), whole=True),
    "files_left": Axis("Files left behind", include=(0,), whole=True),
    "invalid": Axis("Invalid submissions", include=(0,), whole=True),
}


def health_chart(means: pl.DataFrame, objective: str, names: Sequence[str], figure: str) -> Chart:
    return Chart.of(means.filter(objective=objective), names, round=ROUND, **{figure: HEALTH_AXES[figure]})


def score_axis(scores: pl.DataFrame) -> tuple[str, Axis]:
    """Return the column to chart, with its axis. An objective with no reference has no scale."""
    if scores["normalised"].max():
        return "normalised", Axis("Score (starter 0, reference 1)", "{:.3g}".format, (1,))
    return "score", Axis("Score", "{:,.6g}".format)


def score_chart(scores: pl.DataFrame, objective: str, names: Sequence[str]) -> Chart:
    field, axis = score_axis(own := scores.filter(objective=objective))
    return Chart.of(own, names, round=ROUND, **{field: axis})


def milestone_chart(task: pl.DataFrame, names: Sequence[str], figure: str) -> Chart:
    """`task` holds one checkpoint task's rows of `mean_milestones`."""
    across = Axis("milestone", include=(1, max(task["milestone"])), whole=True)
    return Chart.of(task, names, milestone=across, **{figure: HEALTH_AXES[figure]})


def history_chart(history: pl.DataFrame, names: Sequence[str]) -> Chart:
    return Chart.of(history, names, match=Axis("matches finished", whole=True), mu=Axis("TrueSkill"))


def round_dollars(usd: float) -> str:
    """Show as many decimals as the amount has, so that no two ticks look the same."""
    whole, _, cents = f"${usd:,.9f}".rstrip("0").partition(".")
    return f"{whole}.{cents:0<2}" if cents else whole


def spend_chart(earnings: pl.DataFrame) -> Chart:
    """Costs that differ tenfold get a logarithmic axis, on which an entrant that is free has no place."""
    names, paying = earnings["entrant"].to_list(), earnings.filter(pl.col("cost_usd") > 0)
    costs = paying["cost_usd"].to_list()
    if costs and max(costs) >= LOG_RATIO * min(costs):
        earnings, cost = paying, Axis("cost, on a log scale", round_dollars, is_log=True)
    else:
        cost = Axis("cost", round_dollars, (0,))
    chart = Chart.of(earnings, names, cost_usd=cost, earned_usd=Axis("Earned", round_dollars))
    return replace(chart, frontier=[chart.series[name][0][0] for name in frontier(earnings)])


def trend_chart(by_round: pl.DataFrame, names: Sequence[str], figure: str) -> Chart:
    return Chart.of(by_round, names, round=ROUND, **{figure: TREND_AXES[figure]})
