"""What a Dask worker does for a run: it starts an engine of its own, and runs units on it."""

import asyncio
import multiprocessing
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path

from distributed import Worker, get_worker
from sqlalchemy.exc import OperationalError
from sqlmodel import col

from arena.agents.interface import Agent
from arena.cancel import CancelToken
from arena.cluster.budget import SharedBudget
from arena.cluster.payloads import receive
from arena.entrant import Limits
from arena.errors import DatabaseLost, InfrastructureError, Paused, UserError
from arena.files.tree import read_folder, tree_id
from arena.run.attempt import AttemptRunner
from arena.run.engine import Unit, engine_for
from arena.sandbox.backends.registry import choose_sandbox
from arena.sandbox.backends.task_image import in_image
from arena.sandbox.interface import ROOT
from arena.store.attempts import close_abandoned
from arena.store.database import Store
from arena.store.locks import current_token, in_use
from arena.store.postgres import wait_out_outages
from arena.store.tables import AttemptRow
from arena.tournament.objective import MAX_PLAYERS

POLL_SECONDS = 0.5
GRACE_POLLS = 10  # for a run to take its lock again after the database has been away


@dataclass(frozen=True)
class WorkerConfig:
    build_agents: Callable[[], Mapping[str, Agent]]  # called on each worker, with that worker's keys
    limits: Limits
    budget_usd: float | None
    retry_seconds: float
    attempts: int | None  # at once on each worker
    hidden: tuple[Path, ...]


@dataclass(frozen=True)
class RunHandle:
    """All that a task says of its run."""

    token: str
    code: str
    config_id: str
    retry_seconds: float  # needed before the orders can be read


class Unreachable(UserError):
    """A worker could not connect to its database: that is away, or the worker's URL is wrong."""


@cache
def code_id() -> str:
    """Rules and graders come from each worker's own installation, so all must be the same."""
    return "".join(tree_id(read_folder(ROOT / package)) for package in ("arena", "objectives", "payouts"))


class WorkerRun:
    """One worker's part in one run."""

    def __init__(self, handle: RunHandle, worker: Worker) -> None:
        store, self.token = _store_of(handle), handle.token
        worker_config: WorkerConfig = receive(store, handle.config_id)
        in_image.cache_clear()  # a worker outlives a run, and a name may have moved since the last
        agents, sandbox = worker_config.build_agents(), choose_sandbox([store.folder, *worker_config.hidden])
        with store.session() as session:  # a worker that died may have had this address
            close_abandoned(session, col(AttemptRow.worker) == worker.address)
        budget = SharedBudget(store, worker_config.budget_usd, handle.token)
        attempt_runner = AttemptRunner(
            store, sandbox, worker_config.limits, budget, CancelToken(), worker.address
        )
        multiprocessing.current_process().daemon = False  # as Dask starts it, it may have no children
        attempts, self._stack = worker_config.attempts or worker.state.nthreads * MAX_PLAYERS, ExitStack()
        self.engine = self._stack.enter_context(engine_for(attempt_runner, agents, attempts))
        self._units: Callable[[str], list[Unit]] = lru_cache(2)(partial(receive, store))
        self._busy, self._changed = 0, threading.Condition()
        self.watcher = threading.Thread(target=self._watch, daemon=True)
        self.watcher.start()

    def run(self, payload_id: str, number: int) -> str | None:
        with self._changed:
            unit = self._units(payload_id)[number]
            self._busy += 1
        try:
            return self.engine.finish(unit)
        finally:
            with self._changed:
                self._busy -= 1
                self._changed.notify_all()

    def _watch(self) -> None:
        """Ends the shift with the run, even one that was killed. Dask stops no task that has started."""
        store, missed = self.engine.store, 0
        try:
            while missed < GRACE_POLLS:
                time.sleep(POLL_SECONDS)
                with suppress(DatabaseLost):
                    if current_token(store) != self.token:
                        break
                    missed = 0 if in_use(store) else missed + 1
        except Exception as error:
            self.engine.cancel.set(error)
        self.engine.cancel.set(Paused("A worker lost touch with the run."))
        with self._changed:
            self._changed.wait_for(lambda: not self._busy)
        self._stack.close()
        store.engine.dispose()


def _store_of(handle: RunHandle) -> Store:
    if handle.code != code_id():
        raise UserError("its Prizefight differs from this one. Install the same, and restart it.")
    try:
        store = Store.open() if Store.exists() else None
    except UserError as error:
        if isinstance(error.__context__, OperationalError):
            raise Unreachable(str(error)) from None
        raise
    if store and store.shared:
        wait_out_outages(store.engine, handle.retry_seconds)
        if current_token(store) == handle.token:
            return store
    raise UserError("its PRIZEFIGHT_DATABASE is not this run's. Set it, and restart the worker.")


_worker_runs: dict[str, WorkerRun] = {}  # the latest, by token
_starting = threading.Lock()


def _worker_run(handle: RunHandle, worker: Worker) -> WorkerRun:
    with _starting:
        if handle.token not in _worker_runs:
            worker_run = WorkerRun(handle, worker)
            _worker_runs.clear()
            _worker_runs[handle.token] = worker_run
        return _worker_runs[handle.token]


def _join_run(handle: RunHandle, worker: Worker) -> WorkerRun:
    """A worker may join while the database is away, and then waits for it as the others do."""
    deadline = time.monotonic() + handle.retry_seconds
    while time.monotonic() < deadline:
        with suppress(Unreachable, DatabaseLost):
            return _worker_run(handle, worker)
        time.sleep(POLL_SECONDS)
    return _worker_run(handle, worker)


def _on(worker: Worker, error: BaseException) -> BaseException:
    """The error as the run's user should read it, and of a kind that can be pickled."""
    if isinstance(error, UserError):
        return UserError(f"The worker {worker.name}: {error}")
    return Paused(str(error)) if isinstance(error, InfrastructureError) else error


def run_unit(handle: RunHandle, payload_id: str, number: int) -> str | BaseException | None:
    """Why the unit is unfinished, or why the whole run must stop."""
    try:
        worker_run = _join_run(handle, get_worker())
        trouble = worker_run.run(payload_id, number)
    except DatabaseLost as error:
        return str(error)
    except (UserError, InfrastructureError) as error:
        return _on(get_worker(), error)
    return _on(get_worker(), cause) if (cause := worker_run.engine.cancel.cause) else trouble


async def begin(handle: RunHandle, dask_worker: Worker) -> str | BaseException:
    """The name of the worker's sandbox, or why it can't work."""
    try:
        return (await asyncio.to_thread(_worker_run, handle, dask_worker)).engine.sandbox.name
    except (UserError, InfrastructureError) as error:
        return _on(dask_worker, error)


async def await_end(token: str, seconds: float | None) -> None:
    if worker_run := _worker_runs.get(token):
        await asyncio.to_thread(worker_run.watcher.join, seconds)
