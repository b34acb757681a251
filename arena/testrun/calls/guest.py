"""The guest program that forks a process for one end of a check, and passes its messages on."""

import copy  # noqa: F401 - what most candidates and checks import is loaded once, before any fork
import os
import select
import signal
import string  # noqa: F401
import time
from contextlib import suppress

from arena.guest import supervisor
from arena.guest.channel import HEADER, Channel, Closed, decode, encode
from arena.guest.tamper_check import FileState
from arena.guest.trees import Index, unpack
from arena.testrun.calls.roles import FAILED, SOLUTION, explain, rehearse, run_checks, serve_calls

START, END = b"S", b"E"
ROLES = {"candidate": serve_calls, "checks": run_checks, "rehearsal": rehearse}
MAX_BYTES = 64 * 2**20  # of one message


class Child:
    def __init__(self, payload: bytes, memory_bytes: int, role: str, index: Index, name: str, seconds: int):
        (source, their_sink), (their_source, sink) = os.pipe(), os.pipe()
        self.cpu_before, self.idle = supervisor.total_cpu([]), 0.0
        self.pid, self.seconds, self.memory_bytes = os.fork(), seconds, memory_bytes
        if not self.pid:
            channel = Channel(their_source, their_sink)
            try:
                _detach(source, sink)
                ROLES[role](channel, unpack(index, payload), name)
            except BaseException as error:
                channel.send(FAILED, explain(error).encode(errors="replace"))
            finally:
                os._exit(0)
        os.close(their_source)
        os.close(their_sink)
        os.set_blocking(sink, False)
        self.channel = Channel(source, sink, MAX_BYTES)

    def ask(self, message: bytes) -> tuple[bytes, bytes]:
        """Sends these bytes, and waits for its next message."""
        source, sink = self.channel.source, self.channel.sink
        self.next_look = time.monotonic() + supervisor.TICK
        try:
            while not (problem := self._broken_cap()):
                readable, writable, _ = select.select(
                    [0, source], [sink] * bool(message), [], supervisor.TICK
                )
                if 0 in readable:
                    os._exit(0)  # the host has gone
                if writable:
                    message = message[os.write(sink, message) :]
                if answer := self.channel.glance(0):
                    return answer
        except (Closed, BrokenPipeError):
            problem = "its process ended"
        return FAILED, problem.encode()

    def _broken_cap(self) -> str | None:
        """Waiting for a core is charged to nobody, so that a busy machine changes no verdict."""
        cpu, processes = supervisor.own_cpu(self.pid), []
        if time.monotonic() > self.next_look:
            self.next_look, processes = time.monotonic() + supervisor.TICK, supervisor.descendants()
            self.idle += 0 if supervisor.any_working(processes) else supervisor.TICK
            cpu = supervisor.total_cpu(processes) - self.cpu_before
        if cpu > self.seconds:
            return f"it used up its {self.seconds} seconds of CPU"
        if self.idle > self.seconds:
            return f"it was idle for {self.seconds} seconds"
        return "it used too much memory" if supervisor.over_memory(processes, self.memory_bytes) else None

    def end(self) -> float:
        """The seconds of CPU that it used."""
        seconds = supervisor.own_cpu(self.pid)
        supervisor.kill_all()
        os.close(self.channel.source)
        os.close(self.channel.sink)
        with suppress(OSError):
            os.unlink(SOLUTION)
        return seconds


def _detach(*files: int) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for number in (0, 1, 2):
        os.dup2(nothing, number)
    for file in (nothing, *files):
        os.close(file)
    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)


def main(memory_bytes: int, processes: int) -> None:
    supervisor.apply_limits(memory_bytes, processes)
    host, file_state = Channel(0, 1), FileState()
    supervisor.prepare_to_fork()
    host.send(b"+")
    while message := host.receive():
        tag, body = message
        if tag == START:
            fields, payload = decode(body)
            child = Child(payload, memory_bytes, **fields)
            host.send(*child.ask(b""))
        elif tag == END:
            host.send(END, encode({"seconds": child.end(), "clean": file_state.unchanged()}))
        else:
            host.send(*child.ask(HEADER.pack(tag, len(body)) + body))
