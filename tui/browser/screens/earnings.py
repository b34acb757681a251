"""Payouts as a whole: earned of the total, earned against spent, and every task by every entrant."""

from collections.abc import Callable
from functools import cache, partial

import polars as pl
from rich.text import Text

from payouts.results.earnings import By
from payouts.results.judging import cost_note, has_queries
from tui.browser.screens.findings import doubts_pane, findings_pane
from tui.browser.screens.judging import wide_pane
from tui.browser.screens.tasks import reasons, task_page
from tui.browser.widgets.canvas import as_text, fit
from tui.browser.widgets.marks import ACCENT, DIM, badge, gauge, ruler, score_mark
from tui.browser.widgets.page import (
    FOR_A_CHART,
    Cell,
    Column,
    Page,
    PageLoader,
    Pane,
    Tab,
    Table,
    choosing,
    columns,
)
from tui.browser.widgets.plot import plot
from tui.results import Results
from tui.views.charts import spend_chart
from tui.views.view import TEXT_HEADINGS, Row, earnings_columns, money, whole

SPLITS: dict[str, By | None] = {"nothing": None, "kind": "kind", "suite": "suite", "price": "price"}
# What earns dollars with no model, and the column of the earnings that says how many.
FLOORS = {"a random proposal": "random_usd", "the longest proposal": "longest_usd"}
# A narrow screen has these below the table. The last gives way first.
SPARE = ("95% interval", "Ungraded", "Unchecked", "Best of k")
SPARE_IF_SPLIT = (*SPARE, "Passed", "Cost", "Net")


def earnings_tabs(results: Results) -> list[Tab]:
    views: dict[str, Callable[[Results], Pane]] = {
        "verdicts": _grid,
        "findings": partial(findings_pane, open=_open_task),
        "doubts": doubts_pane,
    }
    if has_queries(results.store, "wide"):
        views["wide tests"] = wide_pane
    return [
        choosing("Earnings", "b", "split by", SPLITS, partial(_earnings, results)),
        Tab("Spend", lambda _: _spend(results)),
        choosing("Tasks", "v", "view", views, lambda view: view(results)),
    ]


def _open(row: Row) -> PageLoader:
    return partial(earner_page, row["entrant"])


def _open_task(row: Row) -> PageLoader:
    return partial(task_page, row["entrant"], row["task_id"])


def _earnings(results: Results, by: By | None) -> Pane:
    earnings = results.earnings(by)
    frame = earnings.table.with_columns(key=pl.concat_str("entrant", *[by] if by else [], separator="\n"))
    cells, spare = earnings_columns(frame.to_dicts(), by), SPARE_IF_SPLIT if by else SPARE

    def detail(row: Row, width: int, height: int) -> list[Text]:
        said = [
            f"{name}: {text}" for name in ("Earned", *spare) if name in cells and (text := cells[name](row))
        ]
        return [Text(". ".join(said) + "."), *_floors(row, width)]

    shown, end = dict(cells), "100%"
    if frame["total_usd"].n_unique() == 1:  # it is then said once, above the bars
        shown["Earned"], end = lambda row: whole(row["earned_usd"]), whole(frame["total_usd"][0])
    table = Table(
        frame, columns(shown, TEXT_HEADINGS), "key", _open, partial(_bar, end), detail, spare=spare[::-1]
    )
    return Pane(table, notes=earnings.notes)


def _bar(end: str, row: Row | None, width: int) -> Text:
    if row is None:
        return fit(ruler("0", end, width) or Text(end), width, right=True)
    earned, low, high = (row[name] / row["total_usd"] for name in ("earned_usd", "low_usd", "high_usd"))
    return gauge(earned, width, low, high)


def _floors(row: Row, width: int) -> list[Text]:
    """What takes no model at all: choosing among a manager task's proposals by a rule."""
    if not (total := row["manager_total_usd"]):
        return [Text("With no model, these tasks earn $0.00.", DIM)]
    amounts = [(row["entrant"], row["manager_earned_usd"], ACCENT)]
    amounts += [(name, row[column], DIM) for name, column in FLOORS.items()]
    return [
        Text(f"Of the {money(total)} in manager tasks, against floors that need no model:", "bold"),
        *(
            Text.assemble(
                fit(as_text(name), 22),
                "  ",
                gauge(usd / total, min(width - 40, 50), style=style),
                f"  {money(usd):>12}",
            )
            for name, usd, style in amounts
        ),
    ]


def _spend(results: Results) -> Pane:
    earnings = results.earnings()
    chart = spend_chart(earnings.table)
    cells: dict[str, Cell] = {
        "Entrant": lambda row: badge(row["number"], row["entrant"]),
        "Earned": lambda row: money(row["earned_usd"]),
        "Cost": lambda row: money(row["cost_usd"]),
        "Net": lambda row: money(row["net_usd"]),
    }
    frame = earnings.table.with_row_index("number")
    table = Table(
        frame, columns(cells), "entrant", _open, detail=lambda _, *size: plot(chart, *size), below=FOR_A_CHART
    )
    return Pane(table, notes=[*cost_note(results.store), *earnings.notes])


def _grid(results: Results) -> Pane:
    earnings = results.earnings()
    tasks = results.task_scores().group_by("task_id", maintain_order=True)
    frame = tasks.agg(
        pl.first("task", "suite", "kind", "price_usd"),
        scores=pl.struct("entrant", "passes", "graded", "attempts", "mergeable", "unchecked"),
    )

    def column(name: str) -> Column:
        def score(row: Row) -> Row | None:
            return next((score for score in row["scores"] if score["entrant"] == name), None)

        return Column(
            name,
            lambda row: score_mark(score(row)),
            words=True,
            open=lambda row: partial(task_page, name, row["task_id"]) if score(row) else None,
        )

    grid = [
        Column("Task", lambda row: row["task"], words=True),
        Column("Price", lambda row: whole(row["price_usd"])),
        *map(column, earnings.table["entrant"]),
    ]
    return Pane(Table(frame, grid, "task_id"), notes=earnings.notes)


def earner_page(name: str, results: Results) -> Page:
    def tasks(_: int) -> Pane:
        frame = results.task_scores().filter(entrant=name)
        word = pl.when(pl.col("graded") == 0).then(pl.lit("ungraded")).when(pl.col("passes") > 0)
        frame = frame.with_columns(word=word.then(pl.lit("paid")).otherwise(pl.lit("failed")))
        cells: dict[str, Cell] = {
            "Task": lambda row: row["task"],
            "Kind": lambda row: row["kind"],
            "Price": lambda row: whole(row["price_usd"]),
            "Verdict": score_mark,
            "Spent": lambda row: money(row["spent_usd"]),
        }
        why = cache(partial(reasons, results, name))
        table = Table(
            frame.sort("price_usd", descending=True, maintain_order=True),
            columns(cells, words=("Kind", "Verdict")),
            "task_id",
            lambda row: partial(task_page, name, row["task_id"]),
            detail=lambda row, *_: why(row["task_id"]),
            below=0.25,
        )
        return Pane(table, notes=results.earnings().notes)

    return Page(name, [Tab("Tasks", tasks)])
