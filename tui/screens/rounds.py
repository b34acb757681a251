"""One round: how each side fared, what it changed and said, and the games."""

import json
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import entry_points
from statistics import median

import polars as pl
from rich.text import Text

from arena.errors import UserError
from arena.store.rounds import load_round
from arena.tournament.objective import ENTRY_POINTS, Frame, Game, find_objective
from arena.tournament.replay import stored_frames
from tui.columns import Row, money
from tui.queries.rounds import codebases_after, objective_of, outcome
from tui.results import Results
from tui.screens.attempts import diff, lines_of, transcript
from tui.screens.page import Block, Cell, Choice, Document, Film, Page, Pane, Tab, Table, columns, message
from tui.text import plain
from tui.widgets.marks import BAD, DIM, badge, result_word
from tui.wording import counted, duration, last_line, stop_words

GAMES = {"game": pl.Int64, **dict.fromkeys(("result", "winner", "ending", "fault"), pl.String)}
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

    def work(side: int) -> Page:
        return Page(names[side], [Tab(tab.title, partial(_for, side, tab)) for tab in by_side])

    def of_attempt(pane: Callable[[int], Pane]) -> Callable[[int], Pane]:
        return lambda side: message(FIXED) if sides[side]["fixed"] else pane(side)

    choice = Choice("s", "side", names, follow)
    by_side = [
        Tab(
            "Diff",
            of_attempt(lambda side: diff(results.store, before[side], sides[side]["snapshot_id"])),
            choice,
        ),
        Tab(
            "Transcript",
            of_attempt(lambda side: transcript(results.store, sides[side]["attempt_id"])),
            choice,
        ),
    ]

    def overview(_: int) -> Pane:
        played = games()
        table = Table(
            frame,
            columns(SIDES, words=("Result", "Attempt")),
            "side",
            lambda row: lambda _: work(row["side"]),
            detail=lambda row, width, height: _account(row, played),
        )
        return Pane(table)

    def replay(row: Row, _: Results) -> Page:
        game = games()[row["game"] - 1]
        tabs = [
            Tab("Replay", lambda _: _replay(objective.name, objective.id, game, names)),
            Tab("Record", lambda _: Pane(_record(game, names), [_ending(game, names)])),
        ]
        return Page(f"game {row['game']}", tabs)

    def listing(side: int) -> Pane:
        played = [] if sides[side]["invalid"] else games()
        rows = [_game_row(number, game, side, names) for number, game in enumerate(played, start=1)]
        figures: dict[str, Cell] = (
            {
                "Score": lambda row: _figure(_scores(played[row["game"] - 1]).get(side)),
                "Rivals'" if len(names) > 2 else "Rival's": lambda row: ", ".join(
                    _figure(score)
                    for rival, score in _scores(played[row["game"] - 1]).items()
                    if rival != side
                ),
            }
            if any(map(_scores, played))
            else {"Moves": lambda row: f"{played[row['game'] - 1].moves:,}"}
        )
        cells: dict[str, Cell] = {
            "Game": lambda row: str(row["game"]),
            "Result": lambda row: result_word(outcome(side, played[row["game"] - 1])),
            **({"Winner": lambda row: row["winner"]} if len(names) > 2 else {}),
            "Seat": lambda row: chr(ord("a") + played[row["game"] - 1].seats.index(side)),
            **figures,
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

    return Page(f"round {number}", [Tab("Sides", overview), *by_side, Tab("Games", listing, choice)])


def _for(side: int, tab: Tab, _: int) -> Pane:
    return tab.load(side)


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
        (chr(ord("a") + game.seats.index(number)), game.ending[:300])
        for game in games
        if outcome(number, game) == "loss"
    )
    scores = [score for game in games if (score := _scores(game).get(number)) is not None]
    typical = f", with a median score of {_figure(median(scores))}" if scores else ""
    return [
        Text.assemble(name, f" lost {losses.total():,} of {counted(len(games), 'game')}", typical),
        *(Text(f"{count:5,} × fault: {fault}", BAD) for fault, count in faults.most_common(3)),
        *(Text(f"{count:5,} × in seat {seat}: {ending}") for (seat, ending), count in losses.most_common(8)),
    ]


def _scores(game: Game) -> dict[int, float | None]:
    """By side, if a judge scored the game. A side that failed has None."""
    scores = game.record.get("scores") if isinstance(game.record, dict) else None
    if not isinstance(scores, list) or not all(isinstance(score, int | float | None) for score in scores):
        return {}
    return {
        side: None if game.faults[side] else score for side, score in zip(game.seats, scores, strict=False)
    }


def _figure(score: float | None) -> str:
    return "failed" if score is None else f"{score:.6g}"


def _game_row(number: int, game: Game, side: int, names: list[str]) -> tuple[int, str, str, str, str]:
    result, winner = (
        result_word(outcome(side, game)),
        "" if game.winner is None else names[game.winner],
    )
    return number, result.plain, winner, plain(game.ending), plain(last_line(game.faults[side] or ""))


def _ending(game: Game, names: list[str]) -> Text:
    result = "Drawn" if game.winner is None else f"{names[game.winner]} won"
    return Text.assemble(" ", (result, "bold"), (f": {last_line(game.ending)}", DIM))


def _frames(name: str, id: str, game: Game) -> list[Frame]:
    """A folder's code is never run just to look at results."""
    if isinstance(game.record, dict) and game.record.get("frames"):
        return stored_frames(game.record)
    if name not in entry_points(group=ENTRY_POINTS).names and not name.startswith("openspiel:"):
        raise UserError(f"{name} is not an installed game.")
    if (objective := find_objective(name)).id != id:
        raise UserError(f"{name} has changed since this game.")
    if not (frames := objective.replay(game.record)):
        raise UserError(f"{name} draws no board.")
    return frames


def _replay(name: str, id: str, game: Game, names: list[str]) -> Pane:
    try:
        film = Film(_frames(name, id, game), [names[side] for side in game.seats], game.seats)
    except UserError as why:
        return Pane(_record(game, names), [_ending(game, names), Text(f" {why} This is its record.", DIM)])
    return Pane(film, [_ending(game, names)])


def _record(game: Game, names: list[str]) -> Document:
    faults = [
        Block(Text(f"The last fault of {name}", f"bold {BAD}"), lines_of(fault))
        for name, fault in zip(names, game.faults, strict=True)
        if fault
    ]
    parts = game.record if isinstance(game.record, dict) else {"record": game.record}
    pages = []
    if parts.get("frames"):
        pages = [
            Block(Text(page.caption, "bold"), lines_of("\n".join(page.rows))) for page in stored_frames(parts)
        ]
        parts = {key: part for key, part in parts.items() if key not in ("frames", "private")}
    return Document(
        faults
        + pages
        + [
            Block(Text(key, "bold"), lines_of(part if isinstance(part, str) else json.dumps(part)))
            for key, part in parts.items()
        ]
    )
