"""`tasks check` and `tasks import`."""

from typing import Annotated

import typer

from tui.cli.importing import import_
from tui.cli.mine import mine
from tui.cli.options import Format, SuiteName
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
    table = pl.DataFrame(rows)
    emit(
        table,
        format,
        COLUMNS,
        notes=[f"{table['ok'].sum()} of {len(table)} tasks are sound.", *filter(None, [found.note])],
    )
    raise typer.Exit(0 if table["ok"].all() else 1)


app.command("import")(import_)
app.command()(mine)
