"""The tabs that say why entrants lost. Each figure opens the attempts or the rounds that it counts."""

from collections.abc import Mapping
from functools import partial

import polars as pl
from rich.text import Text

from tui.browser.drawing import badge_column, bold, dim, result_word
from tui.browser.page import LinkColumn, PageLoader, Pane, Tab, Table, choice_tab, one_tab
from tui.browser.screens.matches import by_objective
from tui.browser.screens.rounds import round_page
from tui.browser.screens.tasks import task_page
from tui.results import Results
from tui.text import plain
from tui.views import losses as views
from tui.views.charts import TREND_AXES, trend_chart
from tui.views.columns import ENTRANT, OBJECTIVE, WHY, number, short_id
from tui.views.view import Column, Row, View, edit_columns, left

ALL = pl.lit(True)
FAILURES_IN = {
    views.LOST: ALL,
    **{column: pl.col("cause") == cause for cause, column in views.BY_CAUSE.items()},
    views.UNTESTED: ~pl.col("tested"),
}
ROUNDS_IN = {
    views.WON: ALL,
    views.AFTER_LOSS: pl.col("after_loss"),
    views.COMEBACKS: (pl.col("was_behind") & pl.col("match_result").is_not_null()).any().over("match_id"),
    views.STREAK: pl.max("streak").over("match_id") == pl.max("streak"),
    views.INVALID: pl.col("is_invalid"),
    views.LINES: pl.col("lines_changed") > 0,
    views.FILES: pl.col("files_added") + pl.col("files_deleted") > 0,
}
ROUND_COLUMNS = (
    OBJECTIVE,
    left("Match", "match_id", short_id),
    Column("Round", "round"),
    left("Result", "result", result_word),
    Column("Lines", "lines_changed", number(",")),
    Column("New files", "files_added", number(",")),
    left("Remarks", lambda row: "could not compete" if row["is_invalid"] else ""),
)


def loss_tabs(results: Results) -> list[Tab]:
    tabs = [Tab("Losses", lambda _: _losses(results))] if results.has_payouts else []
    if results.stored_matches.height:
        charts = {axis.label.lower(): name for name, axis in TREND_AXES.items()}
        tabs.append(by_objective(results, "Trends", partial(_trends, results)))
        tabs.append(choice_tab("By round", "c", "chart", charts, partial(_by_round, results)))
    return tabs


def _linked(view: View, parts: Mapping[Column, pl.Expr], title: str, load: partial[Pane]) -> list[Column]:
    def link(column: Column) -> LinkColumn:
        def open(row: Row) -> PageLoader:
            name = f"{row['entrant']}: {column.heading.lower()}"
            return one_tab(name, title, partial(load, row["entrant"], parts[column]))

        return LinkColumn(**vars(column), open=open, narrowest=len(column.heading))

    return edit_columns(view.columns, {column: link(column) for column in parts})


def _losses(results: Results) -> Pane:
    frame, notes = views.LOSSES.read(results)
    columns = _linked(views.LOSSES, FAILURES_IN, "Failures", partial(_failures))
    return Pane(Table(frame, columns, empty=views.LOSSES.empty), [dim("Dollars lost, by cause.")], notes)


def _failures(name: str, which: pl.Expr, results: Results) -> Pane:
    def detail(row: Row, *_: int) -> list[Text]:
        return [bold(plain(f"{row['task']}, attempt {row['attempt']}")), Text(plain(row["reason"][:1000]))]

    table = Table(
        results.failures().filter(entrant=name).filter(which),
        edit_columns(views.FAILURES.columns, {ENTRANT: None, WHY: None}),
        ["task_id", "attempt"],
        lambda row: partial(task_page, name, row["task_id"], attempt=row["attempt"]),
        detail,
        empty="There are none.",
        below=0.25,
    )
    return Pane(table)


def _trends(results: Results, objective: str | None) -> Pane:
    frame, notes = (view := views.trends_view(objective)).read(results)
    columns = _linked(view, ROUNDS_IN, "Rounds", partial(_rounds, objective))
    return Pane(Table(frame, columns, empty=view.empty), notes=notes)


def _by_round(results: Results, figure: str) -> Pane:
    frame = views.BY_ROUND.read(results)[0]
    names = frame["entrant"].unique(maintain_order=True).to_list()
    chart = trend_chart(frame, names, figure)

    def open(row: Row) -> PageLoader:
        rounds = partial(_rounds, None, row["entrant"], pl.col("age") == row["round"])
        return one_tab(f"{row['entrant']}: round {row['round']}", "Rounds", rounds)

    columns = edit_columns(views.BY_ROUND.columns, {ENTRANT: badge_column(names)})
    return Pane(Table(frame, columns, ["entrant", "round"], open, chart=lambda _: chart))


def _rounds(objective: str | None, name: str, which: pl.Expr, results: Results) -> Pane:
    frame = views.of_objective(results, objective).filter(entrant=name).filter(which)

    def open(row: Row) -> PageLoader:
        return partial(round_page, row["match_id"], row["round"], follow=row["side"])

    return Pane(Table(frame, ROUND_COLUMNS, ["match_id", "round"], open, empty="There are none."))
