"""The `tasks` commands, and `tasks check`."""

from typing import TYPE_CHECKING, Annotated

import typer

from arena.words import counted
from tui.cli.importing import import_
from tui.cli.inquiries import JudgeConfig, JudgeName
from tui.cli.mine import mine
from tui.cli.options import Format, SuiteName
from tui.cli.run import CONFIG
from tui.views.view import Columns, Row, whole

if TYPE_CHECKING:
    from payouts.audit.check import Audit
    from payouts.tasks.task import Task

app = typer.Typer(
    help="Check, import and mine suites of priced tasks.", no_args_is_help=True, rich_markup_mode=None
)

DOUBTS = ("flaky", "narrow", "weak", "leak")
COLUMNS: Columns = {
    "Task": lambda row: row["task"],
    "Price": lambda row: whole(row["price_usd"]),
    "Result": lambda row: f"{_result(row)}: {row['detail']}",
    "Mutants caught": lambda row: f"{row['mutants_caught']}/{row['mutants']}" if row["mutants"] else "",
    "Doubt": lambda row: ", ".join(kind for kind in DOUBTS if row[kind]),
}


def _result(row: Row) -> str:
    return "ok" if row["ok"] else "BROKEN" if row["checked"] else "not checked"


def _row(task: "Task", result: "Audit") -> Row:
    details = {kind: [each.detail for each in result.doubts if each.kind == kind] for kind in DOUBTS}
    return {
        **{"task": task.name, "kind": task.kind, "price_usd": task.settings.price_usd},
        **{"ok": result.ok, "checked": result.checked, "detail": result.detail},
        **{kind: "\n".join(lines) or None for kind, lines in details.items()},
        **{"mutants": result.mutants, "mutants_caught": result.mutants - len(details["weak"])},
    }


@app.command()
def check(
    suite: SuiteName,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="Runs of the tests, each way.")] = 3,
    judge: JudgeName = None,
    config: JudgeConfig = CONFIG,
    mutants: Annotated[int, typer.Option(min=0, help="Wrong versions of each solution to try.")] = 10,
    mutant_seconds: Annotated[float, typer.Option(min=0, help="For one task's mutants.")] = 120,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on a doubt too.")] = False,
    format: Format = "table",
) -> None:
    """Prove that each task fails untouched and passes with its solution, and look for unfair tests."""
    from concurrent.futures import ThreadPoolExecutor

    import polars as pl
    from rich.console import Console
    from rich.progress import track

    from arena.processes import available_cores
    from arena.sandbox.backends.registry import choose_sandbox
    from arena.store.database import Store
    from payouts.audit.check import audit, save_doubts
    from payouts.tasks.suite import find_suite
    from tui.cli.output import emit
    from tui.cli.wide import wide_search

    find_wide = wide_search(config, judge)
    found, console = find_suite(suite), Console(stderr=True)
    store = Store.open()
    sandbox, tasks = choose_sandbox([store.folder, found.folder]), found.tasks
    with ThreadPoolExecutor(available_cores()) as pool:
        audits = pool.map(lambda task: audit(task, sandbox, store, repeats, mutants, mutant_seconds), tasks)
        hidden = not console.is_terminal
        results = list(track(audits, "Checking", len(tasks), console=console, transient=True, disable=hidden))
    # A task that could not be checked keeps the doubts that it had.
    save_doubts(
        store, {task.id: each.doubts for task, each in zip(tasks, results, strict=True) if each.checked}
    )
    rows, doubted = [*map(_row, tasks, results)], sum(bool(each.ok and each.doubts) for each in results)
    table = pl.DataFrame(rows, schema_overrides=dict.fromkeys(DOUBTS, pl.String))
    notes = [
        f"{row['task']}, {kind}: {line}"
        for row in rows
        for kind in DOUBTS[1:]
        for line in (row[kind] or "").splitlines()
    ]
    notes.append(
        f"Sound: {table['ok'].sum()} of {counted(len(table), 'task')}."
        + f" In doubt: {doubted} of those." * bool(doubted)
    )
    table, columns, remarks, judged = find_wide(table, found)
    emit(table, format, {**COLUMNS, **columns}, notes=[*notes, *remarks, *filter(None, [found.note])])
    raise typer.Exit(0 if table["ok"].all() and judged and not (strict and doubted) else 1)


app.command("import")(import_)
app.command()(mine)
