"""Limits how many calls go to a provider at once, retries failed calls, and decides when to give up."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import TypeVar

from arena.cancel import CancelToken
from arena.errors import InfrastructureError
from arena.log import log
from arena.models.interface import Rejected, Unavailable

T = TypeVar("T")
FIRST_CONTACT_SECONDS = 15  # a server that has never answered is more likely misspelt than busy
OUTAGE = 3  # this many failed calls in a row are an outage; fewer may be the fault of the requests


class RateLimiter:
    """Limits the calls to one provider's address. Every entrant that calls the address shares it."""

    def __init__(self, default_limit: int) -> None:
        self.limits: list[int] = []  # the limits that entrants ask for; the lowest applies
        self._default_limit, self._busy, self._opens_at = default_limit, 0, 0.0
        self._changed = threading.Condition()

    @contextmanager
    def slot(self, cancel: CancelToken) -> Iterator[None]:
        with self._changed:
            limit = min(self.limits, default=self._default_limit)
            cancel.wait_for(self._changed, lambda: self._busy < limit and time.monotonic() >= self._opens_at)
            self._busy += 1
        try:
            yield
        finally:
            with self._changed:
                self._busy -= 1
                self._changed.notify()

    def close_for(self, seconds: float) -> None:
        with self._changed:
            self._opens_at = max(self._opens_at, time.monotonic() + seconds)


class RetryPolicy:
    """Retries an entrant's calls. All its attempts share one policy, so they wait out an outage together."""

    def __init__(self, seconds: float, limiter: RateLimiter) -> None:
        self._seconds, self._limiter, self._answered = seconds, limiter, False
        self._failing_since: float | None = None
        self._paid_failures: dict[object, str] = {}  # each call's error, since the last call that succeeded
        self._next_try, self._changed = 0.0, threading.Condition()

    def call(self, request: Callable[[], T], cancel: CancelToken) -> T:
        first_failure = float("inf")
        for tries in count():
            self._take_turn(cancel)
            with self._limiter.slot(cancel):
                try:
                    answer = request()
                except Unavailable as error:
                    # Under a rate limit it is enough that some calls get through.
                    if not error.rate_limited:
                        first_failure = min(first_failure, time.monotonic())
                    if error.paid:
                        self._paid_failures[request] = str(error)
                    seconds = self._back_off(error, tries, first_failure)
                    log(f"A model call failed, and is tried again in {seconds:.1f} s: {error}")
                    if error.rate_limited:
                        self._limiter.close_for(seconds)
                except Rejected:
                    self._failing_since, self._paid_failures = None, {}
                    raise
                else:
                    self._answered, self._failing_since, self._paid_failures = True, None, {}
                    return answer
            cancel.sleep(seconds)
        raise AssertionError

    def _take_turn(self, cancel: CancelToken) -> None:
        """Allows one call at a time while failures cost money, so an outage can't drain the budget."""
        with self._changed:
            while True:
                failed, since = [*self._paid_failures.values()], self._failing_since
                if len(failed) < OUTAGE or not since:
                    return
                now = time.monotonic()
                if now >= self._next_try:
                    self._next_try = now + min(now - since, self._seconds / 4)
                    return
                if now - since > self._seconds:
                    raise InfrastructureError(failed[-1])
                self._changed.wait(min(self._next_try - now, 0.25))
                cancel.check()

    def _back_off(self, error: Unavailable, tries: int, first_failure: float) -> float:
        if self._failing_since is None:
            self._next_try = 0
        since = self._failing_since = self._failing_since or time.monotonic()
        reachable = self._answered or error.rate_limited or error.retry_after is not None
        limit = self._seconds if reachable else min(self._seconds, FIRST_CONTACT_SECONDS)
        if (left := min(first_failure, since) + limit - time.monotonic()) <= 0:
            raise InfrastructureError(str(error)) from None
        back_off = min(2.0 ** min(tries, 6) * random.uniform(0.25, 0.75), left)
        return min(max(back_off, error.retry_after or 0), self._seconds)
