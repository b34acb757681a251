"""One round: how each side fared, what it changed and said, and the games."""

from collections import Counter
from functools import cache
from statistics import median

import polars as pl
from rich.text import Text

from arena.results.rounds import codebases_after, objective_of
from arena.tournament.objective import Game, outcome, seat_letter
from arena.tournament.stored_rounds import load_round
from arena.words import counted
from tui.browser.screens.attempts import diff, lines_of, transcript
from tui.browser.screens.games import games_pane, score_word, scores_of
from tui.browser.widgets.marks import BAD, DIM, badge, result_word
from tui.browser.widgets.page import Cell, Choice, Page, PageLoader, Pane, Tab, Table, columns, message
from tui.results import Results
from tui.views.view import Row, duration, last_line, money, stop_words

FIXED = "It is a ladder's opponent, whose code nobody edits."


def mishaps(side: Row) -> list[str]:
    found = ["could not compete"] if side["invalid"] else []
    found += [f"forfeited {side['forfeits']}"] if side["forfeits"] and not side["invalid"] else []
    return found + ([stop_words(side["stop"])] if side["stop"] not in (None, "done") else [])


def round_page(match_id: str, number: int, results: Results, follow: int = 0) -> Page:
    on_ladder = results.sides(match_id)["rung"][0] is not None
    frame = results.rounds(match_id).filter(round=number).with_columns(fixed=(pl.col("side") > 0) & on_ladder)
    sides, objective = frame.to_dicts(), objective_of(results.store, match_id)
    names = frame["entrant"].to_list()
    before = codebases_after(results.store, match_id, number - 1, len(sides))

    @cache
    def games() -> list[Game]:
        with results.store.session() as session:
            played = load_round(session, match_id, number)
        return played.games if played else []

    def change(side: int) -> Pane:
        row = sides[side]
        return message(FIXED) if row["fixed"] else diff(results.store, before[side], row["snapshot_id"])

    def said(side: int) -> Pane:
        row = sides[side]
        return message(FIXED) if row["fixed"] else transcript(results.store, row["attempt_id"])

    def work(row: Row) -> PageLoader:
        tabs = [Tab("Diff", lambda _: change(row["side"])), Tab("Transcript", lambda _: said(row["side"]))]
        return lambda _: Page(row["entrant"], tabs)

    def overview(_: int) -> Pane:
        played = games()
        table = Table(
            frame,
            columns(SIDES, words=("Result", "Attempt")),
            "side",
            work,
            detail=lambda row, width, height: _account(row, played),
        )
        return Pane(table)

    def listing(side: int) -> Pane:
        return games_pane(objective, names, [] if sides[side]["invalid"] else games(), side)

    by_side = {"Diff": change, "Transcript": said, "Games": listing}
    choice = Choice("s", "side", names, follow)
    tabs = [Tab("Sides", overview), *(Tab(title, load, choice) for title, load in by_side.items())]
    return Page(f"round {number}", tabs)


SIDES: dict[str, Cell] = {
    "Entrant": lambda row: badge(row["side"], row["entrant"]),
    "Result": lambda row: result_word(row["result"]),
    "Wins": lambda row: f"{row['wins']}/{row['games']}" if row["games"] and not row["invalid"] else "",
    "Forfeits": lambda row: "round" if row["invalid"] else str(row["forfeits"]) if row["games"] else "",
    "Cost": lambda row: money(row["cost_usd"]) if row["attempt_id"] else "",
    "Steps": lambda row: str(row["steps"]) if row["stop"] else "",
    "Time": lambda row: duration(row["seconds"]) if row["stop"] else "",
    "Attempt": lambda row: "fixed code" if row["fixed"] else stop_words(row["stop"]),
}


def _account(side: Row, games: list[Game]) -> list[Text]:
    """Why a side lost what it lost."""
    number, name = side["side"], badge(side["side"], side["entrant"])
    if side["invalid"]:
        reason = [Text(line[:300]) for line in lines_of(side["invalid"])[-8:]]
        return [Text.assemble(name, (" could not compete:", BAD)), *reason]
    if not games:
        why = "The games are not played yet." if side["result"] is None else "A rival could not compete."
        return [Text(why, DIM)]
    faults = Counter(last_line(fault) for game in games if (fault := game.faults[number]))
    losses = Counter(
        (seat_letter(number, game), game.ending[:300]) for game in games if outcome(number, game) == "loss"
    )
    scores = [score for game in games if (score := scores_of(game).get(number)) is not None]
    typical = f", with a median score of {score_word(median(scores))}" if scores else ""
    return [
        Text.assemble(name, f" lost {losses.total():,} of {counted(len(games), 'game')}", typical),
        *(Text(f"{count:5,} × fault: {fault}", BAD) for fault, count in faults.most_common(3)),
        *(Text(f"{count:5,} × in seat {seat}: {ending}") for (seat, ending), count in losses.most_common(8)),
    ]
