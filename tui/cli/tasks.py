"""`tasks check` and `tasks import`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from arena.errors import UserError
from tui.cli.inquiries import JudgeConfig, JudgeName
from tui.cli.options import Format, SuiteName
from tui.cli.run import CONFIG
from tui.columns import Columns, whole

app = typer.Typer(
    help="Check and import suites of priced tasks.", no_args_is_help=True, rich_markup_mode=None
)

COLUMNS: Columns = {
    "Task": lambda row: row["task"],
    "Price": lambda row: whole(row["price_usd"]),
    "Result": lambda row: f"{'ok' if row['ok'] else 'BROKEN'}: {row['detail']}",
}


@app.command()
def check(
    suite: SuiteName,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="Runs of the tests, each way.")] = 3,
    judge: JudgeName = None,
    config: JudgeConfig = CONFIG,
    format: Format = "table",
) -> None:
    """Prove that each task fails untouched and passes with its solution, every time."""
    from concurrent.futures import ThreadPoolExecutor

    import polars as pl
    from rich.console import Console
    from rich.progress import track

    from arena.processes import available_cores
    from arena.sandbox.choice import choose_sandbox
    from arena.store.database import Store
    from payouts.audit import audit
    from payouts.suite import find_suite
    from tui.cli.output import emit
    from tui.cli.wide import wide_search

    find_wide = wide_search(config, judge)
    found, console = find_suite(suite), Console(stderr=True)
    sandbox, tasks = choose_sandbox([found.folder]), found.tasks
    with ThreadPoolExecutor(available_cores()) as pool:
        audits = pool.map(lambda task: audit(task, sandbox, Store.open, repeats), tasks)
        audits = iter(
            track(
                audits,
                "Checking",
                len(tasks),
                console=console,
                transient=True,
                disable=not console.is_terminal,
            )
        )
        rows = [
            {"task": task.name, "kind": task.kind, "price_usd": task.settings.price_usd, **vars(result)}
            for task, result in zip(tasks, audits, strict=True)
        ]
    table, columns, notes, judged = find_wide(pl.DataFrame(rows), found)
    sound = f"{table['ok'].sum()} of {len(table)} tasks are sound."
    emit(table, format, {**COLUMNS, **columns}, notes=[sound, *notes])
    raise typer.Exit(0 if table["ok"].all() and judged else 1)


@app.command("import")
def import_(
    format: Annotated[Literal["swelancer"], typer.Argument(metavar="FORMAT", help="swelancer")],
    source: Annotated[Path, typer.Argument(help="The benchmark's file.")],
    suite: Annotated[Path, typer.Argument(help="A new folder for the tasks.")],
    kind: Annotated[Literal["manager", "freelance"], typer.Option(help="Which tasks to take.")] = "manager",
    repo: Annotated[Path | None, typer.Option(metavar="CLONE", help="A clone for entrants to read.")] = None,
) -> None:
    """Turn a public benchmark into a suite."""
    from payouts.importers.swelancer import import_swelancer
    from tui.text import plain

    if kind == "freelance":
        raise UserError("SWE-Lancer's freelance tasks need container images, which Prizefight can't run.")
    imported, passed_over = import_swelancer(source, suite, repo)
    total = whole(sum(task.settings.price_usd for task in imported.tasks))
    print(plain(f"Imported {len(imported.tasks)} manager tasks worth {total} into {suite}."))
    if passed_over:
        typer.echo(f"{passed_over} freelance tasks were passed over: they need container images.", err=True)
