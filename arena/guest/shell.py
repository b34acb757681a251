"""The guest program that takes files, runs commands and gives files back."""

import os
from contextlib import suppress
from typing import Any

from arena.guest import supervisor
from arena.guest.changes import ChangeFinder
from arena.guest.channel import Closed, Message
from arena.guest.children import OutputPipes, memory_file, spawn_bash
from arena.guest.listing import Lister
from arena.guest.program import Guest, reply
from arena.guest.trees import (
    KEPT,
    Unsaveable,
    Vanished,
    pack,
    read_files,
    unpack,
    write_tree,
)
from arena.guest.watchdog import Clock, Limit, Watchdog

LISTINGS = 3


class Excerpt:
    """Keeps the start and the end of a stream."""

    def __init__(self, max_bytes: int) -> None:
        self.half, self.kept, self.dropped = max_bytes // 2, bytearray(), 0

    def add(self, chunk: bytes) -> None:
        self.kept += chunk
        if (excess := len(self.kept) - 2 * self.half) > 0:
            del self.kept[self.half : self.half + excess]
            self.dropped += excess

    def __bytes__(self) -> bytes:
        gap = f"\n[… {self.dropped:,} bytes left out …]\n".encode() if self.dropped else b""
        return bytes(self.kept[: self.half] + gap + self.kept[self.half :])


class ShellGuest(Guest):
    def __init__(self, memory_bytes: int) -> None:
        super().__init__(memory_bytes)
        self.pipes = OutputPipes()  # background jobs may go on writing to an earlier command's pipe
        self.watchdog = Watchdog(memory_bytes)

    def receive(self) -> Message | None:
        seconds = supervisor.TICK if supervisor.descendants() else 3600
        while 0 not in self.pipes.wait(0, seconds=seconds):
            if self.check_memory():
                supervisor.kill_all()
        return self.host.receive()

    def check_memory(self) -> Limit | None:
        return self.watchdog.check()

    def put(self, files: bytes, folder: str) -> Message:
        try:
            write_tree(folder, unpack(files))
        except OSError as error:
            return reply(str(error))
        return reply()

    def get(self, _: bytes, **what: Any) -> Message:
        supervisor.kill_all()
        try:
            entries = Lister(**what)()
            files = read_files({path: entry for path, entry in entries.items() if entry})
            return reply(None, pack({path: files.get(path, KEPT) for path in entries}))
        except Unsaveable as error:
            return reply(str(error))

    def watch(self, _: bytes, **what: Any) -> Message:
        self.finder = ChangeFinder(Lister(**what))
        with suppress(Unsaveable):
            self.finder.changes(read=False)
        return reply()

    def changes(self, _: bytes) -> Message:
        for _try in range(LISTINGS):
            try:
                return reply(None, pack(self.finder.changes()))
            except (Vanished, FileNotFoundError):  # a background job is at work
                continue
            except Unsaveable as error:
                return reply(str(error))
        return reply()

    def run(self, stdin: bytes, command: str, seconds: float, max_bytes: int, patience: int) -> Message:
        cpu_before, clock = supervisor.total_cpu(supervisor.descendants()), Clock(seconds, patience)
        output, killed_for = Excerpt(max_bytes), None
        try:
            pid = self.spawn(command, stdin, output)
        except BlockingIOError:  # earlier commands left the process table full
            supervisor.kill_all()
            pid = self.spawn(command, stdin, output)
        except OSError as error:  # root has broken its own container, which is not the sandbox's fault
            return reply({"exit_code": 127}, str(error).encode())
        ended = os.pidfd_open(pid)
        while (code := supervisor.reap().get(pid)) is None:
            if 0 in self.pipes.wait(0, ended):
                raise Closed
            killed_for = "time" if clock.is_up() else self.check_memory()
            if killed_for:
                code = supervisor.kill_all()[pid]
                break
        os.close(ended)
        self.pipes.wait(seconds=0)
        result = {
            "exit_code": shell_exit_code(code),
            "killed_for": killed_for,
            "seconds": clock.elapsed(),
            "cpu_seconds": supervisor.total_cpu(supervisor.descendants()) - cpu_before,
        }
        return reply(result, bytes(output))

    def spawn(self, command: str, stdin: bytes, output: Excerpt) -> int:
        # The command is passed in a file, because an argument is limited to 128 KiB.
        sink, script = self.pipes.open(output.add), memory_file(command.encode(errors="replace"))
        return spawn_bash('eval "$(</dev/fd/3)" 3<&-', memory_file(stdin), sink, sink, script)


def shell_exit_code(code: int) -> int:
    return code if code >= 0 else 128 - code


def main(memory_bytes: int) -> None:
    ShellGuest(memory_bytes).serve()
