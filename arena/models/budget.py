"""What the run has spent, and the budget that it can't pass."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlmodel import bindparam, col, delete, insert, update

from arena.cancel import CancelToken
from arena.errors import Paused
from arena.log import log
from arena.money import NANOS, dollars, to_nanos
from arena.store.attempts import total_spent
from arena.store.database import Store
from arena.store.tables import ChargeRow

RESERVE = insert(ChargeRow).returning(col(ChargeRow.id))
SETTLE = update(ChargeRow).where(col(ChargeRow.id) == bindparam("charge"))
DROP = delete(ChargeRow).where(col(ChargeRow.id) == bindparam("charge"))


class Budget:
    """Amounts are nanodollars."""

    def __init__(self, store: Store, budget_usd: float | None) -> None:
        self._store, self._changed = store, threading.Condition()
        self._calls = self._reserved = 0  # in flight
        self._allowances = Counter[str]()  # of the attempts that are running, by work id
        self.limit = None if budget_usd is None else to_nanos(budget_usd)
        with store.session() as session:
            self.spent = total_spent(session)

    def _fits(self, nanos: int) -> bool:
        return self.limit is None or not nanos or self.spent + nanos <= self.limit

    def _promised(self, allowance: int) -> int:
        """To the attempts that are running, when another asks for so much."""
        return self._allowances.total()

    def _refusal(self, nanos: int) -> Paused:
        return Paused(
            f"The budget of {dollars((self.limit or 0) / NANOS)} is reached: "
            f"{dollars(self.spent / NANOS)} is spent, and the next call could cost "
            f"{dollars(nanos / NANOS)}. Raise budget_usd to go on."
        )

    def _wait(self, ready: Callable[[], bool], what: str, nanos: int, cancel: CancelToken) -> None:
        if not ready():
            self._log_wait(what, nanos)
        cancel.wait_for(self._changed, ready)

    def _log_wait(self, what: str, nanos: int) -> None:
        log(f"{what} that could cost {dollars(nanos / NANOS)} waits until others leave room in the budget.")

    @contextmanager
    def admitting(self, work_id: str, allowance: int, cancel: CancelToken) -> Iterator[None]:
        """Surrounds an attempt. Fewer run at once as the budget runs low, so that a pause cuts few short."""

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
        """Surrounds a model call, which is stored at its greatest cost until the caller amends the charge."""
        reserved = max_cost or 0
        with self._changed:
            self._wait(
                lambda: self._fits(self._reserved + reserved) or not self._calls, "A call", reserved, cancel
            )
            if not self._fits(reserved):
                raise self._refusal(reserved)
            self._calls, self._reserved = self._calls + 1, self._reserved + reserved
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
                self._calls, self._reserved = self._calls - 1, self._reserved - reserved
                self.spent += charge.nanos or 0
                self._changed.notify_all()

    def drain(self, seconds: float) -> None:
        """Waits for calls in flight, so that what they really cost is on record."""
        with self._changed:
            self._changed.wait_for(lambda: not self._calls, seconds)
