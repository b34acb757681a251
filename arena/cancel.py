"""The signal that tells every thread of a run to stop at its next safe point."""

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
        """Like `Condition.wait_for`, but it also notices a halt, and the passing of time."""
        while not (self.cause or ready()):
            condition.wait(0.25)
        self.check()


@contextmanager
def timed_exit_stack(seconds: float) -> Iterator[ExitStack]:
    """After Ctrl-C it gets only so long to close, as closing may wait for a database that is away.

    Its thread may then be left waiting, so the caller should exit. Its contexts are told of no error.
    """
    stack, interrupted = ExitStack(), False
    try:
        yield stack
    except KeyboardInterrupt:
        interrupted = True
        raise
    finally:
        closing = (thread := ThreadPoolExecutor(1)).submit(stack.close)
        thread.shutdown(wait=False)
        if interrupted:
            wait([closing], seconds)
        else:
            closing.result()
