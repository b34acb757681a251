"""The guest program that takes files, runs commands and gives files back."""

import os
import select
import signal
import time
from collections.abc import Callable
from typing import Any

from arena.guest import supervisor
from arena.guest.channel import Channel, Closed, decode, encode
from arena.guest.trees import Index, Unsaveable, pack, read_tree, unpack, write_tree

Response = tuple[dict[str, Any], bytes]


class Excerpt:
    """The start and the end of a stream."""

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


def memory_file(data: bytes) -> int:
    file = os.memfd_create("input")
    os.pwrite(file, data, 0)
    return file


class Shell:
    def __init__(self, memory_bytes: int) -> None:
        self.memory_bytes = memory_bytes
        self.pipes: set[int] = set()  # background jobs may go on writing to an earlier command's pipe
        self.next_look = 0.0

    def put(self, payload: bytes, folder: str, index: Index) -> Response:
        try:
            write_tree(folder, unpack(index, payload))
        except OSError as error:
            return {"error": str(error)}, b""
        return {}, b""

    def get(self, _: bytes, folder: str, max_bytes: int, ignored: list[str]) -> Response:
        supervisor.kill_all()
        try:
            index, payload = pack(read_tree(folder, max_bytes, ignored, mounts=False))
        except Unsaveable as error:
            return {"error": str(error)}, b""
        return {"index": index}, payload

    def run(self, stdin: bytes, command: str, seconds: float, max_bytes: int) -> Response:
        started, cpu_before = time.monotonic(), supervisor.total_cpu(supervisor.descendants())
        try:
            pid, pipe = self._spawn(command, stdin)
        except BlockingIOError:  # earlier commands left the process table full
            supervisor.kill_all()
            pid, pipe = self._spawn(command, stdin)
        except OSError as error:  # root has broken its own container, which is no fault of the sandbox's
            return {"exit_code": 127, "killed_for": None, "seconds": 0, "cpu_seconds": 0}, str(error).encode()
        output, killed_for = Excerpt(max_bytes), None
        ended = os.pidfd_open(pid)
        while (code := supervisor.reap().get(pid)) is None:
            if 0 in self.wait([0, ended], {pipe: output}):
                raise Closed
            killed_for = "time" if time.monotonic() - started > seconds else self.broken_cap()
            if killed_for:
                code = supervisor.kill_all()[pid]
                break
        os.close(ended)
        self.wait([], {pipe: output}, seconds=0)
        return {
            "exit_code": code if code >= 0 else 128 - code,
            "killed_for": killed_for,
            "seconds": time.monotonic() - started,
            "cpu_seconds": supervisor.total_cpu(supervisor.descendants()) - cpu_before,
        }, bytes(output)

    def _spawn(self, command: str, stdin: bytes) -> tuple[int, int]:
        # The command travels in a file, because an argument is limited to 128 KiB.
        pipe, sink = os.pipe()
        self.pipes.add(pipe)
        files = [memory_file(stdin), sink, sink, memory_file(command.encode(errors="replace"))]
        try:
            return os.posix_spawnp(
                "bash",
                ["bash", "-c", 'eval "$(</dev/fd/3)" 3<&-'],
                os.environ,
                file_actions=[(os.POSIX_SPAWN_DUP2, file, number) for number, file in enumerate(files)],
                setsid=True,
                setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],
            ), pipe
        finally:
            for file in set(files):
                os.close(file)

    def wait(self, files: list[int], keep: dict[int, Excerpt], seconds: float = supervisor.TICK) -> list[int]:
        """Waits for any of the files to be ready, and empties the pipes meanwhile."""
        ready = select.select([*files, *self.pipes], [], [], seconds)[0]
        for pipe in self.pipes.intersection(ready):
            if not (chunk := os.read(pipe, 2**20)):
                self.pipes.remove(pipe)
                os.close(pipe)
            elif pipe in keep:
                keep[pipe].add(chunk)
        return ready

    def broken_cap(self) -> str | None:
        if time.monotonic() < self.next_look:
            return None
        self.next_look = time.monotonic() + supervisor.TICK
        return "memory" if supervisor.over_memory(supervisor.descendants(), self.memory_bytes) else None


def main(memory_bytes: int, processes: int) -> None:
    supervisor.apply_limits(memory_bytes, processes)
    serve(Shell(memory_bytes), {})


def serve(shell: Shell, more: dict[bytes, Callable[..., Response]]) -> None:
    host = Channel(0, 1)
    actions: dict[bytes, Callable[..., Response]] = {
        b"p": shell.put,
        b"g": shell.get,
        b"r": shell.run,
        **more,
    }
    host.send(b"+")
    while True:
        jobs = supervisor.descendants()
        while 0 not in shell.wait([0], {}, seconds=supervisor.TICK if jobs else 3600):
            if shell.broken_cap():
                supervisor.kill_all()
        if message := host.receive():
            fields, payload = decode(message[1])
            host.send(b"+", encode(*actions[message[0]](payload, **fields)))
