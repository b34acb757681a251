"""The guest program that runs a command on one input after another, with a clock that it can't touch."""

import os
import select
import signal
import time
from contextlib import suppress
from typing import Any

from arena.guest import supervisor
from arena.guest.channel import Channel, Closed, decode, encode
from arena.guest.tamper_check import WRITABLE, FileState
from arena.guest.trees import unpack, write_tree

MAX_OUTPUT = 64 * 2**20
IDLE_FACTOR = 2  # a command may sleep or block for this many times its CPU limit


class Run:
    def __init__(self, command: str, stdin: bytes, seconds: float, memory_bytes: int) -> None:
        self.seconds, self.memory_bytes, self.before = seconds, memory_bytes, supervisor.total_cpu([])
        self.output, self.errors, self.idle = bytearray(), bytearray(), 0.0
        self.seen: dict[int, float] = {}  # the kernel forgets the time of a child that nobody waits for
        (out, out_end), (err, err_end), source = os.pipe(), os.pipe(), os.memfd_create("input")
        os.pwrite(source, stdin, 0)
        self.pipes = {out: self.output, err: self.errors}
        self.pid = os.posix_spawnp(
            "bash",
            ["bash", "-c", command],
            os.environ,
            file_actions=[
                (os.POSIX_SPAWN_DUP2, file, n) for n, file in enumerate((source, out_end, err_end))
            ],
            setsid=True,
            setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],
        )
        for file in (source, out_end, err_end):
            os.close(file)

    def finish(self) -> dict[str, Any]:
        ended, fault, next_look = os.pidfd_open(self.pid), None, time.monotonic() + supervisor.TICK
        while not fault and (code := supervisor.reap().get(self.pid)) is None:
            self._read([0, ended])
            if len(self.output) > MAX_OUTPUT:
                fault = f"printed more than {MAX_OUTPUT // 2**20} MiB"
            elif time.monotonic() >= next_look:
                fault, next_look = self._inspect(), time.monotonic() + supervisor.TICK
        os.close(ended)
        supervisor.kill_all()
        while self.pipes:
            self._read([])
        cpu_seconds = self._cpu([])
        if not fault and code:
            fault = f"exited with code {code}" if code > 0 else f"was killed by signal {-code}"
        if cpu_seconds > self.seconds:
            fault = f"timed out: it used over {self.seconds:g} s of CPU"
        return {"fault": fault, "errors": self.errors.decode(errors="replace"), "cpu_seconds": cpu_seconds}

    def _read(self, others: list[int]) -> None:
        ready = select.select([*others, *self.pipes], [], [], supervisor.TICK)[0]
        if 0 in ready:
            raise Closed
        for pipe in self.pipes.keys() & ready:
            if chunk := os.read(pipe, 2**20):
                self.pipes[pipe] += chunk
            else:
                os.close(pipe)
                del self.pipes[pipe]
        del self.errors[:-1500]

    def _cpu(self, processes: list[supervisor.Process]) -> float:
        for process in processes:
            self.seen[process.pid] = supervisor.own_cpu(process.pid) or self.seen.get(process.pid, 0)
        return max(supervisor.total_cpu(processes) - self.before, sum(self.seen.values()))

    def _inspect(self) -> str | None:
        # Idleness is counted in looks that find nothing runnable, so a busy machine is not held against it.
        processes = supervisor.descendants()
        self.idle += 0 if supervisor.any_working(processes) else supervisor.TICK
        if self._cpu(processes) > self.seconds:
            return "timed out"
        if self.idle > self.seconds * IDLE_FACTOR:
            return f"timed out: it slept or blocked for over {self.seconds * IDLE_FACTOR:g} s"
        if supervisor.over_memory(processes, self.memory_bytes):
            return f"used more than {self.memory_bytes // 2**20} MiB of memory"
        if any(_ignores_children(process.pid) for process in processes):
            return "ignored SIGCHLD, which hides its children's CPU time"
        return None


def _ignores_children(pid: int) -> bool:
    with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as file:
        return bool(int(file.read().rpartition(b")")[2].split()[30]) >> signal.SIGCHLD - 1 & 1)
    return False


def main(memory_bytes: int, processes: int) -> None:
    supervisor.apply_limits(memory_bytes, processes)
    host, file_state = Channel(0, 1), None
    host.send(b"+")
    while message := host.receive():
        fields, payload = decode(message[1])
        if message[0] == b"p":
            write_tree(WRITABLE[0], unpack(fields, payload))
            file_state = FileState()
            host.send(b"+")
        else:
            run = Run(fields["command"], payload, fields["seconds"], memory_bytes)
            result = run.finish()
            host.send(
                b"+" if file_state and file_state.unchanged() else b"~", encode(result, bytes(run.output))
            )
