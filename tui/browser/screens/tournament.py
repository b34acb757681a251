"""The tabs about the tournament as a whole: standings, head to head, history, scores and code health."""

from functools import cache, partial

import polars as pl
from rich.text import Text

from arena.results.matches import RECORD
from arena.results.scores import scales
from tui.browser import drawing
from tui.browser.drawing import BAD, DIM, FAINT, GOOD, WARN, as_text, badge_column, dim, fit
from tui.browser.page import LinkColumn, PageLoader, Pane, Tab, Table, choice_tab
from tui.browser.screens.matches import by_objective, entrant_page
from tui.results import Results
from tui.views.charts import HEALTH_AXES, Scale, health_chart, history_chart, score_chart
from tui.views.columns import ENTRANT, record
from tui.views.standings import standings_view
from tui.views.tournament import ORDER_NOTE, SCORES, health_view
from tui.views.view import Column, Row, edit_columns, left

UNFINISHED = "No match is finished yet. The Live tab shows how far the run has come."


def tournament_tabs(results: Results) -> list[Tab]:
    panes = {"Standings": standings_pane, "Matrix": _matrix, "History": _history}
    tabs = [by_objective(results, title, partial(pane, results)) for title, pane in panes.items()]
    tabs += [Tab("Scores", lambda _: _scores(results))] if scales(results.store) else []
    figures = {axis.label.lower(): name for name, axis in HEALTH_AXES.items()}
    return [*tabs, choice_tab("Health", "c", "chart", figures, partial(_health, results))]


def _open(objective: str | None, row: Row, rival: str | None = None) -> PageLoader:
    return partial(entrant_page, row["entrant"], objective, None if rival == row["entrant"] else rival)


def _chance(share: float) -> str:
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def _breakdown(results: Results, objective: str | None) -> pl.DataFrame:
    """Return each entrant's record on each objective, and then against each rival from the best down."""
    finished = results.matches(objective).drop_nulls("result")
    on = finished.group_by("entrant", label=pl.format("on {}", "objective"))
    order = results.standings(objective).table.select(rival="entrant")
    against = order.join(results.head_to_head(objective), on="rival", maintain_order="left")
    parts = [
        on.agg(**RECORD).sort("label"),
        against.select("entrant", pl.format("against {}", "rival").alias("label"), *RECORD),
    ]
    return pl.concat(parts if finished["objective"].n_unique() > 1 else parts[1:])


def standings_pane(results: Results, objective: str | None) -> Pane:
    view = standings_view(results.method, objective)
    frame, notes = view.read(results)
    scale = Scale.of([*frame["low"], *frame["high"]], intervals=10)
    breakdown = _breakdown(results, objective)

    def bar(row: Row | None, width: int) -> Text:
        if row is None:
            return fit(drawing.ruler(f"{scale.low:g}", f"{scale.high:g}", width), width)
        return drawing.interval(scale, row["low"], row["mu"], row["high"], width)

    def detail(row: Row, width: int, height: int) -> list[Text]:
        parts = breakdown.filter(entrant=row["entrant"]).head(height).to_dicts()
        labels = min(max(Text(part["label"]).cell_len for part in parts), width // 2)
        chance = f"  {_chance(row['chance_best'])} chance of being the best", DIM
        lines = [Text.assemble((row["entrant"], "bold"), chance)]
        for part in parts:
            bar = drawing.record_bar(part["wins"], part["draws"], part["losses"], min(width // 4, 40))
            label = fit(as_text(dim(part["label"])), labels)
            lines.append(Text.assemble(label, "  ", bar, "  ", record(part)))
        return lines

    bars = None if "rungs" in frame else bar  # on a ladder the rungs are what to compare, and need the room
    link = partial(_open, objective)
    return Pane(Table(frame, view.columns, open=link, detail=detail, bar=bars, empty=UNFINISHED), notes=notes)


def _matrix(results: Results, objective: str | None) -> Pane:
    frame, notes = results.standings(objective)
    records = {(row["entrant"], row["rival"]): row for row in results.head_to_head(objective).to_dicts()}

    def cell(rival: str, row: Row) -> Text:
        if (met := records.get((row["entrant"], rival))) is None:
            return Text("–" if rival == row["entrant"] else "not met", FAINT)
        lead = met["wins"] - met["losses"]
        return Text(record(met), GOOD if lead > 0 else BAD if lead < 0 else WARN)

    columns = [left("Entrant", lambda row: Text.assemble((f"{row['place']} ", DIM), row["entrant"]))]
    for number, rival in enumerate(frame["entrant"], start=1):
        link = partial(_open, objective, rival=rival)
        columns.append(LinkColumn(f"{number} {rival}", partial(cell, rival), open=link))
    what = "Matches and cross-play" if results.matches(objective)["cross_play"].any() else "Matches"
    header = dim(f"{what} that the row's entrant won, drew and lost against the column's.")
    return Pane(Table(frame.with_row_index("place", 1), columns, empty=UNFINISHED), [header], notes)


def _history(results: Results, objective: str | None) -> Pane:
    (frame, notes), history = results.standings(objective), results.rating_history(objective)
    names = frame["entrant"].to_list()
    chart, latest = history_chart(history, names), history.group_by("entrant").agg(latest=pl.last("mu"))
    figures = Column("Matches", "matches", "{:,}".format), Column("After the last", "latest", "{:.1f}".format)
    frame, columns = frame.join(latest, on="entrant", maintain_order="left"), [badge_column(names), *figures]
    table = Table(frame, columns, open=partial(_open, objective), chart=lambda _: chart, empty=UNFINISHED)
    return Pane(table, notes=[ORDER_NOTE, *notes])


def _scores(results: Results) -> Pane:
    scores, notes = SCORES.read(results)
    names, key = scores["entrant"].unique().sort().to_list(), ["objective", "entrant"]
    chart = cache(lambda objective: score_chart(scores, objective, names))
    table = Table(
        scores.unique(key, keep="last", maintain_order=True),
        [badge_column(names), *edit_columns(SCORES.columns, {ENTRANT: None})],
        key,
        lambda row: _open(row["objective"], row),
        chart=lambda row: chart(row["objective"]),
        empty="No round has been played yet.",
    )
    return Pane(table, notes=notes)


def _health(results: Results, figure: str) -> Pane:
    view, key = health_view(), ["objective", "entrant"]
    means, notes = view.read(results)
    names = means["entrant"].unique().sort().to_list()
    chart = cache(lambda objective: health_chart(means, objective, names, figure))
    table = Table(
        means.unique(key, keep="last", maintain_order=True),
        [badge_column(names), *edit_columns(view.columns, {ENTRANT: None})],
        key,
        lambda row: _open(row["objective"], row),
        chart=lambda row: chart(row["objective"]),
        empty="No round has been played yet.",
    )
    header = dim(" Figures are means at the last round. The chart is of the row's objective.")
    return Pane(table, [header], notes)
