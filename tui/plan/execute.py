"""Carries out a plan, on this machine or on a cluster."""

import os
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import NoReturn

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from arena.errors import DatabaseLost, InfrastructureError, Paused, UserError, counted
from arena.money import NANOS, dollars
from arena.run.engine import Engine, Runner, RunSettings, start_engine
from arena.sandbox.backends.registry import choose_sandbox
from arena.store.attempts import count_running, finished_work, stored_entrants, total_settled
from arena.store.database import Store
from arena.store.runs import begin_run, current_units, record_members
from arena.tournament.scales import save_scales
from arena.tournament.stored_matches import AnyMatch, match_errors, rounds_played
from payouts.jobs.find_best import race_waves
from payouts.jobs.job import AgentJob
from payouts.jobs.schedule import enter_jobs, job_errors, jobs_graded, prepare
from payouts.judging.query import ModelQuery, queries_done
from tui.plan.changes import describe_changes
from tui.plan.config import Plan, build_agents_on_worker
from tui.plan.model_checks import check_before_run
from tui.text import say

GO_ON = "Finished work is stored. Run the same command again to continue."
LINE_SECONDS = 10


def open_runner(
    settings: RunSettings, store: Store | None = None, exclusive: bool = True
) -> AbstractContextManager[Engine]:
    """Starts an engine on this machine. Every command that makes attempts, grades or asks a model uses it."""
    agents = settings.build_agents()  # this comes first, so that a missing key leaves no empty store behind
    store = store or Store.open()
    return start_engine(store, choose_sandbox([store.folder, *settings.hidden]), agents, settings, exclusive)


def _open_cluster(plan: Plan, address: str, settings: RunSettings) -> AbstractContextManager[Runner]:
    """Hands the work to a Dask scheduler. This machine then needs no keys and no sandbox."""
    if not find_spec("distributed"):
        raise UserError("--scheduler: Dask is not installed. Install '.[cluster]' from Prizefight's clone.")
    import payouts.jobs.shipping  # noqa: F401 (it says how commits are sent)
    from arena.cluster.driver import start_cluster

    build_agents = partial(build_agents_on_worker, plan.file.path, plan.config)
    return start_cluster(address, Store.open(), replace(settings, build_agents=build_agents))


@contextmanager
def stoppable() -> Iterator[list[str]]:
    """Yields a list of problems. A pause ends the block and joins the list, and Ctrl-C ends the process."""
    problems: list[str] = []
    signal.siginterrupt(signal.SIGINT, True)  # importing polars turns this off, and Ctrl-C then ends no wait
    try:
        yield problems
    except (Paused, DatabaseLost) as pause:
        problems.append(str(pause))
    except KeyboardInterrupt:
        _stop()


def execute(
    plan: Plan, workers: int | None, store: Store | None = None, scheduler: str | None = None
) -> list[str]:
    """Run what is missing, and return the reasons why anything is still unfinished."""
    settings = plan.run_settings(workers)
    opening = _open_cluster(plan, scheduler, settings) if scheduler else open_runner(settings, store)
    with stoppable() as problems, opening as engine:
        store = engine.store  # only the runner's own connections wait for a database that is down
        run = store.call(begin_run, plan.id, plan.name, plan.fresh)
        record = partial(store.call, record_members, run, current_units(bool(plan.matches), bool(plan.jobs)))
        say(*store.call(describe_changes, plan))
        waves = plan.schedule.waves(store) if plan.schedule else iter(())
        matches = next(waves, [])
        store.call(save_scales, plan.schedule.scales if plan.schedule else {})
        jobs = enter_jobs(store, plan.jobs) if plan.jobs else []
        record()
        left = [plan.schedule.describe(matches)] if plan.schedule else []
        left += [f"{len(jobs)} of {len(plan.jobs)} task attempts"] if plan.jobs else []
        say(f"To do: {' and '.join(left)}. {engine.place} Run: {run.name}.")
        if isinstance(engine, Engine):  # on a cluster, only the workers have the keys
            check_before_run(plan, engine, _with_work_left(store, [*jobs, *matches]))
        counters = {"rounds": rounds_played} if plan.matches else {}
        counters |= {"tasks": jobs_graded} if plan.jobs else {}
        with live_progress(store, counters, plan.config.budget_usd) as tick:
            ready, payouts = prepare(engine, jobs, tick), plan.config.payouts
            if payouts and payouts.format == "find_best":
                unfinished = {job.id for job in ready}
                for turn in race_waves(store, plan.jobs, payouts.confidence):
                    record()
                    engine.run([job for job in turn if job.id in unfinished], tick)
                ready = []
            engine.run([*ready, *matches], tick)
            for wave in waves:
                record()
                engine.run(wave, tick)
        problems += (match_errors(store) if plan.matches else []) + job_errors(store, jobs)
        # Reviews come last, so that judges spend only what the entrants left of the budget.
        reviews = plan.panel.enter(store) if plan.panel else []
        record()
        problems += run_queries(reviews, plan, engine)
    measure_code(store := store or Store.open())
    from arena.results.edits import record_edits

    record_edits(store)
    return problems


def _with_work_left(store: Store, units: Sequence[AgentJob | AnyMatch]) -> set[str]:
    """Names the entrants that these units still need an attempt from."""
    done = store.call(finished_work) if units else set()
    return {work.entrant.name for unit in units for work in unit.work if work.id not in done}


def run_queries(left: Sequence[ModelQuery], plan: Plan, runner: Runner) -> list[str]:
    """Ask for reviews or probes, and return the reasons why any is unfinished."""
    if not left:
        return []
    counters = {f"{left[0].KIND}s": partial(queries_done, kind=left[0].KIND)}
    with live_progress(runner.store, counters, plan.config.budget_usd) as tick:
        return [*filter(None, runner.run(left, tick))]


def measure_code(store: Store) -> None:
    """This runs after the games, so that it can't disturb their timing. No result depends on it."""
    from arena.results.code_health import record_health, unmeasured
    from payouts.results.milestones import unmeasured_milestones

    try:
        if missing := [*unmeasured(store), *unmeasured_milestones(store)]:
            say(f"Measuring the code of {counted(len(missing), 'snapshot')}.")
            record_health(store, missing)
    except InfrastructureError as error:
        say(f"Code health is not recorded: {error} `prizefight health` tries again.")
    except KeyboardInterrupt:
        _stop()


def _stop() -> NoReturn:
    say(f"Stopped. {GO_ON}")
    sys.stderr.flush()
    os._exit(1)  # threads may be deep in a command or a request; their sandboxes end with this process


def demo_store(plans: Sequence[Plan]) -> Store:
    """Open the usual store, or a new one inside its folder if the usual one holds the user's own results."""
    store = Store.open()
    own = {entrant.id for plan in plans for entrant in plan.config.entrants}
    if any(row.id not in own for row in store.call(stored_entrants)):
        store = Store(store.folder / "demo")
        say(f"Your own results stay as they are. The demo's go to SQLite in PRIZEFIGHT_DATA={store.folder}")
    return store


def finish(problems: Iterable[str]) -> None:
    if counts := Counter(problems):
        for problem, count in counts.most_common(5):
            say(f"Unfinished{f' ({count} times)' if count > 1 else ''}: {problem}")
        say(f"None of that was scored. {GO_ON}")
        raise typer.Exit(1)


@contextmanager
def live_progress(
    store: Store, counters: Mapping[str, Callable[[Store], tuple[int, int]]], budget_usd: float | None
) -> Iterator[Callable[[], None]]:
    """Show the progress as a live bar on a terminal, and elsewhere as an occasional line."""
    last_line, next_line_at, on_terminal = "", 0.0, Console(stderr=True).is_terminal

    def tick() -> None:
        nonlocal last_line, next_line_at
        counts = {noun: count(store) for noun, count in counters.items()}
        done, total = map(sum, zip(*counts.values(), strict=True))
        running, spent = store.call(count_running), dollars(store.call(total_settled) / NANOS)
        budget = f" of {dollars(budget_usd)}" if budget_usd else ""
        parts = ", ".join(f"{count[0]}/{count[1]} {noun}" for noun, count in counts.items())
        line = f"{parts}, {running} working, {spent}{budget} spent"
        show(done, total, line)
        if not on_terminal and line != last_line and time.monotonic() >= next_line_at:
            say(line)
            last_line, next_line_at = line, time.monotonic() + LINE_SECONDS

    with progress_bar() as show:
        yield tick


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int, str], None]]:
    """Yields a function that shows how much is done, of what total, and a text, on a terminal only."""
    console = Console(stderr=True)
    columns = BarColumn(bar_width=None), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    hidden = not console.is_terminal
    with Progress(*columns, console=console, transient=True, refresh_per_second=1, disable=hidden) as bar:
        update = partial(bar.update, bar.add_task(""), refresh=True)
        yield lambda done, total, text: update(completed=done, total=total, description=text)
