"""The signal that tells every thread of a run to stop at its next safe point."""

import threading
from collections.abc import Callable

from arena.errors import Paused


class Halt:
    def __init__(self) -> None:
        self.cause: BaseException | None = None
        self._event = threading.Event()

    def set(self, cause: BaseException) -> None:
        self.cause = self.cause or cause
        self._event.set()

    def check(self) -> None:
        if self.cause:
            raise Paused("The run was stopped.")

    def sleep(self, seconds: float) -> None:
        self._event.wait(seconds)
        self.check()

    def wait_for(self, condition: threading.Condition, ready: Callable[[], bool]) -> None:
        """Like `Condition.wait_for`, but it also notices a halt, and the passing of time."""
        while not (self.cause or ready()):
            condition.wait(0.25)
        self.check()
