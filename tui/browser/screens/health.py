"""Whether each entrant's code rots."""

from functools import cache, partial

import polars as pl
from rich.text import Text

from tui.browser.screens.matches import entrant_page
from tui.browser.widgets.marks import DIM, badge
from tui.browser.widgets.page import FOR_A_CHART, Cell, Pane, Tab, Table, choosing, columns
from tui.browser.widgets.plot import plot
from tui.results import Results
from tui.views.charts import Chart
from tui.views.health import FIGURES, HEALTH_COLUMNS, health_chart, health_notes, mean_health


def health_tab(results: Results) -> Tab:
    charts = {axis.label.lower(): name for name, axis in FIGURES.items()}
    return choosing("Health", "c", "chart", charts, partial(_health, results))


def _health(results: Results, figure: str) -> Pane:
    means = mean_health(health := results.health())
    names = means["entrant"].unique().sort().to_list()

    @cache
    def chart(objective: str) -> Chart:
        return health_chart(means, objective, names, figure)

    cells: dict[str, Cell] = {
        "Entrant": lambda row: badge(names.index(row["entrant"]), row["entrant"]),
        "Objective": lambda row: row["objective"],
        "Round": lambda row: str(row["round"]),
        **HEALTH_COLUMNS,
    }
    latest = means.unique(["objective", "entrant"], keep="last", maintain_order=True)
    table = Table(
        latest.with_columns(row_id=pl.format("{} {}", "objective", "entrant")),
        columns(cells, words=("Objective",)),
        "row_id",
        lambda row: partial(entrant_page, row["entrant"], objective=row["objective"]),
        detail=lambda row, width, height: plot(chart(row["objective"]), width, height),
        empty="No round has been played yet.",
        below=FOR_A_CHART,
    )
    lead = Text(" Means over matches, at the last round played. The chart is of its objective.", DIM)
    return Pane(table, [lead], health_notes(health))
