"""Keeps idle sandboxes for reuse, because starting one costs much more than a game or a function check."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Lock
from typing import Any

from arena.guest.connection import GuestConnection, GuestLost
from arena.guest.trees import Tree, pack
from arena.sandbox.interface import Sandbox, Spec, as_sandbox_error


def start_guest(sandbox: Sandbox, program: str, spec: Spec, files: Tree, **options: Any) -> GuestConnection:
    """Starts a guest program and loads its workspace. It can be reused while its files stay unchanged."""
    connection = sandbox.start(program, spec)
    with as_sandbox_error():
        connection.call("load", pack(files), **options)
    return connection


class SandboxPool:
    def __init__(self, max_idle: int) -> None:
        self.max_idle, self._lock = max_idle, Lock()
        self._idle: dict[GuestConnection, Hashable] = {}  # the key of each sandbox, with the oldest first

    @contextmanager
    def acquire(self, key: Hashable, start: Callable[[], GuestConnection]) -> Iterator[GuestConnection]:
        """Lends an idle sandbox that has this key, or starts a new one.

        Afterwards the pool keeps the sandbox only if nothing in it has changed, and the key is not None.
        """
        connection = self._take(key) or start()
        with ExitStack() as stack:
            stack.callback(connection.close)
            yield connection
            if key is not None and connection.reset():
                stack.pop_all()
                with self._lock:
                    self._idle[connection] = key
                self.close(keep=self.max_idle)

    def _take(self, key: Hashable) -> GuestConnection | None:
        with self._lock:
            connection = next((each for each, its_key in self._idle.items() if its_key == key), None)
            if connection is None:
                return None
            del self._idle[connection]
        with suppress(GuestLost):  # a sandbox that ended while it was idle must not count against an entrant
            connection.call("ping")
            return connection
        return None

    def close(self, keep: int = 0) -> None:
        """Closes the idle sandboxes, except the newest `keep` of them."""
        with self._lock:
            surplus = list(self._idle)[: max(len(self._idle) - keep, 0)]
            for connection in surplus:
                del self._idle[connection]
        for connection in surplus:
            connection.close()
