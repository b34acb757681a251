"""Sends a run's units to a Dask scheduler, and collects their results."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from distributed import Client, KilledWorker
from sqlmodel import col, delete

from arena.cancel import CancelToken, timed_exit_stack
from arena.cluster.payloads import send
from arena.cluster.worker import RunHandle, await_end, begin, code_id, run_unit
from arena.errors import DatabaseLost, Paused, UserError
from arena.run.engine import DRAIN_SECONDS, RunSettings, Unit, exclusive_run, paced
from arena.store.attempts import close_abandoned
from arena.store.database import Store, retry_write
from arena.store.locks import revoke
from arena.store.tables import AttemptRow, PayloadRow, now

CONNECT_SECONDS, SHUTDOWN_SECONDS = 10, DRAIN_SECONDS + 2
KILLED = "Its worker died each time that it was tried. The machines may be out of memory."
LOST = "The scheduler was lost."


@dataclass(frozen=True)
class Cluster:
    client: Client
    store: Store
    cancel: CancelToken
    handle: RunHandle
    place: str

    def run(self, units: Iterable[Unit], tick: Callable[[], None] = lambda: None) -> list[str | None]:
        if not (units := list(units)):
            return []
        payload_id, executor = send(self.store, units), self.client.get_executor(pure=False)
        futures = {executor.submit(run_unit, self.handle, payload_id, n): n for n in range(len(units))}
        errors, tick = list[str | None]([None] * len(units)), paced(tick)
        try:
            while futures and not self.cancel.cause:
                tick()
                with suppress(DatabaseLost):
                    self._close_dead_attempts()
                for future in wait(futures, timeout=1).done:
                    # Dask does a task again if its future is still held when the worker that did it dies.
                    number = futures.pop(future)
                    errors[number] = self._outcome(future, units[number])
                    del future
        finally:
            with suppress(OSError):
                executor.shutdown(wait=False)
        if self.cancel.cause:
            raise self.cancel.cause
        return errors

    def _outcome(self, future: Future[str | BaseException | None], unit: Unit) -> str | None:
        try:
            outcome = future.result()
        except KilledWorker:
            outcome = KILLED
        except CancelledError:
            outcome = Paused(LOST)
        if isinstance(outcome, BaseException):
            self.cancel.set(outcome)
            return None
        if outcome:
            retry_write(partial(unit.set_error, self.store, outcome))
        return outcome

    def _close_dead_attempts(self) -> None:
        """Closes the attempts of dead workers, or others would wait for ever on their calls in flight."""
        asked = now()
        try:
            alive = list(self.client.nthreads())
        except (OSError, AttributeError):  # a client that is reconnecting has no scheduler
            raise Paused(LOST) from None
        close_abandoned(self.store, col(AttemptRow.worker).not_in(alive), col(AttemptRow.started_at) < asked)


@contextmanager
def start_cluster(address: str, store: Store, settings: RunSettings) -> Iterator[Cluster]:
    """Starts a run on a cluster. Each worker is checked before work starts, or when it joins later."""
    if not store.shared:
        raise UserError("--scheduler: workers need PostgreSQL. Set PRIZEFIGHT_DATABASE, here and on each.")
    cancel, wait_seconds = CancelToken(), None
    with _connect(address) as client, timed_exit_stack(SHUTDOWN_SECONDS) as stack:
        token = stack.enter_context(exclusive_run(store, cancel, settings.retry_seconds))
        store.write(delete(PayloadRow))
        handle = RunHandle(token, code_id(), send(store, settings), settings.retry_seconds)
        stack.callback(lambda: _stop_workers(client, store, token, wait_seconds))
        try:
            yield Cluster(client, store, cancel, handle, _describe(client, handle))
        except KeyboardInterrupt:
            wait_seconds = DRAIN_SECONDS
            raise


def _stop_workers(client: Client, store: Store, token: str, seconds: float | None) -> None:
    """Tells the workers that the run is over, and waits up to `seconds` for their calls in flight."""
    retry_write(partial(revoke, store, token))
    if client.status == "running":
        with suppress(OSError):
            client.run(await_end, token, seconds, on_error="ignore")


def _connect(address: str) -> Client:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # Dask also raises the errors that it logs
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UserError(f"--scheduler: no Dask scheduler answers at {address}: {error}") from None


def _describe(client: Client, handle: RunHandle) -> str:
    try:
        answers = list(client.run(begin, handle).values())
    except ImportError as error:
        raise UserError(f"--scheduler: a worker has no Prizefight. Install it on each: {error}") from None
    except OSError as error:
        raise Paused(f"A worker or the scheduler was lost: {error}") from None
    if not answers:
        raise UserError("--scheduler: it has no workers. Start one with `dask worker`.")
    for answer in answers:
        if isinstance(answer, BaseException):
            raise answer
    return f"Workers: {len(answers)}. Sandbox: {', '.join(sorted(set(answers)))}."
