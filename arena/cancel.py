"""A cancel token tells every thread of a run to stop at its next safe point."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager

from arena.errors import Paused


class CancelToken:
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
        """Waits like `Condition.wait_for`, but polls, so it also sees a cancelled run and the clock."""
        while not (self.cause or ready()):
            condition.wait(0.25)
        self.check()


@contextmanager
def timed_exit_stack(seconds: float) -> Iterator[ExitStack]:
    """Yields an ExitStack that gets only `seconds` to close after Ctrl-C.

    Closing may wait for a database that is down, and its thread is then left waiting, so the caller should
    exit. The contexts on the stack are never told about an exception.
    """
    stack, interrupted = ExitStack(), False
    try:
        yield stack
    except KeyboardInterrupt:
        interrupted = True
        raise
    finally:
        thread = ThreadPoolExecutor(1)
        closing = thread.submit(stack.close)
        thread.shutdown(wait=False)
        if interrupted:
            wait([closing], seconds)
        else:
            closing.result()
