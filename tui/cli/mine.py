"""The `tasks mine` command."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from arena.errors import BadKey, Paused, UserError
from arena.money import NANOS, dollars
from arena.words import counted
from tui.cli.options import REPEATS_HELP, Format
from tui.text import say, to_csv
from tui.views.columns import TASK, short_money
from tui.views.printing import FormatName, emit
from tui.views.view import Column

if TYPE_CHECKING:
    from arena.models.client import ModelClient
    from payouts.mining.journal import Journal, JournalEntry

PRICE = Column("Price", lambda row: ("est. " if row["estimated"] else "") + short_money(row["price_usd"]))
COLUMNS = TASK, Column("Date", "date"), Column("Lines", "lines"), PRICE
ROUTINE = ("it changes no test", "it changes no source")  # these are too common to print
GO_ON = "Run the same command again to continue."
SKIPPED_FILE = "passed-over.csv"


def mine(
    repo: Annotated[str, Argument(help="A git repository, or its URL.")],
    suite: Annotated[Path, Argument(help="A new folder, or one to continue mining into.")],
    limit: Annotated[int, Option(min=1, metavar="N", help="Stop when the suite has N tasks.")] = 25,
    test: Annotated[
        str | None, Option(metavar="CMD", help="Test with this, which must write $JUNIT_XML.")
    ] = None,
    setup: Annotated[
        str | None, Option(metavar="CMD", help="Install what the tests need.  [default: detected]")
    ] = None,
    prices: Annotated[Path | None, Option(metavar="CSV", help="A file of commit and price_usd.")] = None,
    rate: Annotated[
        str | None, Option(metavar="USD", help="The hourly pay for estimates.  [default: 100]")
    ] = None,
    model: Annotated[str | None, Option(metavar="PROVIDER/NAME", help="Rewrite briefs with this.")] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="The model's server.")] = None,
    api_key_env: Annotated[str | None, Option(metavar="NAME", help="The model key's variable.")] = None,
    repeats: Annotated[int, Option(min=2, max=100, help=REPEATS_HELP)] = 3,
    workers: Annotated[
        int | None, Option(min=1, max=1024, help="Commits to try at once.  [default: the cores]")
    ] = None,
    format: Format = "table",
) -> None:
    """Turn a git history into priced tasks."""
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
    from payouts.mining.rewriting import Rewriter
    from payouts.tasks.sources import is_url, missing_commits

    hourly = None if rate is None else usd_at("--rate", rate)
    client, clone = _client(model, base_url, api_key_env), find_clone(repo)
    listed = PriceList.read(prices).by_change(list(changes(clone))) if prices else {}
    given = {key: command for key, command in {"test": test, "setup": setup}.items() if command}
    sandbox, workers = choose_sandbox([clone, suite, data_folder()]), workers or available_cores()
    # A relative path lets a suite that is kept in its repository work in every checkout.
    inside = suite.resolve().is_relative_to(clone)
    git = repo if is_url(repo) else os.path.relpath(clone, suite.resolve() / "task") if inside else str(clone)

    with open_journal(suite) as journal:
        if (known := [*journal.outcomes]) and missing_commits(clone, known) == known:
            raise UserError(f"{suite}: it was mined from another repository. Name a new folder.")
        rewriter = Rewriter(client, journal.charge) if client else None
        miner = Miner(
            journal, TaskBuilder(sandbox, cache(Store.open), git, given, repeats, rewriter), listed, hourly
        )
        try:
            met = _follow(
                miner.mine(changes(clone), limit, ThreadPoolExecutor(workers), workers), journal, limit
            )
        except (KeyboardInterrupt, Paused) as stop:
            say(f"{stop} Stopped with {counted(len(journal.tasks), 'task')}. {GO_ON}".strip())
            say(*_costs(journal))
            os._exit(1)  # threads may be deep in a command; their sandboxes end with this process
        _print(journal, format)
        if miner.gave_up:
            say(f"Gave up: {MAX_FAILURES_IN_A_ROW} commits in a row did not run. See --setup and --test.")
        if unfinished := sum(outcome.reason == UNFINISHED for outcome in met):
            say(f"{counted(unfinished, 'commit')} could not be tried. Running again tries them again.")
        raise Exit(0 if len(journal.tasks) >= limit or (journal.tasks and not unfinished) else 1)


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
    """Print a line for each commit that was tried, above a live bar."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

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
                verdict = f"task {found} of {limit}" if outcome.task else f"skipped, as {outcome.reason}"
                detail = f" ({outcome.detail:.400})" if outcome.detail else ""
                say(f"{outcome.commit[:10]} {outcome.title:.60}: {verdict}{detail}")
    return met


def _print(journal: "Journal", format: FormatName) -> None:
    import polars as pl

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
    total = f"{journal.suite} has {counted(len(rows), 'task')}."
    notes = [f"{total} {journal.write_note()}".strip() if rows else total]
    notes += [f"{counted(len(others), 'commit')} skipped, each listed in {journal.suite / SKIPPED_FILE}:"]
    notes += [f"{count:6,}  {reason}" for reason, count in Counter(o.reason for o in others).most_common()]
    schema = {"task": str, "commit": str, "date": str, "lines": int, "price_usd": float, "estimated": bool}
    emit(pl.DataFrame(rows, schema), format, COLUMNS, notes=[*notes, *_costs(journal)])


def _costs(journal: "Journal") -> list[str]:
    if not (charges := journal.charges):
        return []
    known = [charge.nanos for charge in charges if charge.nanos is not None]
    cost = dollars(sum(known) / NANOS) if known else "an unknown amount"
    if 0 < len(known) < len(charges):
        cost += f", and an unknown amount for {len(charges) - len(known)} of them"
    tokens = counted(sum(charge.tokens for charge in charges), "token")
    return [f"Rewriting briefs has taken {counted(len(charges), 'call')} and {tokens}, and cost {cost}."]
