"""Runs one command in a guest, and keeps the clock outside it."""

import os

from arena.guest import supervisor
from arena.guest.channel import Closed, Message
from arena.guest.children import OutputPipes, describe_exit, spawn_bash
from arena.guest.program import reply
from arena.guest.watchdog import Watchdog
from objectives.kit.faults import IDLE_FACTOR

MAX_OUTPUT_BYTES = 64 * 2**20


class Command:
    def __init__(self, memory_bytes: int, seconds: float) -> None:
        self.watchdog = Watchdog(memory_bytes, seconds, seconds * IDLE_FACTOR)
        self.pipes, self.output, self.printed_bytes = OutputPipes(), bytearray(), 0

    def keep(self, chunk: bytes) -> None:
        self.printed_bytes += len(chunk)
        self.output += chunk

    def wait(self, ended: int) -> bool:
        """Waits for a moment, and says whether the command may go on."""
        if 0 in self.pipes.wait(0, ended):
            raise Closed
        return True

    def run(self, command: str, stdin: int) -> Message:
        pipes, watchdog, errors = self.pipes, self.watchdog, bytearray()
        pid = spawn_bash(command, stdin, pipes.open(self.keep), pipes.open(errors.extend))
        ended, fault = os.pidfd_open(pid), None
        while (code := supervisor.reap().get(pid)) is None and self.wait(ended):
            del errors[:-1500]
            if fault := self._broken_limit():
                break
        os.close(ended)
        supervisor.kill_all()
        while pipes.consumers:
            pipes.wait()
        if (cpu_seconds := watchdog.cpu_used([])) > watchdog.cpu_limit:
            fault = watchdog.describe("cpu", watchdog.cpu_limit)
        fields = {"fault": fault or (describe_exit(code) if code else None), "over_limit": bool(fault)}
        tail = errors[-1500:].decode(errors="replace")
        return reply({**fields, "errors": tail, "cpu_seconds": cpu_seconds}, bytes(self.output))

    def _broken_limit(self) -> str | None:
        if self.printed_bytes > MAX_OUTPUT_BYTES:
            return f"printed more than {MAX_OUTPUT_BYTES // 2**20} MiB"
        if limit := self.watchdog.check():
            return self.watchdog.describe(limit, self.watchdog.cpu_limit)
        if any(process.ignores_children for process in self.watchdog.processes):
            return "ignored SIGCHLD, which hides its children's CPU time"
        return None
