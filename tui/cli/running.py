"""Carrying out a plan, with its progress on show."""

import os
import sys
from collections import Counter
from collections.abc import Mapping

import polars as pl
import typer

from arena.agents.interface import Agent
from arena.engine import default_workers, start_engine
from arena.errors import Paused
from arena.sandbox.choice import choose_sandbox
from arena.store.attempts import finished_work
from arena.store.database import Store
from arena.tournament.schedule import enter, troubles
from tui.cli.config import Plan
from tui.cli.options import FormatName
from tui.cli.output import emit, say
from tui.cli.progress import live_progress
from tui.cli.standings import print_standings
from tui.columns import Columns

GO_ON = "Finished work is stored. Run the same command again to go on."


def execute(
    plan: Plan, agents: Mapping[str, Agent], store: Store, workers: int | None, format: FormatName
) -> None:
    config, problems = plan.config, Counter[str]()
    sandbox = choose_sandbox(hidden=[store.folder, plan.file.path.parent])
    try:
        with start_engine(
            store, sandbox, agents, config.limits, config.budget_usd, workers or default_workers()
        ) as engine:
            units = enter(store, plan.matches)
            say(f"{len(units)} of {len(plan.matches)} matches to play. Sandbox: {sandbox.name}.")
            with live_progress(store, config.budget_usd) as tick:
                engine.run(units, tick)
        problems.update(troubles(store))
    except Paused as pause:
        problems[str(pause)] += 1
    except KeyboardInterrupt:
        say(f"Stopped. {GO_ON}")
        sys.stderr.flush()
        os._exit(1)  # threads may be deep in a command or a request; their sandboxes end with this process

    print_standings(store, format)
    if problems:
        for problem, count in problems.most_common(5):
            say(f"Unfinished{f' ({count} times)' if count > 1 else ''}: {problem}")
        say(f"None of that was scored. {GO_ON}")
        raise typer.Exit(1)


def forecast(plan: Plan, format: FormatName) -> None:
    done = set()
    if Store.exists():
        with Store.open().session() as session:
            done = finished_work(session)
    left = Counter(w.entrant.name for match in plan.matches for w in match.work if w.id not in done)
    rows = [{"entrant": entrant.name, "attempts": left[entrant.name]} for entrant in plan.config.entrants]
    columns: Columns = {
        "Entrant": lambda row: row["entrant"],
        "Attempts left": lambda row: str(row["attempts"]),
    }
    emit(pl.DataFrame(rows), format, columns)
