"""A pool of worker processes that never outlives the process that made it."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection

_own_core: int | None = None  # in a worker, which of the available cores no other worker has


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def process_pool(size: int) -> Iterator[Executor]:
    os.environ["PYTHONSAFEPATH"] = "1"  # workers must import nothing from the current folder: it may be a bot
    others, context = set(multiprocessing.active_children()), multiprocessing.get_context("spawn")
    # A pool that leaves cores free can't know which of them other work is using.
    shares_out = hasattr(os, "sched_setaffinity") and size == available_cores()
    # Not a shared counter: its lock would be reported as leaked when Ctrl-C ends the process.
    numbers, giving = context.Pipe(duplex=False)
    os.write(giving.fileno(), b"".join(number.to_bytes(2) for number in range(size)))
    giving.close()
    with numbers, ProcessPoolExecutor(size, context, _begin, (numbers if shares_out else None,)) as pool:
        try:
            yield pool
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


@contextmanager
def on_own_core() -> Iterator[None]:
    """For a worker and what it starts, when they take turns: waking a process on another core is dear."""
    if _own_core is None:
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {sorted(cores)[_own_core % len(cores)]})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _begin(numbers: Connection | None) -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _own_core
    if numbers:
        with numbers:
            _own_core = int.from_bytes(os.read(numbers.fileno(), 2))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
