"""`standings` and `rate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tui.cli.options import Earlier, Format, FormatName, Method, OnlyObjective
from tui.views.view import standings_columns

if TYPE_CHECKING:
    from arena.store.database import Store


def standings(
    objective: OnlyObjective = None,
    method: Method = "trueskill",
    earlier: Earlier = False,
    format: Format = "table",
) -> None:
    """Print the tournament's standings."""
    from arena.store.database import Store

    print_standings(Store.find(), format, objective, method, earlier)


def print_standings(
    store: "Store",
    format: FormatName,
    objective: str | None = None,
    method: str = "trueskill",
    earlier: bool = False,
) -> None:
    from arena.results import standings as derive
    from arena.tournament.outcomes import match_results
    from tui.cli.output import emit

    stored = match_results(store)
    finished = derive.select_results(stored, objective, earlier).drop_nulls("result")
    names = sorted(set(finished["objective"]))
    columns = standings_columns(method, ladder=bool(finished["rung"].count()))
    result = derive.standings(stored, objective, method, earlier)
    if format == "table" and len(names) > 1:
        for name in names:
            each = derive.standings(stored, name, method, earlier)
            emit(each.table, format, columns, name, [note for note in each.notes if note not in result.notes])
    emit(result.table, format, columns, names[0] if len(names) == 1 else "Overall", result.notes)


def rate(
    file: Annotated[Path, typer.Argument(help="A CSV file with the columns model_a, model_b and winner.")],
    method: Method = "trueskill",
    format: Format = "table",
) -> None:
    """Print standings for matches played elsewhere."""
    from arena.results.rate_file import read_results
    from arena.results.standings import rank
    from tui.cli.output import emit

    result = rank(read_results(file), method)
    emit(result.table, format, standings_columns(method, costs=False), notes=result.notes)
