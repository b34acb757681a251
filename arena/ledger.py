"""What the run has spent."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from arena.errors import Paused
from arena.models.interface import Usage
from arena.money import NANOS, dollars, to_nanos
from arena.store.attempts import total_spent
from arena.store.database import Store
from arena.store.tables import ChargeRow


class Ledger:
    def __init__(self, store: Store, budget_usd: float | None) -> None:
        self._store, self._changed, self._in_flight = store, threading.Condition(), 0
        self.budget = None if budget_usd is None else to_nanos(budget_usd)
        with store.session() as session:
            self.spent = total_spent(session)

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Surrounds a model call and the storing of its charge."""
        with self._changed:
            if self.budget is not None and self.spent >= self.budget:
                raise Paused(
                    f"The budget of {dollars(self.budget / NANOS)} is spent. Raise budget_usd to go on."
                )
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def charge(self, attempt_id: int, nanos: int | None, usage: Usage | None) -> None:
        tokens = vars(usage) if usage else {}
        with self._store.session() as session:
            session.add(ChargeRow(attempt_id=attempt_id, nanos=nanos, **tokens))
        with self._changed:
            self.spent += nanos or 0

    def drain(self, seconds: float) -> None:
        """Waits for calls in flight, so that what they cost is on record."""
        with self._changed:
            self._changed.wait_for(lambda: not self._in_flight, seconds)
