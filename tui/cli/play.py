"""`play`."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from arena.errors import UserError
from tui.cli.options import Format
from tui.views.view import Columns

COLUMNS: Columns = {
    "Codebase": lambda row: row["codebase"],
    "Wins": lambda row: str(row["wins"]),
    "Draws": lambda row: str(row["draws"]),
    "Forfeits": lambda row: str(row["forfeits"]),
    "Round": lambda row: row["result"],
}


def play(
    objective: Annotated[str, typer.Argument(help="What to compete on, such as gomoku, or a folder.")],
    folders: Annotated[list[Path], typer.Argument(metavar="DIR DIR...", help="The codebases.")],
    games: Annotated[int, typer.Option(min=1, max=100_000, help="The most games to play.")] = 1000,
    all_games: Annotated[
        bool, typer.Option("--all-games", help="Play on once the round is decided.")
    ] = False,
    seed: Annotated[int, typer.Option(help="The same seed and code give the same games.")] = 1,
    format: Format = "table",
) -> None:
    """Play one round between folders."""
    from arena.processes import available_cores, process_pool
    from arena.sandbox.backends.registry import choose_sandbox
    from arena.tournament.objective import describe_players, find_objective
    from arena.tournament.round import RoundRunner
    from objectives.folder.contents import read_files

    contest = find_objective(objective)
    if len(folders) not in contest.players:
        takes = f"{objective} is played by {describe_players(contest)} codebases"
        raise UserError(f"{takes}, not {len(folders)}. Name a folder for each.")
    if games < (fewest := contest.seatings(len(folders))):
        raise UserError(f"--games: it takes {fewest} for everyone to play from every seat. Raise it.")
    codebases = [read_files(folder) for folder in folders]
    with process_pool(cores := available_cores()) as pool:
        round_runner = RoundRunner(choose_sandbox(hidden=[*folders, *contest.secrets]), pool, cores)
        result = round_runner.play_round(contest, codebases, seed, games, stop_early=not all_games)

    if format == "json":
        fields = ("moves", "draws", "wins", "forfeits", "winner", "places", "significant", "invalid")
        print(json.dumps({"games": len(result.games)} | {name: getattr(result, name) for name in fields}))
        return

    import polars as pl

    from tui.cli.output import emit

    rows, notes = [], []
    for side, folder in enumerate(folders):
        outcome = result.result(side) if len(folders) == 2 else f"place {result.places[side] + 1}"
        counts = {"wins": result.wins[side], "draws": result.draws, "forfeits": result.forfeits[side]}
        rows.append({"codebase": str(folder), **counts, "result": outcome})
        faults = Counter(game.faults[side] for game in result.games if game.faults[side])
        notes += [f"{folder} could not compete: {result.invalid[side]}"] if result.invalid[side] else []
        notes += [f"{folder}, in {count} of its games: {fault}" for fault, count in faults.most_common(2)]
    if result.games and result.winner is not None:
        lead = "The lead is" if len(folders) == 2 else "Every gap is"
        doubt = "The lead could be" if len(folders) == 2 else "Some gaps could be"
        notes.append(f"{f'{lead} more than' if result.significant else doubt} noise, at the 5% level.")
    elif any(game.close for game in result.games):
        notes.append("These games are timed, so a lead that could be noise is a draw.")
    emit(pl.DataFrame(rows), format, COLUMNS, notes=notes)
