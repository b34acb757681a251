"""`tasks mine`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.errors import BadKey, Paused, UserError
from arena.words import counted
from tui.cli.options import Format, FormatName
from tui.views.view import Columns, whole

if TYPE_CHECKING:
    from collections.abc import Iterable

    from arena.models.client import ModelClient
    from payouts.mining.journal import Journal, JournalEntry

COLUMNS: Columns = {
    "Task": lambda row: row["task"],
    "Date": lambda row: row["date"],
    "Lines": lambda row: str(row["lines"]),
    "Price": lambda row: ("est. " if row["estimated"] else "") + whole(row["price_usd"]),
}
ROUTINE = ("it changes no test", "it changes no source")  # too many to print a line for each
GO_ON = "Run the same command again to go on."
SKIPPED_FILE = "passed-over.csv"


def mine(
    repo: Annotated[str, typer.Argument(help="A git repository, or its URL.")],
    suite: Annotated[Path, typer.Argument(help="A new folder, or one to go on mining into.")],
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Stop when the suite has so many.")] = 25,
    test: Annotated[
        str | None, typer.Option(metavar="CMD", help="In place of pytest. It writes to $JUNIT_XML.")
    ] = None,
    setup: Annotated[
        str | None, typer.Option(metavar="CMD", help="Installs what the tests need.  [default: worked out]")
    ] = None,
    prices: Annotated[Path | None, typer.Option(metavar="CSV", help="Columns: commit, price_usd.")] = None,
    rate: Annotated[
        str | None, typer.Option(metavar="USD", help="An hour's pay, for estimates.  [default: 100]")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="PROVIDER/NAME", help="Rewrites the briefs.")] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="The model's server.")] = None,
    api_key_env: Annotated[str | None, typer.Option(metavar="NAME", help="Holds the model's key.")] = None,
    repeats: Annotated[int, typer.Option(min=2, max=100, help="Runs of the tests, each way.")] = 3,
    workers: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Commits at once.  [default: the cores]")
    ] = None,
    format: Format = "table",
) -> None:
    """Turn a git history into priced tasks."""
    import os
    from concurrent.futures import ThreadPoolExecutor

    from arena.processes import available_cores
    from arena.sandbox.backends.registry import choose_sandbox
    from arena.store.database import Store, data_folder
    from payouts.importers.prices import usd_at
    from payouts.mining.builder import TaskBuilder
    from payouts.mining.history import changes, find_clone
    from payouts.mining.journal import open_journal
    from payouts.mining.miner import MAX_FAILURES_IN_A_ROW, UNFINISHED, Miner
    from payouts.mining.pricing import PriceList
    from payouts.tasks.sources import is_url, missing_commits
    from tui.cli.output import say

    hourly = None if rate is None else usd_at("--rate", rate)
    _, clone = _client(model, base_url, api_key_env), find_clone(repo)
    listed = PriceList.read(prices).by_change(list(changes(clone))) if prices else {}
    given = {key: command for key, command in {"test": test, "setup": setup}.items() if command}
    sandbox, workers = choose_sandbox([clone, suite, data_folder()]), workers or available_cores()
    # A suite that is kept in its repository goes on working in every checkout.
    inside = suite.resolve().is_relative_to(clone)
    git = repo if is_url(repo) else os.path.relpath(clone, suite.resolve() / "task") if inside else str(clone)

    with open_journal(suite) as journal:
        if (known := [*journal.outcomes]) and missing_commits(clone, known) == known:
            raise UserError(f"{suite}: it was mined from another repository. Name a new folder.")
        rewriter = None
        miner = Miner(
            journal, TaskBuilder(sandbox, Store.open(), git, given, repeats, rewriter), listed, hourly
        )
        try:
            met = _follow(
                miner.mine(changes(clone), limit, ThreadPoolExecutor(workers), workers), journal, limit
            )
        except (KeyboardInterrupt, Paused) as stop:
            say(f"{stop} Stopped with {counted(len(journal.tasks), 'task')}. {GO_ON}".strip())
            os._exit(1)  # threads may be deep in a command; their sandboxes end with this process
        _print(journal, format)
        if miner.gave_up:
            say(f"Gave up: {MAX_FAILURES_IN_A_ROW} commits in a row did not run. See --setup and --test.")
        if unfinished := sum(outcome.reason == UNFINISHED for outcome in met):
            say(f"{counted(unfinished, 'commit')} could not be tried. Running again tries them again.")
        raise typer.Exit(0 if len(journal.tasks) >= limit or (journal.tasks and not unfinished) else 1)


def _client(model: str | None, base_url: str | None, api_key_env: str | None) -> "ModelClient | None":
    from arena.agents.build import build_agent
    from arena.agents.loop import ShellLoop
    from arena.entrant import Entrant

    if not model:
        if base_url or api_key_env:
            raise UserError("--base-url and --api-key-env are for a model. Name it with --model.")
        return None
    try:
        agent = build_agent(
            Entrant(name="briefs", model=model, base_url=base_url, api_key_env=api_key_env), False, 600
        )
    except BadKey as error:
        raise UserError(f"--{error.key.replace('_', '-')}: {error}") from None
    assert isinstance(agent, ShellLoop)
    return agent.client


def _follow(outcomes: "Iterable[JournalEntry]", journal: "Journal", limit: int) -> list["JournalEntry"]:
    """A line for each commit that was worth a look, above a live bar."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from tui.cli.output import say

    console, met = Console(stderr=True), []
    columns = BarColumn(bar_width=None), TextColumn("{task.description}"), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Trying the newest commits", total=limit, completed=len(journal.tasks))
        for outcome in outcomes:
            met.append(outcome)
            found = len(journal.tasks)
            status = f"{found}/{limit} tasks from {counted(len(journal.outcomes), 'commit')}"
            bar.update(task, completed=found, description=status)
            if outcome.reason not in ROUTINE:
                verdict = f"task {found} of {limit}" if outcome.task else f"passed over, as {outcome.reason}"
                detail = f" ({outcome.detail:.400})" if outcome.detail else ""
                say(f"{outcome.commit[:10]} {outcome.title:.60}: {verdict}{detail}")
    return met


def _print(journal: "Journal", format: FormatName) -> None:
    from collections import Counter

    import polars as pl

    from tui.cli.output import emit
    from tui.text import to_csv

    others = [outcome for outcome in journal.outcomes.values() if not outcome.task]
    reasons = pl.DataFrame(
        [o.model_dump() for o in others], dict.fromkeys(("commit", "title", "reason", "detail"), pl.String)
    )
    journal.replace(journal.suite / SKIPPED_FILE, to_csv(reasons))
    rows = [
        {"task": o.task, "commit": o.commit, "date": str(o.date), "lines": o.lines}
        | {"price_usd": journal.settings(o).price_usd, "estimated": journal.rate(o) is not None}
        for o in journal.tasks
    ]
    notes = [
        f"{journal.suite} has {counted(len(rows), 'task')}. {journal.write_note() if rows else ''}".strip()
    ]
    notes += [f"{counted(len(others), 'commit')} passed over, each listed in {journal.suite / SKIPPED_FILE}:"]
    notes += [f"{count:6,}  {reason}" for reason, count in Counter(o.reason for o in others).most_common()]
    schema = {"task": str, "commit": str, "date": str, "lines": int, "price_usd": float, "estimated": bool}
    emit(pl.DataFrame(rows, schema), format, COLUMNS, notes=notes)
