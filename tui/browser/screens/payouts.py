"""The tabs about payouts as a whole: earnings, tasks, findings, doubts and milestones."""

from dataclasses import replace
from functools import cache, partial

import polars as pl
from rich.text import Text

from payouts.results.earnings import VERDICT_COUNTS, By
from payouts.results.judging import has_queries
from payouts.results.milestones import checkpoint_totals, mean_milestones
from tui.browser import drawing
from tui.browser.drawing import ACCENT, DIM, as_text, badge_column, bold, dim, fit, gauge, score_mark
from tui.browser.page import LinkColumn, PageLoader, Pane, Tab, Table, choice_tab, one_tab
from tui.browser.screens.judging import wide_pane
from tui.browser.screens.tasks import finding_table, reasons, task_page
from tui.results import Results
from tui.views import payouts as views
from tui.views.charts import HEALTH_AXES, milestone_chart
from tui.views.columns import ENTRANT, PRICE, TASK, money, short_money
from tui.views.tournament import EROSION, LINES
from tui.views.view import Column, Columns, Row, edit_columns, left, shown_columns

SPLITS: dict[str, By | None] = {"nothing": None, "kind": "kind", "suite": "suite", "price": "price"}
# These rules earn dollars with no model. Each has a column in the earnings.
RULES = {"a random proposal": "random_usd", "the longest proposal": "longest_usd"}
CHARTED = ("erosion", "duplication", "lines", "files", "size")
VERDICT = left("Verdict", score_mark)


def earnings_tabs(results: Results) -> list[Tab]:
    tabs = [choice_tab("Earnings", "b", "split by", SPLITS, partial(_earnings, results))]
    if results.has_milestones:
        figures = {HEALTH_AXES[name].label.lower(): name for name in CHARTED}
        tabs.append(choice_tab("Milestones", "c", "chart", figures, partial(_checkpoints, results)))
    return tabs


def task_tabs(results: Results) -> list[Tab]:
    wide = [Tab("Wide tests", lambda _: wide_pane(results))] if has_queries(results.store, "wide") else []
    return [
        Tab("Verdicts", lambda _: _grid(results)),
        Tab("Findings", lambda _: _findings(results)),
        Tab("Doubts", lambda _: _doubts(results)),
        *wide,
    ]


def open_tasks(row: Row) -> PageLoader:
    return one_tab(row["entrant"], "Tasks", partial(_tasks, row["entrant"]))


def _open_task(score: Row | None) -> PageLoader | None:
    return partial(task_page, score["entrant"], score["task_id"]) if score else None


def _earnings(results: Results, by: By | None) -> Pane:
    view = views.earnings_view(by)
    frame, notes = view.read(results)
    columns, end = shown_columns(view.columns, frame), "100%"
    repeated = [views.EARNED, *sorted((c for c in columns if c.optional), key=lambda c: c.optional)]

    def detail(row: Row, width: int, height: int) -> list[Text]:
        """Repeat the columns that a narrow screen may hide."""
        said = [f"{column.heading}: {column.cell(row)}." for column in repeated if column.cell(row)]
        return [Text(" ".join(said)), *_without_a_model(row, width)]

    if frame["total_usd"].n_unique() == 1:  # the total is then shown once, above the bars
        columns = edit_columns(columns, {views.EARNED: views.EARNED_ALONE})
        end = short_money(frame["total_usd"][0])
    key = [by, "entrant"] if by else ["entrant"]
    table = Table(frame, columns, key, open_tasks, detail, bar=partial(_bar, end), bar_after=len(key) - 1)
    return Pane(table, notes=notes)


def _bar(end: str, row: Row | None, width: int) -> Text:
    if row is None:
        return fit(drawing.ruler("0", end, width) or Text(end), width, right=True)
    earned, low, high = (row[name] / row["total_usd"] for name in ("earned_usd", "low_usd", "high_usd"))
    return gauge(earned, width, low, high)


def _without_a_model(row: Row, width: int) -> list[Text]:
    """Compare an entrant with the rules that choose among a manager task's proposals."""
    if not (total := row["manager_total_usd"]):
        return [dim("With no model, these tasks earn $0.00.")]
    amounts = [(row["entrant"], row["manager_earned_usd"], ACCENT)]
    amounts += [(name, row[column], DIM) for name, column in RULES.items()]
    lines = [bold(f"Manager tasks are worth {money(total)}. The two rules need no model:")]
    for name, usd, style in amounts:
        bar = gauge(usd / total, min(width - 40, 50), style=style)
        lines.append(Text.assemble(fit(as_text(name), 22), "  ", bar, f"  {money(usd):>12}"))
    return lines


def _grid(results: Results) -> Pane:
    earnings, notes = results.earnings()
    tasks = results.task_scores().group_by("task_id", maintain_order=True)
    scores = pl.struct("entrant", "task_id", *VERDICT_COUNTS)
    frame = tasks.agg(pl.first("task", "suite", "kind", "price_usd"), scores=scores)

    def column(name: str) -> LinkColumn:
        def score(row: Row) -> Row | None:
            return next((score for score in row["scores"] if score["entrant"] == name), None)

        return LinkColumn(name, score, score_mark, "left", open=lambda row: _open_task(score(row)))

    return Pane(Table(frame, [TASK, PRICE, *map(column, earnings["entrant"])], ["task_id"]), notes=notes)


def _findings(results: Results) -> Pane:
    view = views.findings_view()
    table = replace(finding_table(results.findings(), view.columns, view.empty), open=_open_task)
    return Pane(table, [dim("A blocking finding keeps a paid patch out of the mergeable dollars.")])


def _doubts(results: Results) -> Pane:
    table = finding_table(results.doubts(), views.DOUBTS.columns, views.DOUBTS.empty)
    header = dim("These tasks may be unfair, or too easily passed. Their dollars still count.")
    return Pane(table, [header] if table.frame.height else [])


def _verdict_table(results: Results, name: str, frame: pl.DataFrame, columns: Columns) -> Table:
    why = cache(partial(reasons, results, name))
    return Table(frame, columns, ["task_id"], _open_task, lambda row, *_: why(row["task_id"]))


def _tasks(name: str, results: Results) -> Pane:
    frame = results.task_scores().filter(entrant=name).sort("price_usd", descending=True, maintain_order=True)
    word = pl.when(pl.col("graded") == 0).then(pl.lit("ungraded")).when(pl.col("passes") > 0)
    frame = frame.with_columns(word=word.then(pl.lit("paid")).otherwise(pl.lit("failed")))  # for the filter
    columns = [TASK, left("Kind", "kind"), PRICE, VERDICT, Column("Spent", "spent_usd", money)]
    table = _verdict_table(results, name, frame, columns)
    return Pane(replace(table, below=0.25), notes=results.earnings().notes)


def _paid_mark(score: Row) -> Text:
    """Show what was paid, mergeable or not. It is a tick or a cross only once every attempt is graded."""
    if score["passes"]:
        return Text("✓", drawing.GOOD) if score["passes"] == score["attempts"] else Text("~", drawing.WARN)
    return Text("✗", drawing.BAD) if score["graded"] == score["attempts"] else dim("·")


def _paid_marks(scores: list[Row]) -> Text:
    return Text(" " if len(scores) <= 8 else "").join(map(_paid_mark, scores))


def _checkpoints(results: Results, figure: str) -> Pane:
    means, notes = views.MILESTONES.read(results)
    names = means["entrant"].unique().sort().to_list()
    chart = cache(lambda **task: milestone_chart(means.filter(**task), names, figure))
    paid = left("Paid", "scores", _paid_marks)
    earned = Column("Earned", views.amounts("earned_usd", " of ", "price_usd"))
    table = Table(
        checkpoint_totals(means),
        [badge_column(names), left("Task", "checkpoint"), paid, earned, LINES, EROSION],
        ["suite", "checkpoint", "entrant"],
        lambda row: one_tab(row["checkpoint"], "Milestones", partial(_milestones, row)),
        chart=lambda row: chart(suite=row["suite"], checkpoint=row["checkpoint"]),
    )
    return Pane(table, [dim(" Figures are of the latest code. The chart is of the row's task.")], notes)


def _milestones(task: Row, results: Results) -> Pane:
    name, checkpoint = task["entrant"], task["checkpoint"]
    theirs = results.milestones().filter(entrant=name, suite=task["suite"], checkpoint=checkpoint)
    short_name = replace(views.MILESTONE, format=lambda task: task.removeprefix(f"{checkpoint}/"))
    changes = {views.MILESTONE: short_name, ENTRANT: None, views.RESULT: VERDICT}
    columns = edit_columns(views.MILESTONES.columns, changes)
    table = _verdict_table(results, name, mean_milestones(theirs), columns)
    header = dim(f" {name} · each milestone continues its code from the one before")
    return Pane(table, [header], views.milestone_notes(theirs, results))
