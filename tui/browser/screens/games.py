"""A round's games, and each one's replay and record."""

import json
from functools import partial
from importlib.metadata import entry_points

import polars as pl
from rich.text import Text

from arena.errors import UserError
from arena.store.tables import ObjectiveRow
from arena.tournament.objective import (
    ENTRY_POINTS,
    Frame,
    Game,
    find_objective,
    outcome,
    seat_letter,
    stored_frames,
)
from tui.browser.screens.attempts import lines_of
from tui.browser.widgets.marks import BAD, DIM, result_word
from tui.browser.widgets.page import Block, Cell, Document, Page, Pane, Replay, Tab, Table, columns
from tui.results import Results
from tui.text import plain
from tui.views.view import RESULTS, Row, last_line

GAMES = {"game": pl.Int64, **dict.fromkeys(("result", "winner", "ending", "fault"), pl.String)}


def games_pane(objective: ObjectiveRow, names: list[str], games: list[Game], side: int) -> Pane:
    def game(row: Row) -> Game:
        return games[int(row["game"]) - 1]

    def replay(row: Row, _: Results) -> Page:
        tabs = [
            Tab("Replay", lambda _: _replay(objective, game(row), names)),
            Tab("Record", lambda _: Pane(_record(game(row), names), [_ending(game(row), names)])),
        ]
        return Page(f"game {row['game']}", tabs)

    def rivals(row: Row) -> str:
        return ", ".join(score_word(score) for rival, score in scores_of(game(row)).items() if rival != side)

    rows = [_game_row(number, played, side, names) for number, played in enumerate(games, start=1)]
    judged: dict[str, Cell] = {
        "Score": lambda row: score_word(scores_of(game(row)).get(side)),
        "Against": rivals,
    }
    cells: dict[str, Cell] = {
        "Game": lambda row: str(row["game"]),
        "Result": lambda row: result_word(outcome(side, game(row))),
        **({"Winner": lambda row: row["winner"]} if len(names) > 2 else {}),
        "Seat": lambda row: seat_letter(side, game(row)),
        **(judged if any(map(scores_of, games)) else {"Moves": lambda row: f"{game(row).moves:,}"}),
        "Ending": lambda row: row["ending"],
        **({"Last fault": lambda row: Text(row["fault"], BAD)} if any(row[-1] for row in rows) else {}),
    }
    table = Table(
        pl.DataFrame(rows, GAMES, orient="row"),
        columns(cells, words=("Result", "Winner", "Ending", "Last fault")),
        "game",
        lambda row: partial(replay, row),
        empty="It played no games. The Sides tab says why.",
    )
    return Pane(table)


def scores_of(game: Game) -> dict[int, float | None]:
    """By side, if a judge scored the game. A side that failed has None."""
    scores = game.record.get("scores") if isinstance(game.record, dict) else None
    if not isinstance(scores, list) or not all(isinstance(score, int | float | None) for score in scores):
        return {}
    return {
        side: None if game.faults[side] else score for side, score in zip(game.seats, scores, strict=False)
    }


def score_word(score: float | None) -> str:
    return "failed" if score is None else f"{score:.6g}"


def _game_row(number: int, game: Game, side: int, names: list[str]) -> tuple[int, str, str, str, str]:
    result, winner = RESULTS[outcome(side, game)], "" if game.winner is None else names[game.winner]
    return number, result, winner, plain(game.ending), plain(last_line(game.faults[side] or ""))


def _ending(game: Game, names: list[str]) -> Text:
    result = "Drawn" if game.winner is None else f"{names[game.winner]} won"
    return Text.assemble(" ", (result, "bold"), (f": {last_line(game.ending)}", DIM))


def _frames(stored: ObjectiveRow, game: Game) -> list[Frame]:
    """A folder's code is never run just to look at results."""
    if isinstance(game.record, dict) and game.record.get("frames"):
        return stored_frames(game.record)
    name = stored.name
    if name not in entry_points(group=ENTRY_POINTS).names and not name.startswith("openspiel:"):
        raise UserError(f"{name} is not an installed game.")
    if (objective := find_objective(name)).id != stored.id:
        raise UserError(f"{name} has changed since this game.")
    if not (frames := objective.replay(game.record)):
        raise UserError(f"{name} draws no board.")
    return frames


def _replay(objective: ObjectiveRow, game: Game, names: list[str]) -> Pane:
    try:
        replay = Replay(_frames(objective, game), [names[side] for side in game.seats], game.seats)
    except UserError as why:
        return Pane(_record(game, names), [_ending(game, names), Text(f" {why} This is its record.", DIM)])
    return Pane(replay, [_ending(game, names)])


def _record(game: Game, names: list[str]) -> Document:
    blocks = [
        Block(Text(f"The last fault of {name}", f"bold {BAD}"), lines_of(fault))
        for name, fault in zip(names, game.faults, strict=True)
        if fault
    ]
    parts = game.record if isinstance(game.record, dict) else {"record": game.record}
    texts = [(key, part if isinstance(part, str) else json.dumps(part)) for key, part in parts.items()]
    if parts.get("frames"):
        pages = [(page.caption, "\n".join(page.rows)) for page in stored_frames(parts)]
        texts = pages + [(key, text) for key, text in texts if key not in ("frames", "private")]
    return Document(blocks + [Block(Text(heading, "bold"), lines_of(text)) for heading, text in texts])
