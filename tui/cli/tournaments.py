"""The commands about tournaments and objectives."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arena.errors import UserError, suggest
from tui.cli.options import Earlier, Format, Method, OnlyObjective, Run, stored
from tui.views.columns import COST, OBJECTIVE, RECORD_COLUMN, short_id
from tui.views.printing import FormatName, emit, print_view
from tui.views.view import Column, edit_columns, left

if TYPE_CHECKING:
    from tui.results import Results


def standings(
    objective: OnlyObjective = None,
    method: Method = "trueskill",
    earlier: Earlier = False,
    format: Format = "table",
    run: Run = None,
) -> None:
    """Print the tournament's standings."""
    print_standings(stored(method, earlier, run), format, objective)


def print_standings(results: "Results", format: FormatName, objective: str | None = None) -> None:
    from tui.views.standings import standings_view

    view = standings_view(results.method, objective)
    overall, notes = view.read(results)
    names = sorted(set(results.matches(objective).drop_nulls("result")["objective"]))
    if format == "table" and len(names) > 1:
        for name in names:
            table, own_notes = results.standings(name)
            emit(table, format, view.columns, name, [note for note in own_notes if note not in notes])
    emit(overall, format, view.columns, names[0] if len(names) == 1 else "Overall", notes)


def health(objective: OnlyObjective = None, format: Format = "table", run: Run = None) -> None:
    """Print how each entrant's code grew and eroded, round by round."""
    from arena.results.code_health import record_health, unmeasured
    from arena.results.edits import record_edits
    from tui.views.tournament import health_view

    results = stored(run=run)
    results.matches(objective)  # this refuses an unknown objective before the slow measuring starts
    record_health(results.store, unmeasured(results.store))
    record_edits(results.store)
    print_view(health_view(objective), results, format)


def scores(format: Format = "table", run: Run = None) -> None:
    """Print each entrant's score by round, where the starter is 0 and the reference 1."""
    from tui.views.tournament import SCORES

    print_view(SCORES, stored(run=run), format)


def hindsight(
    entrant: Annotated[str, Argument(help="The entrant whose codebases play.")],
    objective: Annotated[
        str | None, Option(metavar="NAME|DIR", help="Play only this objective. Give your own by its folder.")
    ] = None,
    matches: Annotated[int, Option(min=1, help="How many matches to take on each objective.")] = 1,
    games: Annotated[int, Option(min=2, max=100_000, help="The most games against one round.")] = 200,
    format: Format = "table",
    run: Run = None,
) -> None:
    """Play an entrant's last codebase against its own earlier rounds."""
    import polars as pl

    from arena.tournament.hindsight import play_earlier
    from arena.tournament.objective import find_objective
    from arena.tournament.round import open_round_runner

    results = stored(run=run)
    store = results.store
    contests = {(given := find_objective(objective)).name: given} if objective else {}
    finished = results.matches(next(iter(contests), None)).drop_nulls("result").filter(replayed=False)
    if entrant not in (known := set(finished["entrant"])):
        hint = suggest(entrant, known) if known else "Run a tournament first."
        raise UserError(f"{entrant!r} has finished no match. {hint}")
    chosen = finished.filter(entrant=entrant).group_by("objective", maintain_order=True).head(matches)
    for name in set(chosen["objective"]) - contests.keys():
        try:
            contests[name] = find_objective(name)
        except UserError:
            raise UserError(f"{name} is not installed. Give its folder with --objective.") from None

    secrets: list[Path] = [store.folder, *(path for contest in contests.values() for path in contest.secrets)]
    with open_round_runner(secrets) as round_runner:
        rows = [
            {"objective": name, "match_id": match_id, **row}
            for name, match_id, side in chosen.select("objective", "match_id", "side").iter_rows()
            for row in play_earlier(store, round_runner, contests[name], match_id, side, games)
        ]
    against = Column("Match", "match_id", short_id), Column("Against round", "round")
    columns = [OBJECTIVE, *against, RECORD_COLUMN, Column("Verdict", "verdict")]
    note = "Each verdict of better or worse is significant at the 5% level, taken by itself."
    emit(pl.DataFrame(rows), format, columns, f"The last codebase of {entrant}", [note])


def objectives(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="Describe these. `openspiel` lists its games.")
    ] = None,
    format: Format = "table",
) -> None:
    """List the objectives that entrants can compete on."""
    from importlib.metadata import entry_points

    import polars as pl

    from arena.tournament.objective import ENTRY_POINTS, describe_players, find_objective
    from objectives import openspiel

    rows, notes = [], []
    for name in names or sorted(entry_points(group=ENTRY_POINTS).names):
        for found in openspiel.catalogue() if name == "openspiel" else [find_objective(name)]:
            title = found.brief.strip().split("\n")[0].lstrip("# ")
            rows.append({"objective": found.name, "players": describe_players(found), "title": title})
    if not names:
        listing = "`prizefight objectives openspiel` lists OpenSpiel's games."
        notes.append(listing if openspiel.installed() else openspiel.INSTALL)
        notes.append("`prizefight init --objective DIR` starts one of your own.")
    columns = [OBJECTIVE, Column("Players", "players"), left("Title", "title")]
    emit(pl.DataFrame(rows), format, columns, notes=notes)


def play(
    objective: Annotated[str, Argument(help="An objective's name, such as gomoku, or its folder.")],
    folders: Annotated[list[Path], Argument(metavar="DIR DIR...", help="The codebases.")],
    games: Annotated[int, Option(min=1, max=100_000, help="The most games to play.")] = 1000,
    all_games: Annotated[bool, Option("--all-games", help="Keep playing once the round is decided.")] = False,
    seed: Annotated[int, Option(help="The same seed and code give the same games.")] = 1,
    format: Format = "table",
) -> None:
    """Play one round between folders."""
    from arena.tournament.objective import HasBots, describe_players, find_objective
    from arena.tournament.round import open_round_runner
    from objectives.folder.contents import read_files

    contest = find_objective(objective)
    if len(folders) not in contest.players:
        takes = f"{objective} is played by {describe_players(contest)} codebases"
        raise UserError(f"{takes}, not {len(folders)}. Name a folder for each.")
    if games < (fewest := contest.seatings(len(folders))):
        raise UserError(f"--games: it takes {fewest} games for everyone to play from every seat. Raise it.")
    codebases = [read_files(folder) for folder in folders]
    with open_round_runner([*folders, *contest.secrets]) as round_runner:
        if isinstance(contest, HasBots):
            codebases = [contest.with_packages(round_runner.sandbox, codebase) for codebase in codebases]
        result = round_runner.play_round(contest, codebases, seed, games, stop_early=not all_games)

    if format == "json":
        fields = ("moves", "draws", "wins", "forfeits", "winner", "places", "significant", "invalid")
        print(json.dumps({"games": len(result.games)} | {name: getattr(result, name) for name in fields}))
        return

    import polars as pl

    rows, notes = [], []
    for side, folder in enumerate(folders):
        outcome = result.result(side) if len(folders) == 2 else f"place {result.places[side] + 1}"
        counts = {"wins": result.wins[side], "draws": result.draws, "forfeits": result.forfeits[side]}
        rows.append({"codebase": str(folder), **counts, "result": outcome})
        faults = Counter(game.faults[side] for game in result.games if game.faults[side])
        if result.invalid[side]:
            notes.append(f"{folder} could not compete: {result.invalid[side]}")
        notes += [f"{folder}, in {count} of its games: {fault}" for fault, count in faults.most_common(2)]
    if result.games and result.winner is not None:
        lead = "The lead is" if len(folders) == 2 else "Every gap is"
        doubt = "The lead could be" if len(folders) == 2 else "Some gaps could be"
        notes.append(f"{f'{lead} more than' if result.significant else doubt} noise, at the 5% level.")
        if not result.significant and result.repeats > len(result.games) / 2:
            hint = "Make the referee use its seed, and print each game."
            notes.append(
                f"{result.repeats} games look the same as an earlier one, so they add no evidence. {hint}"
            )
    elif any(game.close for game in result.games):
        notes.append("These games are timed, so a lead that could be noise is a draw.")
    figures = (Column(name.title(), name) for name in ("wins", "draws", "forfeits"))
    columns = [left("Codebase", "codebase"), *figures, Column("Round", "result")]
    emit(pl.DataFrame(rows), format, columns, notes=notes)


def rate(
    file: Annotated[Path, Argument(help="A file with the columns model_a, model_b and winner.")],
    method: Method = "trueskill",
    format: Format = "table",
) -> None:
    """Print standings for matches played elsewhere."""
    from arena.results.ranking import rank
    from arena.results.rate_file import read_results
    from tui.views.standings import standings_view

    results, left_out = read_results(file)
    table, notes = rank(results, method)
    emit(table, format, edit_columns(standings_view(method).columns, {COST: None}), notes=left_out + notes)


COMMANDS = standings, scores, health, hindsight, objectives, play, rate
