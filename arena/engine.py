"""A run's shared means: the store, the sandbox, the agents and the executors."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from arena.agents.interface import Agent
from arena.assignment import Assignment
from arena.attempt import Attempt, Work, Workshop
from arena.entrant import Limits
from arena.errors import InfrastructureError, Paused, SandboxError, UserError
from arena.halt import Halt
from arena.ledger import Ledger
from arena.processes import available_cores, process_pool
from arena.sandbox.interface import Sandbox
from arena.store.attempts import close_abandoned
from arena.store.database import Store
from arena.tournament.round import Venue

DRAIN_SECONDS = 5
TRIES = 3  # for a unit whose sandbox fails


class Unit(Protocol):
    """A match or a task: something that is run until it is stored whole."""

    def run(self, engine: "Engine") -> None:
        """Does what is missing."""

    def note_trouble(self, store: Store, trouble: str | None) -> None:
        """Records why it is unfinished."""


@dataclass(frozen=True)
class Engine:
    workshop: Workshop
    venue: Venue
    agents: Mapping[str, Agent]  # by entrant's name
    attempts: Executor
    units: Executor

    @property
    def store(self) -> Store:
        return self.workshop.store

    @property
    def halt(self) -> Halt:
        return self.workshop.halt

    def attempt_all(self, jobs: Iterable[tuple[Work, Assignment]]) -> list[Attempt]:
        """Makes attempts side by side. If one fails the others still finish, as they are being paid for."""
        futures = [self.attempts.submit(self._attempt, *job) for job in jobs]
        wait(futures)
        return [future.result() for future in futures]

    def _attempt(self, work: Work, assignment: Assignment) -> Attempt:
        try:
            return self.workshop.attempt(work, self.agents[work.entrant.name], assignment)
        except (UserError, InfrastructureError) as error:
            if not self.halt.cause:
                error.args = (f"{work.entrant.name}: {error}",)
            if isinstance(error, UserError | Paused):
                self.halt.set(error)
            raise

    def run(self, units: Iterable[Unit], tick: Callable[[], None] = lambda: None) -> None:
        """Runs every unit that can be finished, and calls `tick` about once a second meanwhile."""
        pending: set[Future[None]] = {self.units.submit(self._run, unit) for unit in units}
        while pending:
            tick()
            pending = wait(pending, timeout=1).not_done
        if self.halt.cause:
            raise self.halt.cause

    def _run(self, unit: Unit) -> None:
        try:
            if not self.halt.cause:
                unit.note_trouble(self.store, self._try(unit))
        except BrokenExecutor:
            self.halt.set(Paused("A worker process died. The machine may be out of memory."))
        except Exception as error:
            self.halt.set(error)

    def _try(self, unit: Unit, tries: int = TRIES) -> str | None:
        try:
            unit.run(self)
        except Paused:
            raise
        except SandboxError as error:
            self.halt.sleep(1)
            return self._try(unit, tries - 1) if tries > 1 else str(error)
        except InfrastructureError as error:
            return str(error)
        return None


def default_workers() -> int:
    return min(2 * available_cores(), 32)


@contextmanager
def start_engine(
    store: Store,
    sandbox: Sandbox,
    agents: Mapping[str, Agent],
    limits: Limits,
    budget_usd: float | None,
    workers: int,
) -> Iterator[Engine]:
    """`workers` attempts run at once. After Ctrl-C threads may be left waiting, so the caller should exit."""
    cores, attempts, units = (
        min(workers, available_cores()),
        ThreadPoolExecutor(workers),
        ThreadPoolExecutor(workers),
    )
    with store.writing(), process_pool(cores) as games:
        with store.session() as session:
            close_abandoned(session)
        workshop = Workshop(store, sandbox, limits, Ledger(store, budget_usd), Halt())
        try:
            yield Engine(workshop, Venue(sandbox, games, cores), agents, attempts, units)
        except KeyboardInterrupt as interrupt:
            workshop.halt.set(interrupt)
            workshop.ledger.drain(DRAIN_SECONDS)
            raise
        finally:
            for pool in (units, attempts):
                pool.shutdown(wait=False, cancel_futures=True)
            with store.session() as session:
                close_abandoned(session)
