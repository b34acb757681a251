"""Each Dask worker starts its own engine for a run, and runs units on it within a shared budget."""

import asyncio
import multiprocessing
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, lru_cache, partial

from distributed import Worker, get_worker
from sqlalchemy.exc import OperationalError
from sqlmodel import col

from arena.cancel import CancelToken
from arena.cluster.payloads import receive
from arena.errors import DatabaseLost, InfrastructureError, Paused, UserError
from arena.files.tree import read_folder, tree_id
from arena.models.budget import SharedBudget
from arena.run.attempt import AttemptRunner
from arena.run.engine import RunSettings, Unit, engine_for
from arena.sandbox.backends.registry import choose_sandbox
from arena.sandbox.backends.task_image import in_image
from arena.sandbox.interface import ROOT
from arena.store.attempts import close_abandoned
from arena.store.database import Store, wait_out_outages
from arena.store.locks import current_token, in_use
from arena.store.tables import AttemptRow
from arena.tournament.objective import MAX_PLAYERS

POLL_SECONDS = 0.5
GRACE_POLLS = 10  # polls to wait for a run to take its lock again after the database was down


@dataclass(frozen=True)
class RunHandle:
    """Holds everything that a Dask task carries about its run."""

    token: str
    code: str
    settings_id: str
    retry_seconds: float  # it is needed before the WorkerConfig can be read


class Unreachable(UserError):
    """A worker could not connect to its database. Either that is down, or the worker's URL is wrong."""


@cache
def code_id() -> str:
    """Hashes the installed code. Each worker uses its own rules and graders, so all must be the same."""
    return "".join(tree_id(read_folder(ROOT / package)) for package in ("arena", "objectives", "payouts"))


class WorkerRun:
    """Holds one worker's engine and state for one run."""

    def __init__(self, handle: RunHandle, worker: Worker) -> None:
        store, self.token = _store_of(handle), handle.token
        config: RunSettings = receive(store, handle.settings_id)
        in_image.cache_clear()  # a worker outlives a run, and a name may now mean another image
        agents, sandbox = config.build_agents(), choose_sandbox([store.folder, *config.hidden])
        # a dead worker may have had this address
        close_abandoned(store, col(AttemptRow.worker) == worker.address)
        budget = SharedBudget(store, config.budget_usd, handle.token)
        attempt_runner = AttemptRunner(store, sandbox, config.limits, budget, CancelToken(), worker.address)
        multiprocessing.current_process().daemon = False  # Dask starts a daemon, which can't have children
        attempts, self._stack = config.workers or worker.state.nthreads * MAX_PLAYERS, ExitStack()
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
        """Stops this engine when the run ends or is killed, because Dask never stops a started task."""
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


_worker_runs: dict[str, WorkerRun] = {}  # holds only the latest run, by its token
_starting = threading.Lock()


def _worker_run(handle: RunHandle, worker: Worker) -> WorkerRun:
    with _starting:
        if handle.token not in _worker_runs:
            worker_run = WorkerRun(handle, worker)
            _worker_runs.clear()
            _worker_runs[handle.token] = worker_run
        return _worker_runs[handle.token]


def _join_run(handle: RunHandle, worker: Worker) -> WorkerRun:
    """Joins the run. If the database is down, a new worker waits for it as the others do."""
    deadline = time.monotonic() + handle.retry_seconds
    while time.monotonic() < deadline:
        with suppress(Unreachable, DatabaseLost):
            return _worker_run(handle, worker)
        time.sleep(POLL_SECONDS)
    return _worker_run(handle, worker)


def _error_for_user(worker: Worker, error: BaseException) -> BaseException:
    """Converts an error to one that is worded for the user and can be pickled."""
    if isinstance(error, UserError):
        return UserError(f"The worker {worker.name}: {error}")
    return Paused(str(error)) if isinstance(error, InfrastructureError) else error


def run_unit(handle: RunHandle, payload_id: str, number: int) -> str | BaseException | None:
    """Runs a unit. Returns None, or why it is unfinished, or the exception that must stop the whole run."""
    try:
        worker_run = _join_run(handle, get_worker())
        reason = worker_run.run(payload_id, number)
    except DatabaseLost as error:
        return str(error)
    except (UserError, InfrastructureError) as error:
        return _error_for_user(get_worker(), error)
    cause = worker_run.engine.cancel.cause
    return _error_for_user(get_worker(), cause) if cause else reason


async def begin(handle: RunHandle, dask_worker: Worker) -> str | BaseException:
    """Joins the run. Returns the name of the worker's sandbox, or the error that keeps it from working."""
    try:
        return (await asyncio.to_thread(_worker_run, handle, dask_worker)).engine.sandbox.name
    except (UserError, InfrastructureError) as error:
        return _error_for_user(dask_worker, error)


async def await_end(token: str, seconds: float | None) -> None:
    if worker_run := _worker_runs.get(token):
        await asyncio.to_thread(worker_run.watcher.join, seconds)
