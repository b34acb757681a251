"""An entrant's matches, and one match's rounds."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial

import polars as pl
from rich.text import Text

from arena.money import NANOS
from arena.results.rounds import TITLE, round_places, round_result
from arena.words import counted
from tui.browser.screens.rounds import mishaps, round_page
from tui.browser.widgets.canvas import as_text, fit
from tui.browser.widgets.marks import BAD, DIM, badge, result_word, timeline
from tui.browser.widgets.page import FOR_A_CHART, Cell, Page, Pane, Tab, Table, choosing, columns
from tui.browser.widgets.plot import plot
from tui.results import Results
from tui.views.charts import Axis, Chart, round_dollars
from tui.views.health import FIGURES, ROUND, health_notes
from tui.views.view import RESULTS, SHORT_ID, Row, last_line, money, stop_words

# A round that only one side could play goes to it whole.
WALKOVER = pl.col("result").replace_strict({"win": 1, "loss": 0}, default=None)
GAMES_WON = pl.when(pl.col("games") > 0).then(pl.col("wins") / pl.col("games")).otherwise(WALKOVER)
# What a match's chart can show, from the columns of `Results.rounds` and `Results.health`.
MEASURES = {
    Axis("Games won", "{:.0%}".format, (0, 1)): GAMES_WON,
    Axis("Cost", round_dollars, (0,)): pl.col("cost_usd"),
    Axis("Steps", include=(0,), whole=True): pl.when(pl.col("stop").is_not_null()).then("steps"),
    **{axis: pl.col(name) for name, axis in FIGURES.items()},
}


def by_objective(
    results: Results, title: str, load: Callable[[str | None], Pane], first: str | None = None
) -> Tab:
    """A tab whose pane is of all objectives, or where there are several, of one."""
    names = results.objectives if len(results.objectives) > 1 else []
    options = {"all objectives": None, **{name: name for name in names}}
    return choosing(title, "o", "objective", options, load, names.index(first) + 1 if first in names else 0)


def _cost(row: Row) -> str:
    return money(None if row["unpriced_calls"] else row["nanos"] / NANOS)


def entrant_page(name: str, results: Results, objective: str | None = None, rival: str | None = None) -> Page:
    tab = by_objective(results, "Matches", partial(_matches, results, name, rival), objective)
    return Page(f"{name} v {rival}" if rival else name, [tab])


def _matches(results: Results, name: str, rival: str | None, objective: str | None) -> Pane:
    matches = results.matches(objective)
    own, others = matches.filter(entrant=name), matches.filter(pl.col("entrant") != name)
    if rival:
        own = own.join(others.filter(entrant=rival), on="match_id", how="semi", maintain_order="left")
    rivals = others.join(own, on="match_id", how="semi", maintain_order="left").group_by("match_id")
    frame = (
        own.join(
            rivals.agg(rivals=pl.col("entrant").str.join(", "), theirs=pl.max("score")),
            on="match_id",
            maintain_order="left",
        )
        .join(
            round_places(results.store, own["entrant_id"].unique().to_list()),
            on="match_id",
            how="left",
            maintain_order="left",
        )
        # So that the filter finds the word that is shown.
        .with_columns(word=pl.col("result").replace(RESULTS), title=TITLE)
    )
    cells: dict[str, Cell] = {
        "Against": lambda row: row["rivals"],
        "Objective": lambda row: row["title"],
        "Result": lambda row: result_word(row["result"]),
        "Score": lambda row: f"{row['score']}–{row['theirs']}",
        "Rounds": lambda row: timeline(
            [round_result(row["side"], places) for places in row["places"] or ()], row["rounds"]
        ),
        "Cost": _cost,
    }
    causes = cache(partial(_causes, results))
    table = Table(
        frame,
        columns(cells, words=("Objective", "Result")),
        "match_id",
        lambda row: partial(match_page, row["match_id"], follow=row["side"]),
        detail=lambda row, width, height: causes(row["match_id"]),
    )
    return Pane(table)


def _causes(results: Results, match_id: str) -> list[Text]:
    """For each side, how its games went and what went wrong."""
    lines = []
    for (side, name), rounds in results.rounds(match_id).group_by("side", "entrant", maintain_order=True):
        valid, broken = rounds.filter(pl.col("invalid").is_null()), rounds.drop_nulls("invalid")
        faults = [f"forfeited {counted(int(n), 'game')}" for n in [valid["forfeits"].sum()] if n]
        stops = Counter(stop for stop in rounds["stop"] if stop not in (None, "done"))
        faults += [f"{stop_words(stop)} in {counted(n, 'round')}" for stop, n in stops.most_common()]
        for first in broken.head(1).to_dicts():
            reason = last_line(first["invalid"])
            faults += [
                f"could not compete in {counted(broken.height, 'round')}, first in {first['round']}: {reason}"
            ]
        won = f" won {rounds['wins'].sum():,} of {counted(int(valid['games'].sum()), 'game')}"
        lines.append(Text.assemble(badge(side, name), won, *((f"; {fault}", BAD) for fault in faults)))
    return lines or [Text("It has not begun.", DIM)]


def match_page(match_id: str, results: Results, follow: int = 0) -> Page:
    sides = results.sides(match_id).with_columns(title=TITLE).to_dicts()
    charts = {axis.label.lower(): axis for axis in MEASURES}
    tab = choosing("Rounds", "c", "chart", charts, partial(_rounds, results, sides, follow))
    return Page(sides[0]["title"], [tab])


def _rounds(results: Results, sides: Sequence[Row], follow: int, axis: Axis) -> Pane:
    match_id, names = sides[0]["match_id"], [side["entrant"] for side in sides]
    rounds, of_code = results.rounds(match_id), axis in FIGURES.values()
    measured = results.health(match_id) if of_code else rounds
    chart = Chart.of(measured.with_columns(value=MEASURES[axis]), names, round=ROUND, value=axis)
    width = min(max(Text(name).cell_len for name in names) + 2, 50 - min(sides[0]["rounds"], 25))
    lead = [
        Text.assemble(
            " ",
            fit(as_text(badge(number, side["entrant"])), width),
            "  ",
            timeline(rounds.filter(side=number)["result"].to_list(), side["rounds"], most=25),
            "  ",
            fit(result_word(side["result"]), 4 if side["result"] else 10),
            (f"  {_cost(side)}", DIM),
        )
        for number, side in enumerate(sides)
    ]
    by_round = rounds.group_by("round", maintain_order=True).agg(
        pl.first("games", "draws", "significant"),
        pl.col("wins"),
        pl.col("side").filter(pl.col("result") == "win").first().alias("winner"),
        sides=pl.struct("entrant", "side", "invalid", "forfeits", "stop"),
        leader=pl.col("entrant").filter(pl.col("result") == "win").first(),
    )
    cells: dict[str, Cell] = {
        "Round": lambda row: str(row["round"]),
        "Winner": _winner,
        "Games": lambda row: "–".join(map(str, row["wins"])) if row["games"] else "",
        "Drawn": lambda row: str(row["draws"]) if row["games"] else "",
        "Remarks": _remarks,
    }
    table = Table(
        by_round,
        columns(cells, words=("Winner", "Remarks")),
        "round",
        lambda row: partial(round_page, match_id, row["round"], follow=follow),
        detail=lambda _, width, height: plot(chart, width, height),
        empty="It has not begun.",
        below=FOR_A_CHART,
    )
    return Pane(
        table,
        [*lead, Text(f" As a git repository: prizefight export match {match_id[:SHORT_ID]} FOLDER", DIM)],
        health_notes(measured) if of_code else [],
    )


def _winner(row: Row) -> Text:
    if row["winner"] is None:
        return Text("unfinished" if row["games"] is None else "drawn", DIM)
    return badge(row["winner"], row["leader"])


def _remarks(row: Row) -> Text:
    remarks = [
        Text.assemble(badge(side["side"], "")[:2], (mishap, BAD))
        for side in row["sides"]
        for mishap in mishaps(side)
    ]
    if row["games"] and row["winner"] is not None and not row["significant"]:
        remarks.append(Text("the lead could be noise", DIM))
    return Text("; ").join(remarks)
