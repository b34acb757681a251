"""Chooses the charts of the report, and draws each as an SVG file of its own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from tui.results import Results
from tui.views import charts, losses, payouts, tournament
from tui.views.charts import Chart

# The legend comes from the first chart, which has every entrant.
ROUND_CHARTS = ("size", "files", "duplication", "erosion")
MILESTONE_CHARTS = ("lines", "files", "duplication", "erosion")


@dataclass(frozen=True)
class Intervals:
    axis: charts.Axis
    rows: list[tuple[str, float, float, float]]  # each entrant's name, low end, figure and high end


@dataclass(frozen=True)
class ReportCharts:
    """An entrant has the same marker in every chart of a tournament, and in every chart of payouts."""

    results: Results

    @property
    def _players(self) -> list[str]:
        ranked = self.results.standings().table["entrant"].to_list()
        return [*ranked, *sorted(set(self.results.matches()["entrant"]) - set(ranked))]

    def history(self) -> Chart:
        return charts.history_chart(
            self.results.rating_history(), self.results.standings().table["entrant"].to_list()
        )

    def spend(self) -> Chart:
        return charts.spend_chart(self.results.earnings().table)

    def health(self) -> dict[str, list[Chart]]:
        means = tournament.health_view().read(self.results)[0].drop_nulls("files")
        return {
            objective: [charts.health_chart(means, objective, self._players, name) for name in ROUND_CHARTS]
            for objective in means["objective"].unique(maintain_order=True)
        }

    def scores(self) -> dict[str, Chart]:
        scores = self.results.scores().table
        objectives = scores["objective"].unique(maintain_order=True)
        return {objective: charts.score_chart(scores, objective, self._players) for objective in objectives}

    def trends(self) -> list[Chart]:
        by_round = losses.BY_ROUND.read(self.results)[0]
        return [
            charts.trend_chart(by_round, self._players, name) for name in charts.TREND_AXES if by_round.height
        ]

    def checkpoints(self) -> list[tuple[pl.DataFrame, list[Chart]]]:
        """Return the scores and the charts of each checkpoint task."""
        ranked = self.results.earnings().table["entrant"].to_list()
        return [
            (
                task.sort("milestone"),
                [charts.milestone_chart(task, ranked, name) for name in MILESTONE_CHARTS],
            )
            for task in payouts.MILESTONES.read(self.results)[0].partition_by("suite", "checkpoint")
        ]

    def named(self) -> dict[str, Chart | Intervals]:
        """Return every chart that has something to show, by a name that is safe for a file."""
        found: dict[str, Chart | Intervals] = {}
        for title, chart in self._titled():
            name = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")[:100]
            if chart.rows if isinstance(chart, Intervals) else any(chart.series.values()):
                found[f"{name}-{len(found)}" if name in found else name] = chart
        return found

    def _titled(self) -> Iterator[tuple[str, Chart | Intervals]]:
        results = self.results
        rating = charts.Axis("Elo" if results.method == "elo" else "TrueSkill")
        for objective in (None, *(results.objectives if results.objectives[1:] else ())):
            rows = results.standings(objective).table.select("entrant", "low", "mu", "high").rows()
            yield f"standings {objective or ''}", Intervals(rating, rows)
        rows = results.earnings().table.select("entrant", "low_usd", "earned_usd", "high_usd").rows()
        yield "earnings", Intervals(charts.Axis("Earned", charts.round_dollars, (0,)), rows)
        yield from (("spend", self.spend()), ("rating history", self.history()))
        yield from ((f"scores {objective}", chart) for objective, chart in self.scores().items())
        groups = {"rounds": self.trends(), **{f"health {name}": each for name, each in self.health().items()}}
        groups |= {f"milestones {t['suite'][0]} {t['checkpoint'][0]}": each for t, each in self.checkpoints()}
        yield from ((f"{title} {chart.y.label}", chart) for title, each in groups.items() for chart in each)
