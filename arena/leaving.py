"""Tidying up after a run without holding up Ctrl-C."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager


@contextmanager
def impatient_stack(seconds: float) -> Iterator[ExitStack]:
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
