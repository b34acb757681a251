"""A budget that holds across machines: every reservation goes through one row of the database."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlmodel import select

from arena.cancel import CancelToken
from arena.errors import Paused
from arena.models.budget import Budget
from arena.store.attempts import count_calls_in_flight, count_running
from arena.store.database import Store
from arena.store.locks import lock_run
from arena.store.tables import ChargeRow, RunRow

POLL_SECONDS = 0.25


class SharedBudget(Budget):
    """Here `spent` is the last known sum of every charge, the reservations in flight included."""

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
        """False if the call has to wait for others to settle."""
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
            raise self._refusal(nanos)
