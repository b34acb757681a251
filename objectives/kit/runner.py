"""The guest program that runs a command on one input after another, and keeps the clock outside it."""

import os

from arena.guest import supervisor
from arena.guest.channel import Closed, Message
from arena.guest.children import OutputPipes, describe_exit, memory_file, spawn_bash
from arena.guest.program import Guest, reply
from arena.guest.watchdog import Watchdog
from objectives.kit.faults import IDLE_FACTOR

MAX_OUTPUT_BYTES = 64 * 2**20


class RunnerGuest(Guest):
    def run(self, stdin: bytes, command: str, seconds: float) -> Message:
        watchdog = Watchdog(self.memory_bytes, seconds, seconds * IDLE_FACTOR)
        pipes, output, errors, fault = OutputPipes(), bytearray(), bytearray(), None
        pid = spawn_bash(command, memory_file(stdin), pipes.open(output.extend), pipes.open(errors.extend))
        ended = os.pidfd_open(pid)
        while not fault and (code := supervisor.reap().get(pid)) is None:
            if 0 in pipes.wait(0, ended):
                raise Closed
            del errors[:-1500]
            if len(output) > MAX_OUTPUT_BYTES:
                fault = f"printed more than {MAX_OUTPUT_BYTES // 2**20} MiB"
            elif limit := watchdog.check():
                fault = watchdog.describe(limit, seconds)
            elif any(process.ignores_children for process in watchdog.processes):
                fault = "ignored SIGCHLD, which hides its children's CPU time"
        os.close(ended)
        supervisor.kill_all()
        while pipes.consumers:
            pipes.wait()
        cpu_seconds = watchdog.cpu_used([])
        if cpu_seconds > seconds:
            fault = watchdog.describe("cpu", seconds)
        elif code and not fault:
            fault = describe_exit(code)
        stderr_tail = errors[-1500:].decode(errors="replace")
        return reply({"fault": fault, "errors": stderr_tail, "cpu_seconds": cpu_seconds}, bytes(output))


def main(memory_bytes: int) -> None:
    RunnerGuest(memory_bytes).serve()
