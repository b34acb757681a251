"""The two ways in which a guest starts a process: it spawns bash, or it forks itself."""

import os
import select
import signal
import time
from collections.abc import Callable
from itertools import pairwise

from arena.guest import supervisor
from arena.guest.channel import Channel, Closed, Message
from arena.guest.supervisor import TICK
from arena.guest.watchdog import Limit, Watchdog


def memory_file(data: bytes) -> int:
    file = os.memfd_create("input")
    os.pwrite(file, data, 0)
    return file


def spawn_bash(script: str, *files: int) -> int:
    """Returns the pid. The files become the child's descriptors 0, 1, 2 and so on, and are closed here."""
    actions = [(os.POSIX_SPAWN_DUP2, file, number) for number, file in enumerate(files)]
    command, signals = ["bash", "-c", script], [signal.SIGPIPE, signal.SIGXFSZ]
    try:
        return os.posix_spawnp(
            "bash", command, os.environ, file_actions=actions, setsid=True, setsigdef=signals
        )
    finally:
        for file in set(files):
            os.close(file)


def describe_exit(code: int) -> str:
    return f"exited with code {code}" if code >= 0 else f"was killed by signal {-code}"


class OutputPipes:
    def __init__(self) -> None:
        self.consumers: dict[int, Callable[[bytes], object]] = {}  # for each pipe that is still open

    def open(self, consumer: Callable[[bytes], object]) -> int:
        """Returns the end of a new pipe that a child writes to. `wait` passes the output to the consumer."""
        pipe, sink = os.pipe()
        self.consumers[pipe] = consumer
        return sink

    def wait(self, *files: int, seconds: float = TICK) -> list[int]:
        """Waits until a pipe or one of the files is readable, reads the pipes, and returns what was ready."""
        ready = select.select([*files, *self.consumers], [], [], seconds)[0]
        for pipe in self.consumers.keys() & ready:
            if chunk := os.read(pipe, 2**20):
                self.consumers[pipe](chunk)
            else:
                del self.consumers[pipe]
                os.close(pipe)
        return ready


class ChildStopped(Exception):
    """A forked child has ended or exceeded a limit. The message says which."""


class ForkedChild:
    """A fork of the guest that runs a function and answers messages, while a watchdog watches it."""

    def __init__(
        self, run: Callable[[Channel], None], watchdog: Watchdog, max_bytes: int, output: str = os.devnull
    ) -> None:
        (source, child_sink), (child_source, sink) = os.pipe(), os.pipe()
        self.watchdog, self.pid = watchdog, os.fork()
        if self.pid == 0:
            try:
                _detach(output, keep=(child_source, child_sink))
                run(Channel(child_source, child_sink))
            except SystemExit as error:
                os._exit(error.code if isinstance(error.code, int) else 0)
            finally:
                os._exit(1)
        os.close(child_source)
        os.close(child_sink)
        os.set_blocking(sink, False)
        self._channel = Channel(source, sink, max_bytes)
        self._loadavg, self._loadavg_if_alone = os.open("/proc/loadavg", os.O_RDONLY), b" %d\n" % self.pid

    def describe(self, limit: Limit | None) -> str:
        """Says why the child was stopped. None means that it closed its pipe or sent a malformed message."""
        raise NotImplementedError

    def ask(self, request: bytes) -> Message:
        """Sends a framed message, or nothing, and returns the child's next message. Raises ChildStopped."""
        self.watchdog.next_check = time.monotonic() + TICK  # waiting for a request must not count as idle
        while True:
            try:
                request = request and request[self._write(request) :]
                if not request and (answer := self._channel.poll(TICK)):
                    return answer
            except (Closed, BrokenPipeError):
                raise ChildStopped(self.describe(None)) from None
            if select.select([0], [], [], 0)[0]:
                raise Closed  # the host has gone
            self.check()

    def _write(self, data: bytes) -> int:
        try:
            return os.write(self._channel.sink, data)
        except BlockingIOError:
            select.select([], [self._channel.sink], [], TICK)
            return 0

    def check(self) -> None:
        if limit := self.watchdog.check():
            raise ChildStopped(self.describe(limit))

    def cpu_used(self) -> float:
        """/proc/loadavg ends with the newest pid, so it shows cheaply that the child has started nothing."""
        alone = os.pread(self._loadavg, 128, 0).endswith(self._loadavg_if_alone)
        if alone and (seconds := supervisor.own_cpu(self.pid)):
            return seconds - self.watchdog.charged
        return self.watchdog.cpu_used(supervisor.descendants())

    def close(self) -> None:
        supervisor.kill_all()
        for file in (self._channel.source, self._channel.sink, self._loadavg):
            os.close(file)


def _detach(output: str, keep: tuple[int, int]) -> None:
    """Leaves the guest's session and closes its files, so that the child can't write to the host."""
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), 1)
    os.dup2(1, 2)
    for below, above in pairwise((2, *sorted(keep), 32)):
        os.closerange(below + 1, above)
