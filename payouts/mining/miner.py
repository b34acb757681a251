"""The walk through a history, newest first, until a suite has enough tasks."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field

from arena.errors import InfrastructureError, Paused
from payouts.mining.builder import MinedTask, TaskBuilder
from payouts.mining.history import Change, Skipped, screen
from payouts.mining.journal import Journal, JournalEntry
from payouts.mining.message import headline
from payouts.mining.pricing import USUAL_RATE, estimate
from payouts.mining.validation import CANNOT_RUN

UNFINISHED = "it could not be tried"
MAX_FAILURES_IN_A_ROW = (
    10  # changes in a row whose setup fails or whose tests don't run. Older ones seldom do better
)


@dataclass
class Miner:
    journal: Journal
    builder: TaskBuilder
    prices: Mapping[str, float]  # by commit
    rate: float | None  # if the user has given one
    gave_up: bool = False
    _failures: int = 0
    _pending: deque[tuple[Change, Future[MinedTask]]] = field(default_factory=deque)

    def mine(
        self, history: Iterable[Change], limit: int, pool: Executor, workers: int
    ) -> Iterator[JournalEntry]:
        """No more are tried at once than are still wanted, so the tasks don't depend on which ends first."""
        self._amend()
        for change in history:
            while self._pending and len(self._pending) >= min(workers, limit - len(self.journal.tasks)):
                yield self._settle(*self._pending.popleft())
            self.gave_up = self._failures >= MAX_FAILURES_IN_A_ROW
            if self.gave_up or len(self.journal.tasks) >= limit:
                break
            known = self.journal.outcomes.get(change.id)
            if known and (known.task or known.options == self.builder.options):
                continue
            try:
                screen(change)
            except Skipped as passed:
                yield self._skip(change, passed.reason, passed.detail)
            else:
                price = self.prices.get(change.id) or estimate(change.size, self.rate or USUAL_RATE)
                self._pending.append((change, pool.submit(self.builder.build, change, price, self._flaky)))
        while self._pending:
            yield self._settle(*self._pending.popleft())
        self._amend()

    def _settle(self, change: Change, future: Future[MinedTask]) -> JournalEntry:
        try:
            find = future.result()
        except Paused:
            raise
        except InfrastructureError as error:
            self._failures += 1
            return self._skip(change, UNFINISHED, str(error))
        except Skipped as passed:
            self._failures += passed.reason == CANNOT_RUN
            return self._skip(change, passed.reason, passed.detail)
        self._failures, fingerprint = 0, change.fingerprint
        if twin := next((o for o in self.journal.outcomes.values() if o.fingerprint == fingerprint), None):
            return self._skip(change, "the same fix was made again", f"it is the task {twin.task}")
        outcome = JournalEntry(
            commit=change.id,
            title=headline(change),
            detail=find.remark,
            task=find.draft.id,
            date=change.date,
            fingerprint=fingerprint,
            lines=change.size,
            rates=[] if change.id in self.prices else [self.rate or USUAL_RATE],
            flaky=find.flaky,
        )
        self.journal.record(outcome, find.draft)
        return outcome

    def _skip(self, change: Change, reason: str, detail: str) -> JournalEntry:
        # With no options on record, the next run tries it again.
        options = "" if reason in (UNFINISHED, CANNOT_RUN) else self.builder.options
        detail = " ".join(detail.split())
        outcome = JournalEntry(
            commit=change.id, title=headline(change), options=options, reason=reason, detail=detail
        )
        self.journal.record(outcome)
        return outcome

    @property
    def _flaky(self) -> list[str]:
        return sorted({name for outcome in self.journal.outcomes.values() for name in outcome.flaky})

    def _amend(self) -> None:
        """Brings new prices to the tasks that are there. A test that was flaky in one counts in none."""
        journal = self.journal
        for outcome in journal.tasks:
            settings = journal.settings(outcome)
            if flaky := {*self._flaky, *settings.flaky} - {*(settings.fail_to_pass or ())}:
                journal.amend(outcome, {"flaky": sorted(flaky)})
            if outcome.commit in self.prices:
                journal.amend(outcome, {"price_usd": self.prices[outcome.commit]})
                journal.record(outcome.model_copy(update={"rates": []}))
            elif self.rate and journal.rate(outcome) not in (None, self.rate):
                journal.record(outcome.model_copy(update={"rates": [self.rate, *outcome.rates]}))
                journal.amend(outcome, {"price_usd": estimate(outcome.lines, self.rate)})
        if journal.tasks:
            journal.write_note()
