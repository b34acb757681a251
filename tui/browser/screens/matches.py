"""The pages that list an entrant's matches, and one match's rounds."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial

import polars as pl
from rich.text import Text

from arena.errors import counted
from arena.money import NANOS
from arena.results.matches import MATCH_TITLE, matches_of, round_result
from tui.browser.drawing import BAD, DIM, as_text, badge, dim, fit, result_word, timeline
from tui.browser.page import Page, Pane, Tab, Table, choice_tab
from tui.browser.screens.rounds import problems, round_page
from tui.results import Results
from tui.views.charts import HEALTH_AXES, ROUND, Axis, Chart, round_dollars, score_chart
from tui.views.columns import RESULTS, last_line, money, short_id, stop_words
from tui.views.tournament import health_notes
from tui.views.view import Column, Row, left

# If only one side could play a round, it counts as having won every game.
WALKOVER = pl.col("result").replace_strict({"win": 1, "loss": 0}, default=None)
GAMES_WON = pl.when(pl.col("games") > 0).then(pl.col("wins") / pl.col("games")).otherwise(WALKOVER)
# What a match's chart can show, from the columns of `Results.rounds` and `Results.health`.
MEASURES = {
    Axis("Games won", "{:.0%}".format, (0, 1)): GAMES_WON,
    Axis("Cost", round_dollars, (0,)): pl.col("cost_usd"),
    Axis("Steps", include=(0,), whole=True): pl.when(pl.col("stop").is_not_null()).then("steps"),
    **{axis: pl.col(name) for name, axis in HEALTH_AXES.items()},
}


def by_objective(
    results: Results, title: str, load: Callable[[str | None], Pane], first: str | None = None
) -> Tab:
    """Return a tab that shows all objectives together. If there are several, a key steps through them."""
    names = results.objectives if len(results.objectives) > 1 else []
    options = {"all objectives": None, **{name: name for name in names}}
    return choice_tab(title, "o", "objective", options, load, names.index(first) + 1 if first in names else 0)


def _cost(row: Row) -> str:
    return money(None if row["unpriced_calls"] else row["nanos"] / NANOS)


def entrant_page(name: str, objective: str | None, rival: str | None, results: Results) -> Page:
    tab = by_objective(results, "Matches", partial(_matches, results, name, rival), objective)
    return Page(f"{name} v {rival}" if rival else name, [tab])


def _timeline(row: Row) -> Text:
    return timeline([round_result(row["side"], places) for places in row["places"] or ()], row["rounds"])


MATCH_COLUMNS = (
    left("Against", "rivals"),
    left("Objective", "title"),
    left("Result", "result", result_word),
    Column("Score", "{score}–{theirs}".format_map),
    Column("Rounds", _timeline),
    Column("Cost", _cost),
)


def _matches(results: Results, name: str, rival: str | None, objective: str | None) -> Pane:
    frame = matches_of(results.store, results.matches(objective), name, rival)
    frame = frame.with_columns(word=pl.col("result").replace(RESULTS))  # the filter must find what is shown
    causes = cache(partial(_causes, results))
    table = Table(
        frame,
        MATCH_COLUMNS,
        ["match_id"],
        lambda row: partial(match_page, row["match_id"], follow=row["side"]),
        lambda row, *_: causes(row["match_id"]),
    )
    return Pane(table)


def _causes(results: Results, match_id: str) -> list[Text]:
    """Say for each side how its games went and what went wrong."""
    lines = []
    for (side, name), rounds in results.rounds(match_id).group_by("side", "entrant", maintain_order=True):
        valid, broken = rounds.filter(pl.col("invalid").is_null()), rounds.drop_nulls("invalid")
        faults = [f"forfeited {counted(int(n), 'game')}" for n in [valid["forfeits"].sum()] if n]
        stops = Counter(stop for stop in rounds["stop"] if stop not in (None, "done"))
        faults += [f"{stop_words(stop)} in {counted(n, 'round')}" for stop, n in stops.most_common()]
        for first in broken.head(1).to_dicts():
            times, reason = counted(broken.height, "round"), last_line(first["invalid"])
            faults.append(f"could not compete in {times}, first in {first['round']}: {reason}")
        won = f" won {rounds['wins'].sum():,} of {counted(int(valid['games'].sum()), 'game')}"
        lines.append(Text.assemble(badge(side, name), won, *((f"; {fault}", BAD) for fault in faults)))
    return lines or [Text("It has not begun.", DIM)]


def match_page(match_id: str, results: Results, follow: int = 0) -> Page:
    sides = results.sides(match_id).with_columns(title=MATCH_TITLE).to_dicts()
    charts: dict[str, Axis | None] = {"score": None} if results.round_scores(match_id).height else {}
    charts |= {axis.label.lower(): axis for axis in MEASURES}
    tab = choice_tab("Rounds", "c", "chart", charts, partial(_rounds, results, sides, follow))
    return Page(sides[0]["title"], [tab])


def _rounds(results: Results, sides: Sequence[Row], follow: int, axis: Axis | None) -> Pane:
    match_id, names = sides[0]["match_id"], [side["entrant"] for side in sides]
    rounds, of_code = results.rounds(match_id), axis in HEALTH_AXES.values()
    measured = results.health(match_id) if of_code else rounds
    if axis:
        chart = Chart.of(measured.with_columns(value=MEASURES[axis]), names, round=ROUND, value=axis)
    else:
        chart = score_chart(results.round_scores(match_id), sides[0]["objective"], names)
    width = min(max(Text(name).cell_len for name in names) + 2, 50 - min(sides[0]["rounds"], 25))
    header = []
    for number, side in enumerate(sides):
        name = fit(as_text(badge(number, side["entrant"])), width)
        letters = timeline(rounds.filter(side=number)["result"].to_list(), side["rounds"], most=25)
        result = fit(result_word(side["result"]), 4 if side["result"] else 10)
        header.append(Text.assemble(" ", name, "  ", letters, "  ", result, "  ", dim(_cost(side))))
    by_round = rounds.group_by("round", maintain_order=True).agg(
        pl.first("games", "draws", "significant"),
        pl.col("wins"),
        pl.col("side").filter(pl.col("result") == "win").first().alias("winner"),
        sides=pl.struct("entrant", "side", "invalid", "forfeits", "stop"),
        leader=pl.col("entrant").filter(pl.col("result") == "win").first(),
    )
    table = Table(
        by_round,
        ROUND_COLUMNS,
        ["round"],
        lambda row: partial(round_page, match_id, row["round"], follow=follow),
        chart=lambda _: chart,
        empty="It has not begun.",
    )
    header.append(dim(f" As a git repository: prizefight export match {short_id(match_id)} FOLDER"))
    return Pane(table, header, health_notes(measured) if of_code else [])


def _winner(row: Row) -> Text:
    if row["winner"] is None:
        return Text("unfinished" if row["games"] is None else "drawn", DIM)
    return badge(row["winner"], row["leader"])


def _remarks(row: Row) -> Text:
    remarks = [
        Text.assemble(badge(side["side"], "")[:2], (problem, BAD))
        for side in row["sides"]
        for problem in problems(side)
    ]
    if row["games"] and row["winner"] is not None and not row["significant"]:
        remarks.append(Text("the lead could be noise", DIM))
    return Text("; ").join(remarks)


ROUND_COLUMNS = (
    left("Round", "round"),
    left("Winner", _winner),
    Column("Games", lambda row: "–".join(map(str, row["wins"])) if row["games"] else ""),
    Column("Drawn", lambda row: row["draws"] if row["games"] else ""),
    left("Remarks", _remarks),
)
