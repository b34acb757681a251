"""`tasks import`."""

from collections import Counter
from collections.abc import Callable
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from arena.errors import UserError
from arena.words import suggest
from tui.text import plain
from tui.views.view import whole

if TYPE_CHECKING:
    from payouts.tasks.suite import Suite

# Each takes the source, the suite's folder, and the options that it has parameters for.
# It returns the suite, and remarks on what it passed over.
IMPORTERS = {
    "harbor": "payouts.importers.harbor:import_harbor",
    "swelancer": "payouts.importers.swelancer:import_swelancer",
    "humaneval": "payouts.importers.humaneval:import_humaneval",
    "swebench": "payouts.importers.swebench:import_swebench",
}


def import_(
    format: Annotated[str, typer.Argument(metavar="FORMAT", help=", ".join(IMPORTERS))],
    source: Annotated[Path, typer.Argument(help="The benchmark's file or folder.")],
    suite: Annotated[Path, typer.Argument(help="A new folder for the tasks.")],
    kind: Annotated[
        Literal["manager", "freelance"] | None,
        typer.Option(help="Which of SWE-Lancer's tasks to take.  [default: manager]"),
    ] = None,
    repo: Annotated[
        Path | None, typer.Option(metavar="CLONE", help="A clone of the tasks' repository.")
    ] = None,
    setup: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="Installs what the clone's tests need.")
    ] = None,
    price: Annotated[
        str | None, typer.Option(metavar="USD", help="For each task that has none.  [default: 100]")
    ] = None,
) -> None:
    """Turn a public benchmark into a suite."""
    from payouts.importers.prices import usd_at

    if format not in IMPORTERS:
        raise UserError(f"There is no format {format!r}. {suggest(format, IMPORTERS)}")
    importer: Callable[..., tuple[Suite, list[str]]] = resolve_name(IMPORTERS[format])
    usd = None if price is None else usd_at("--price", price)
    given = {"kind": kind, "repo": repo, "setup": setup, "price": usd}
    options = {name: value for name, value in given.items() if value is not None}
    if unused := options.keys() - signature(importer).parameters.keys():
        raise UserError(f"--{min(unused)}: {format} has no use for this option. Leave it out.")

    imported, remarks = importer(source, suite, **options)
    kinds = " and ".join(f"{n} {kind}" for kind, n in Counter(task.kind for task in imported.tasks).items())
    total = whole(sum(task.settings.price_usd for task in imported.tasks))
    print(plain(f"Imported {kinds} task{'s' * (len(imported.tasks) > 1)} worth {total} into {suite}."))
    for remark in remarks:
        typer.echo(plain(remark), err=True)
