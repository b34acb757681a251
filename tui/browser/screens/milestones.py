"""Checkpoint tasks: which milestones each entrant was paid for, and what became of its code."""

from collections.abc import Sequence
from functools import cache, partial

import polars as pl
from rich.text import Text

from tui.browser.screens.tasks import reasons, task_page
from tui.browser.widgets.marks import DIM, MOODS, badge, score_mark
from tui.browser.widgets.page import FOR_A_CHART, Cell, Page, Pane, Tab, Table, choosing, columns
from tui.browser.widgets.plot import plot
from tui.results import Results
from tui.views.charts import Chart
from tui.views.health import CODE_COLUMNS, FIGURES
from tui.views.milestones import mean_milestones, milestone_chart, milestone_notes
from tui.views.view import Row, whole

CHARTED = ("erosion", "duplication", "lines", "files", "size")
MARKS = {"good": "✓", "bad": "✗", "even": "~", "quiet": "·"}


def milestone_tabs(results: Results) -> list[Tab]:
    charts = {FIGURES[name].label.lower(): name for name in CHARTED}
    tab = choosing("Milestones", "c", "chart", charts, partial(_overview, results))
    return [tab] if results.has_milestones else []


def _mood(score: Row) -> str:
    """It tells what was paid, mergeable or not, and is good or bad only once every attempt is graded."""
    if score["passes"]:
        return "good" if score["passes"] == score["attempts"] else "even"
    return "bad" if score["graded"] == score["attempts"] else "quiet"


def _marks(scores: Sequence[Row]) -> Text:
    moods = [*map(_mood, scores)]
    return Text(" " if len(moods) <= 8 else "").join(Text(MARKS[mood], MOODS[mood]) for mood in moods)


def _overview(results: Results, figure: str) -> Pane:
    means = mean_milestones(results.milestones())
    names = means["entrant"].unique().sort().to_list()
    frame = (
        means.group_by("suite", "checkpoint", "entrant")
        .agg(
            pl.sum("earned_usd", "price_usd"),
            pl.col(*FIGURES).filter(pl.col("files").is_not_null()).last(),
            scores=pl.struct("passes", "graded", "attempts"),
        )
        .sort("suite", "checkpoint", -pl.col("earned_usd"), "entrant")
        .with_columns(key=pl.concat_str("suite", "checkpoint", "entrant", separator="\n"))
    )

    @cache
    def chart(suite: str, checkpoint: str) -> Chart:
        return milestone_chart(means.filter(suite=suite, checkpoint=checkpoint), names, figure)

    cells: dict[str, Cell] = {
        "Entrant": lambda row: badge(names.index(row["entrant"]), row["entrant"]),
        "Task": lambda row: row["checkpoint"],
        "Paid": lambda row: _marks(row["scores"]),
        "Earned": lambda row: f"{whole(row['earned_usd'])} of {whole(row['price_usd'])}",
        **{heading: CODE_COLUMNS[heading] for heading in ("Lines", "Erosion")},
    }
    table = Table(
        frame,
        columns(cells, words=("Task", "Paid")),
        "key",
        lambda row: partial(checkpoint_page, row["entrant"], row["suite"], row["checkpoint"]),
        detail=lambda row, *size: plot(chart(row["suite"], row["checkpoint"]), *size),
        below=FOR_A_CHART,
    )
    lead = Text(" Figures are of the latest code. The chart is of the row's task.", DIM)
    return Pane(table, [lead], milestone_notes(results.milestones(), results.stored_jobs))


def checkpoint_page(name: str, suite: str, checkpoint: str, results: Results) -> Page:
    def milestones(_: int) -> Pane:
        theirs = results.milestones().filter(entrant=name, suite=suite, checkpoint=checkpoint)
        cells: dict[str, Cell] = {
            "Milestone": lambda row: row["task"].removeprefix(f"{checkpoint}/"),
            "Price": lambda row: whole(row["price_usd"]),
            "Verdict": score_mark,
            **CODE_COLUMNS,
        }
        why = cache(partial(reasons, results, name))
        table = Table(
            mean_milestones(theirs),
            columns(cells, words=("Verdict",)),
            "task_id",
            lambda row: partial(task_page, name, row["task_id"]),
            detail=lambda row, *_: why(row["task_id"]),
        )
        lead = Text(f" {name} · each milestone continues its code from the one before", DIM)
        return Pane(table, [lead], milestone_notes(theirs, results.stored_jobs))

    return Page(checkpoint, [Tab("Milestones", milestones)])
