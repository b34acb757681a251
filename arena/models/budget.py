"""Tracks what the run has spent, and keeps it within its budget."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlmodel import bindparam, col, delete, insert, select, update

from arena.cancel import CancelToken
from arena.errors import Paused
from arena.log import log
from arena.money import NANOS, dollars, to_nanos
from arena.store.attempts import count_calls_in_flight, count_running, total_spent
from arena.store.database import Store
from arena.store.locks import lock_run
from arena.store.tables import ChargeRow, RunRow

RESERVE = insert(ChargeRow).returning(col(ChargeRow.id))
SETTLE = update(ChargeRow).where(col(ChargeRow.id) == bindparam("charge"))
DROP = delete(ChargeRow).where(col(ChargeRow.id) == bindparam("charge"))
POLL_SECONDS = 0.25


class Budget:
    """All amounts are in nanodollars."""

    def __init__(self, store: Store, budget_usd: float | None) -> None:
        self._store, self._changed = store, threading.Condition()
        self._calls = self._reserved = 0  # the calls in flight, and the money reserved for them
        self._allowances = Counter[str]()  # each running attempt's dollar limit, by work id
        self.limit = None if budget_usd is None else to_nanos(budget_usd)
        self.spent = store.call(total_spent)

    def _fits(self, nanos: int) -> bool:
        return self.limit is None or not nanos or self.spent + nanos <= self.limit

    def _promised(self, allowance: int) -> int:
        """Returns the money promised to running attempts, when a new one asks for `allowance`."""
        return self._allowances.total()

    def _exhausted(self, nanos: int) -> Paused:
        return Paused(
            f"The budget of {dollars((self.limit or 0) / NANOS)} is reached: "
            f"{dollars(self.spent / NANOS)} is spent, and the next call could cost "
            f"{dollars(nanos / NANOS)}. Raise budget_usd to continue."
        )

    def _wait(self, ready: Callable[[], bool], what: str, nanos: int, cancel: CancelToken) -> None:
        if not ready():
            self._log_wait(what, nanos)
        cancel.wait_for(self._changed, ready)

    def _log_wait(self, what: str, nanos: int) -> None:
        log(f"{what} that could cost {dollars(nanos / NANOS)} waits until others leave room in the budget.")

    @contextmanager
    def admitting(self, work_id: str, allowance: int, cancel: CancelToken) -> Iterator[None]:
        """Wraps an attempt. Fewer run at once as the budget runs low, so that a pause interrupts few."""

        def may_start() -> bool:
            promised = self._promised(allowance)
            return not (allowance and promised) or self._fits(promised + allowance)

        with self._changed:
            self._wait(may_start, "An attempt", allowance, cancel)
            self._allowances[work_id] = allowance
        try:
            yield
        finally:
            with self._changed:
                del self._allowances[work_id]
                self._changed.notify_all()

    @contextmanager
    def calling(self, attempt_id: int, max_cost: int | None, cancel: CancelToken) -> Iterator[ChargeRow]:
        """Wraps a model call. It is stored at its maximum cost until the caller updates the charge."""
        cost = max_cost or 0
        with self._changed:
            self._wait(lambda: self._fits(self._reserved + cost) or not self._calls, "A call", cost, cancel)
            if not self._fits(cost):
                raise self._exhausted(cost)
            self._calls, self._reserved = self._calls + 1, self._reserved + cost
        charge = ChargeRow(attempt_id=attempt_id, nanos=max_cost, input_tokens=None, output_tokens=None)
        try:
            id = self._store.write(RESERVE, attempt_id=attempt_id, nanos=max_cost)
            try:
                yield charge
            finally:
                if charge.basis == "refused":
                    self._store.write(DROP, charge=id)
                else:
                    self._store.write(SETTLE, charge=id, **charge.model_dump(exclude={"id"}))
        finally:
            with self._changed:
                self._calls, self._reserved = self._calls - 1, self._reserved - cost
                self.spent += charge.nanos or 0
                self._changed.notify_all()

    def drain(self, seconds: float) -> None:
        """Waits for the calls in flight, so that their real cost is stored."""
        with self._changed:
            self._changed.wait_for(lambda: not self._calls, seconds)


class SharedBudget(Budget):
    """Keeps a budget across machines, by making every reservation through one row of the database.

    Here `spent` is the last known sum of all charges, including the reservations for calls in flight.
    """

    def __init__(self, store: Store, budget_usd: float | None, token: str) -> None:
        super().__init__(store, budget_usd)
        self._token = token

    def _promised(self, allowance: int) -> int:
        if self.limit is None or not allowance:
            return 0
        with self._store.session() as session:
            self.spent = session.exec(select(RunRow.committed)).one()
            return max(super()._promised(allowance), count_running(session) * allowance)

    @contextmanager
    def calling(self, attempt_id: int, max_cost: int | None, cancel: CancelToken) -> Iterator[ChargeRow]:
        charge = ChargeRow(attempt_id=attempt_id, nanos=max_cost, input_tokens=None, output_tokens=None)
        cancel.check()
        if not self._reserve(charge):
            self._log_wait("A call", max_cost or 0)
            while not self._reserve(charge):
                cancel.sleep(POLL_SECONDS)
        try:
            yield charge
        finally:
            with self._store.session() as session:
                lock_run(session).committed += (charge.nanos or 0) - (max_cost or 0)
                session.add(charge)
                if charge.basis == "refused":
                    session.delete(charge)

    def _reserve(self, charge: ChargeRow) -> bool:
        """Reserves a call's cost. Returns False if the call must wait for other calls to finish."""
        nanos = charge.nanos or 0
        with self._changed, self._store.session() as session:
            if (run := lock_run(session)).token != self._token:
                raise Paused("The run was stopped.")
            self.spent = run.committed
            if self._fits(nanos):
                run.committed += nanos
                session.add(charge)
                return True
            if count_calls_in_flight(session):
                return False
            raise self._exhausted(nanos)
