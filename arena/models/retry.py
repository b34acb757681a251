"""Outlasting one provider's bad moments, and knowing when to stop."""

import random
import time
from collections.abc import Callable
from itertools import count
from typing import TypeVar

from arena.errors import InfrastructureError
from arena.halt import Halt
from arena.models.interface import Unavailable

T = TypeVar("T")
FIRST_CONTACT_SECONDS = 15  # a server that has never answered is more likely misspelt than busy


class Patience:
    """Shared by all of an entrant's attempts, so that an outage is waited out once and not once for each."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._answered = seconds, False
        self._failing_since: float | None = None

    def call(self, request: Callable[[], T], halt: Halt) -> T:
        started = time.monotonic()
        for tries in count():
            halt.check()
            try:
                answer = request()
            except Unavailable as error:
                self._failing_since = self._failing_since or time.monotonic()
                hopeful = self._answered or error.retry_after is not None
                limit = self._seconds if hopeful else min(self._seconds, FIRST_CONTACT_SECONDS)
                if (left := min(started, self._failing_since) + limit - time.monotonic()) <= 0:
                    raise InfrastructureError(str(error)) from None
                back_off = min(2 ** min(tries, 6) * random.uniform(0.25, 0.75), left)
                halt.sleep(min(max(error.retry_after or 0, back_off), self._seconds))
            else:
                self._answered, self._failing_since = True, None
                return answer
        raise AssertionError
