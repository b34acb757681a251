"""`objectives`, `health` and `hindsight`."""

from pathlib import Path
from typing import Annotated

import typer

from arena.errors import UserError
from arena.words import suggest
from tui.cli.options import Format, OnlyObjective
from tui.views.view import SHORT_ID, Columns, record, text


def objectives(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Describe these, or with `openspiel` list its games."),
    ] = None,
    format: Format = "table",
) -> None:
    """List what there is to compete on."""
    from importlib.metadata import entry_points

    import polars as pl

    from arena.tournament.objective import ENTRY_POINTS, Objective, describe_players, find_objective
    from objectives import openspiel
    from tui.cli.output import emit

    found, notes = list[Objective](), []
    for name in names or sorted(entry_points(group=ENTRY_POINTS).names):
        found += openspiel.catalogue() if name == "openspiel" else [find_objective(name)]
    if not names:
        listing = "`prizefight objectives openspiel` lists OpenSpiel's games."
        notes = [listing if openspiel.installed() else openspiel.INSTALL]
        notes.append("`prizefight init --objective DIR` starts one of your own.")
    rows = [
        {
            "objective": o.name,
            "players": describe_players(o),
            "title": o.brief.strip().split("\n")[0].lstrip("# "),
        }
        for o in found
    ]
    columns: Columns = {"Objective": text("objective"), "Players": text("players"), "Title": text("title")}
    emit(pl.DataFrame(rows), format, columns, notes=notes)


def health(objective: OnlyObjective = None, format: Format = "table") -> None:
    """Print how each entrant's code grew and eroded, round by round."""
    from arena.results.code_health import record_health, unmeasured
    from tui.cli.output import emit
    from tui.results import open_results
    from tui.views.health import HEALTH_COLUMNS, health_notes, mean_health

    results = open_results()
    matches = results.matches(objective)
    record_health(results.store, unmeasured(results.store))
    frame = results.health().join(matches, on="match_id", how="semi", maintain_order="left")
    columns = {**{name.title(): text(name) for name in ("objective", "entrant", "round")}, **HEALTH_COLUMNS}
    shown = mean_health(frame) if format in ("table", "markdown") else frame
    emit(shown, format, columns, "Code health, as means over matches", health_notes(frame))


def hindsight(
    entrant: Annotated[str, typer.Argument(help="Whose codebases to try.")],
    objective: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="Only this one. Give your own by its folder.")
    ] = None,
    matches: Annotated[int, typer.Option(min=1, help="How many matches to take on each objective.")] = 1,
    games: Annotated[int, typer.Option(min=2, max=100_000, help="The most games against one round.")] = 200,
    format: Format = "table",
) -> None:
    """Play an entrant's last codebase against its own earlier rounds."""
    import polars as pl

    from arena.processes import available_cores, process_pool
    from arena.results.standings import select_results
    from arena.sandbox.backends.registry import choose_sandbox
    from arena.store.database import Store
    from arena.tournament.hindsight import play_earlier
    from arena.tournament.objective import find_objective
    from arena.tournament.outcomes import match_results
    from arena.tournament.round import RoundRunner
    from tui.cli.output import emit

    store = Store.find()
    contests = {(given := find_objective(objective)).name: given} if objective else {}
    finished = select_results(match_results(store), next(iter(contests), None)).drop_nulls("result")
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
    with process_pool(cores := available_cores()) as pool:
        round_runner = RoundRunner(choose_sandbox(hidden=secrets), pool, cores)
        rows = [
            {"objective": name, "match_id": match_id, **row}
            for name, match_id, side in chosen.select("objective", "match_id", "side").iter_rows()
            for row in play_earlier(store, round_runner, contests[name], match_id, side, games)
        ]
    columns: Columns = {
        "Objective": text("objective"),
        "Match": lambda row: row["match_id"][:SHORT_ID],
        "Against round": text("round"),
        "W–D–L": record,
        "Verdict": text("verdict"),
    }
    note = "Better and worse are significant at the 5% level, each taken by itself."
    emit(pl.DataFrame(rows), format, columns, f"The last codebase of {entrant}", [note])
