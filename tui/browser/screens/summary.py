"""The tabs that the browser opens on: the conclusion with a buyer's table, and how the results were made."""

from functools import partial

from rich.text import Text

from payouts.results.judging import cost_note
from tui.browser.drawing import ACCENT, GOOD, WARN, badge_column, bold, dim, lines_of
from tui.browser.page import Block, Document, Pane, Tab, Table, choice_tab
from tui.browser.screens.payouts import open_tasks
from tui.browser.screens.tournament import standings_pane
from tui.results import Results
from tui.text import plain
from tui.views.charts import spend_chart
from tui.views.columns import COST, money
from tui.views.conclusion import TITLES, VALUE
from tui.views.runs import ENTRANTS
from tui.views.view import Column, Row, shown_columns


def summary_tabs(results: Results) -> list[Tab]:
    has = {"dollars": results.has_payouts, "rating": results.stored_matches.height}
    boards = {TITLES[name].lower(): name for name in has if has[name]}
    summary = choice_tab("Summary", "s", "scoreboard", boards, partial(_summary, results))
    spend = [Tab("Spend", lambda _: _spend(results))] if results.has_payouts else []
    return [summary, *spend, Tab("Setup", lambda _: _setup(results))]


def _summary(results: Results, scoreboard: str) -> Pane:
    """The other scoreboard has only its headline, so that this one fits on a small screen."""
    header, conclusions = [], results.conclusions()
    for each in sorted(conclusions, key=lambda each: each.scoreboard != scoreboard):
        is_chosen = each.scoreboard == scoreboard
        title = "" if is_chosen and len(conclusions) == 1 else f"{TITLES[each.scoreboard]}: "
        headline = plain(each.headline), f"bold {GOOD if each.is_clear else WARN}"
        header.append(
            Text.assemble((title, "bold"), headline, " ", plain(" ".join(each.sentences)) * is_chosen)
        )
    header = header or [dim("There is no conclusion yet. It takes two entrants with results.")]
    if scoreboard == "rating":
        return Pane(standings_pane(results, None).body, header, results.standings().notes)
    frame, notes = VALUE.read(results)
    detail = partial(_hidden_columns, shown_columns(VALUE.columns, frame))
    table = Table(frame, VALUE.columns, open=open_tasks, detail=detail, below=0.1)
    return Pane(table, header, [*results.earnings().notes, *notes])


def _hidden_columns(columns: list[Column], row: Row, *_: int) -> list[Text]:
    """Repeat the columns that a narrow screen may hide."""
    hidden = sorted((column for column in columns if column.optional), key=lambda column: -column.optional)
    return [dim(" ".join(f"{column.heading}: {column.cell(row)}." for column in hidden if column.cell(row)))]


def _spend(results: Results) -> Pane:
    frame, notes = results.earnings()
    chart, entrant = spend_chart(frame), badge_column(frame["entrant"].to_list())
    columns = [entrant, Column("Earned", "earned_usd", money), COST, Column("Net", "net_usd", money)]
    table = Table(frame, columns, open=open_tasks, chart=lambda _: chart)
    return Pane(table, notes=[*notes, *cost_note(results.store)])


def _setup(results: Results) -> Pane:
    facts = [line for fact, value in results.study().iter_rows() for line in lines_of(f"{fact}: {value}")]
    blocks = [Block(Text("The study", f"bold {ACCENT}"), facts)]
    for row in results.entrants().to_dicts():
        settings = (
            f"{column.heading}: {row[name]}"
            for column in ENTRANTS.columns[1:]
            if row[name := str(column.value)]
        )
        blocks.append(
            Block(bold(plain(row["entrant"])), [line for text in settings for line in lines_of(text)])
        )
    return Pane(Document(blocks))
