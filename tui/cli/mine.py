"""The `tasks mine` command."""

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from arena.errors import UserError, counted
from tui.cli.options import CONFIG, REPEATS_HELP, Format
from tui.text import plain, say, to_csv
from tui.views.columns import TASK, short_money
from tui.views.printing import FormatName, emit
from tui.views.view import Column

if TYPE_CHECKING:
    from payouts.mining.journal import Journal, JournalEntry

PRICE = Column("Price", lambda row: ("est. " if row["estimated"] else "") + short_money(row["price_usd"]))
COLUMNS = TASK, Column("Date", "date"), Column("Lines", "lines"), PRICE
ROUTINE = ("it changes no test", "it changes no source")  # these are too common to print
SKIPPED_FILE = "passed-over.csv"


def mine(
    repo: Annotated[str, Argument(help="A git repository, one of its folders, or its URL.")],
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
    issues: Annotated[
        list[Path] | None, Option(metavar="JSON", help="Issues or pull requests, as `gh` exports them.")
    ] = None,
    model: Annotated[
        str | None,
        Option(metavar="PROVIDER/NAME", help="Rewrite briefs, and work out unknown setups, with this."),
    ] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="The model's server.")] = None,
    api_key_env: Annotated[str | None, Option(metavar="NAME", help="The model key's variable.")] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="The config whose budget limits the model.")
    ] = None,
    repeats: Annotated[int, Option(min=2, max=100, help=REPEATS_HELP)] = 3,
    workers: Annotated[
        int | None, Option(min=1, max=1024, help="Commits to try at once.  [default: the cores]")
    ] = None,
    format: Format = "table",
) -> None:
    """Turn a git history into priced tasks."""
    from arena.entrant import Entrant
    from arena.money import usd_at
    from arena.processes import available_cores
    from arena.run.engine import RunSettings
    from arena.store.database import Store
    from payouts.mining.brief import Rewriter
    from payouts.mining.builder import TaskBuilder
    from payouts.mining.history import ELSEWHERE, Change, changes, find_clone, public_address
    from payouts.mining.issues import Issues
    from payouts.mining.journal import open_journal
    from payouts.mining.message import headline
    from payouts.mining.miner import MAX_FAILURES_IN_A_ROW, NO_TOOLCHAIN, UNFINISHED, Miner
    from payouts.mining.model_setups import ModelSetups
    from payouts.mining.pricing import PriceList
    from payouts.results.judging import briefs_note
    from payouts.tasks.sources import is_url, missing_commits
    from tui.plan.config import writer_settings
    from tui.plan.execute import finish, open_runner, progress_bar, stoppable

    if not model and (base_url or api_key_env or config):
        raise UserError("--base-url, --api-key-env and --config are for a model. Name it with --model.")
    hourly = None if rate is None else usd_at("--rate", rate)
    (clone, folder), workers, writer = find_clone(repo), workers or available_cores(), None
    settings = RunSettings((clone, suite), workers)
    if model:
        name = plain(model).strip()[-80:]
        writer = Entrant(name=name, model=model, base_url=base_url, api_key_env=api_key_env)
        config = config or (CONFIG if CONFIG.exists() else None)
        settings = writer_settings(config, writer, settings.hidden, workers)
    listed = PriceList.read(prices).by_change(list(changes(clone))) if prices else {}
    given = {key: command for key, command in {"test": test, "setup": setup}.items() if command}
    texts = Issues.read(issues or ())
    git = repo if is_url(repo) else os.path.relpath(clone, suite.resolve() / "task")
    # A colleague may have no clone in that place, or only a shallow one. Then the address is used.
    address = None if is_url(repo) else public_address(clone)

    def on_install(change: Change) -> None:
        say(f"{change.id[:10]} {headline(change):.60}: installing")

    with open_journal(suite) as journal:
        if (known := [*journal.outcomes]) and missing_commits(clone, known) == known:
            raise UserError(f"{suite}: it was mined from another repository. Name a new folder.")
        store, unfinished = Store.open(), 0
        with (
            stoppable() as problems,
            open_runner(settings, store, exclusive=bool(writer)) as engine,
            progress_bar() as show,
        ):
            rewriter = Rewriter(engine, writer) if writer else None
            setups, places = ModelSetups(journal, engine, writer), [git, address] if address else git
            builder = TaskBuilder(
                engine.sandbox, store, places, given, repeats, rewriter, setups, texts, folder, on_install
            )
            miner = Miner(journal, builder, listed, hourly)
            for entry in miner.mine(changes(clone), limit, engine.attempts, workers):
                found, unfinished = len(journal.tasks), unfinished + (entry.reason == UNFINISHED)
                show(found, limit, f"{found}/{limit} tasks from {counted(len(journal.outcomes), 'commit')}")
                if entry.reason not in (*ROUTINE, ELSEWHERE, NO_TOOLCHAIN):
                    say(_describe(entry, found, limit))
        _print(journal, miner.skipped(clone), format)
        say(*briefs_note(store))
        finish(problems)
        say(*sorted(miner.lacking))
        if miner.gave_up and not miner.lacking:
            hint = "See --model, --setup and --test."
            say(f"Gave up: {MAX_FAILURES_IN_A_ROW} commits in a row did not run. {hint}")
        if unfinished:
            say(f"{counted(unfinished, 'commit')} could not be tried. Running again tries them again.")
        is_done = len(journal.tasks) >= limit or (journal.tasks and not (unfinished or miner.lacking))
        raise Exit(0 if is_done else 1)


def _describe(entry: "JournalEntry", found: int, limit: int) -> str:
    verdict = f"task {found} of {limit}" if entry.task else f"skipped, as {entry.reason}"
    detail = f" ({entry.detail:.400})" if entry.detail else ""
    return f"{entry.commit[:10]} {entry.title:.60}: {verdict}{detail}"


def _print(journal: "Journal", others: list["JournalEntry"], format: FormatName) -> None:
    import polars as pl

    fields = dict.fromkeys(("commit", "title", "reason", "detail"), pl.String)
    reasons = pl.DataFrame([outcome.model_dump() for outcome in others], fields)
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
    emit(pl.DataFrame(rows, schema), format, COLUMNS, notes=notes)
