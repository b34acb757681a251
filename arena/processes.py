"""A pool of worker processes that never outlives the process that made it."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection

_own_core: int | None = None


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def process_pool(size: int) -> Iterator[Executor]:
    os.environ["PYTHONSAFEPATH"] = "1"  # workers must import nothing from the current folder: it may be a bot
    others, context = set(multiprocessing.active_children()), multiprocessing.get_context("spawn")
    # A pool that leaves cores free can't know which of them other work is using.
    cores = os.sched_getaffinity(0) if sys.platform == "linux" and size == available_cores() else set()
    # Not a shared counter: its lock would be reported as leaked when Ctrl-C ends the process.
    numbers, giving = context.Pipe(duplex=False)
    os.write(giving.fileno(), b"".join(core.to_bytes(2) for core in cores))
    giving.close()
    with numbers, ProcessPoolExecutor(size, context, _begin, (numbers,)) as pool:
        try:
            yield pool
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


def own_core() -> int | None:
    """In a worker, a core that no other worker of its pool has, if the pool has them all."""
    return _own_core


def _begin(numbers: Connection) -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _own_core
    with numbers:
        _own_core = int.from_bytes(core) if (core := os.read(numbers.fileno(), 2)) else None
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
