"""The tournament as a whole: standings, head to head, and history."""

from functools import partial

import polars as pl
from rich.text import Text

from arena.results.history import ORDER_NOTE
from arena.results.standings import RECORD
from tui.browser.screens.matches import by_objective, entrant_page
from tui.browser.widgets.canvas import as_text, fit
from tui.browser.widgets.marks import BAD, DIM, FAINT, GOOD, WARN, badge, interval, record_bar, ruler
from tui.browser.widgets.page import FOR_A_CHART, Cell, Column, Pane, Tab, Table, columns
from tui.browser.widgets.plot import plot
from tui.results import Results
from tui.views.charts import Scale, history_chart
from tui.views.view import Row, record, standings_columns

UNFINISHED = "No match is finished yet. The Live tab shows how far the run has come."


def tournament_tabs(results: Results) -> list[Tab]:
    panes = {"Standings": _standings, "Matrix": _matrix, "History": _history}
    return [by_objective(results, title, partial(pane, results)) for title, pane in panes.items()]


def _chance(share: float) -> str:
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def _breakdown(results: Results, objective: str | None) -> pl.DataFrame:
    """Each entrant's record on each objective, and then against each rival from the best down."""
    finished = results.matches(objective).drop_nulls("result")
    on = finished.group_by("entrant", label=pl.format("on {}", "objective"))
    order = results.standings(objective).table.select(rival="entrant")
    against = order.join(results.head_to_head(objective), on="rival", maintain_order="left")
    parts = [
        on.agg(**RECORD).sort("label"),
        against.select("entrant", pl.format("against {}", "rival").alias("label"), *RECORD),
    ]
    return pl.concat(parts if finished["objective"].n_unique() > 1 else parts[1:])


def _standings(results: Results, objective: str | None) -> Pane:
    standings = results.standings(objective)
    frame, ladder = standings.table, "rungs" in standings.table.columns
    scale = Scale.of([*frame["low"], *frame["high"]], intervals=10)
    breakdown = _breakdown(results, objective)

    def bar(row: Row | None, width: int) -> Text:
        if row is None:
            return fit(ruler(f"{scale.low:g}", f"{scale.high:g}", width), width)
        return interval(scale, row["low"], row["mu"], row["high"], width)

    def detail(row: Row, width: int, height: int) -> list[Text]:
        parts = breakdown.filter(entrant=row["entrant"]).head(height).to_dicts()
        labels = min(max(Text(part["label"]).cell_len for part in parts), width // 2)
        lines = [
            Text.assemble(
                fit(as_text(Text(part["label"], DIM)), labels),
                "  ",
                record_bar(part["wins"], part["draws"], part["losses"], min(width // 4, 40)),
                f"  {record(part)}",
            )
            for part in parts
        ]
        chance = f"  {_chance(row['chance_best'])} chance of being the best", DIM
        return [Text.assemble((row["entrant"], "bold"), chance), *lines]

    table = Table(
        frame,
        columns(standings_columns(results.method, ladder=ladder)),
        "entrant",
        lambda row: partial(entrant_page, row["entrant"], objective=objective),
        None if ladder else bar,  # the rungs are what to compare, and need the room
        detail,
        UNFINISHED,
    )
    return Pane(table, notes=standings.notes)


def _matrix(results: Results, objective: str | None) -> Pane:
    standings = results.standings(objective)
    names = standings.table["entrant"].to_list()
    records = {(row["entrant"], row["rival"]): row for row in results.head_to_head(objective).to_dicts()}

    def cell(rival: str, row: Row) -> Text:
        if (met := records.get((row["entrant"], rival))) is None:
            return Text("–" if rival == row["entrant"] else "not met", FAINT)
        lead = met["wins"] - met["losses"]
        return Text(record(met), GOOD if lead > 0 else BAD if lead < 0 else WARN)

    def against(number: int, rival: str) -> Column:
        return Column(
            f"{number} {rival}",
            partial(cell, rival),
            open=lambda row: partial(
                entrant_page,
                row["entrant"],
                objective=objective,
                rival=None if rival == row["entrant"] else rival,
            ),
        )

    first = Column("Entrant", lambda row: Text.assemble((f"{row['place']} ", DIM), row["entrant"]), True)
    grid = [first, *(against(number, rival) for number, rival in enumerate(names, start=1))]
    frame = standings.table.with_row_index("place", 1)
    lead = Text("Matches won, drawn and lost by each row's entrant against each column's.", DIM)
    return Pane(Table(frame, grid, "entrant", empty=UNFINISHED), [lead], standings.notes)


def _history(results: Results, objective: str | None) -> Pane:
    standings, history = results.standings(objective), results.rating_history(objective)
    chart = history_chart(history, standings.table["entrant"].to_list())
    latest = history.group_by("entrant").agg(latest=pl.last("mu"))
    frame = standings.table.join(latest, on="entrant", maintain_order="left").with_row_index("number")
    cells: dict[str, Cell] = {
        "Entrant": lambda row: badge(row["number"], row["entrant"]),
        "Matches": lambda row: f"{row['matches']:,}",
        "After the last": lambda row: f"{row['latest']:.1f}",
    }
    table = Table(
        frame,
        columns(cells),
        "entrant",
        lambda row: partial(entrant_page, row["entrant"], objective=objective),
        detail=lambda _, width, height: plot(chart, width, height),
        empty=UNFINISHED,
        below=FOR_A_CHART,
    )
    return Pane(table, notes=[ORDER_NOTE, *standings.notes])
