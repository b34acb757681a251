"""The base class of guest programs. A guest answers the host's requests, and detects changed files."""

import os
from contextlib import suppress
from typing import Any

from arena.guest import supervisor
from arena.guest.channel import METHOD, OK, Channel, Message, decode, encode
from arena.guest.trees import WORKSPACE, unpack, walk, write_tree

WRITABLE = (WORKSPACE, "/tmp", "/dev/shm")


def reply(value: Any = None, payload: bytes = b"") -> Message:
    return OK, encode(value, payload)


class Guest:
    """A request names a method. The method gets the request's bytes, and its fields as keywords."""

    def __init__(self, memory_bytes: int) -> None:
        self.memory_bytes, self.host = memory_bytes, Channel(0, 1)
        self._loaded_state: FileState | None = None

    def serve(self) -> None:
        self.host.send(OK)
        while True:
            if message := self.receive():
                self.host.send(*self.handle(*message))

    def receive(self) -> Message | None:
        """A guest that watches processes between requests does it here, and may return None."""
        return self.host.receive()

    def handle(self, tag: bytes, body: bytes) -> Message:
        assert tag == METHOD
        (method, fields), payload = decode(body)
        answer: Message = getattr(self, method)(payload, **fields)
        return answer

    def ping(self, _: bytes) -> Message:
        return reply()

    def load(self, files: bytes) -> Message:
        write_tree(WORKSPACE, unpack(files))
        self._loaded_state = FileState()
        return reply()

    def reset(self, _: bytes) -> Message:
        """Ends every process, and says whether the sandbox is still as `load` left it."""
        supervisor.kill_all()
        return reply(self._loaded_state is None or self._loaded_state.unchanged())


def _kernel_state() -> list[object]:
    """Shared memory, queues and semaphores outlive a process. So do settings that it changed on the guest."""
    found = [os.getpriority(os.PRIO_PROCESS, 0), os.sched_getscheduler(0), os.sched_getaffinity(0)]
    for name in ("sysvipc/shm", "sysvipc/msg", "sysvipc/sem", "self/limits"):
        with suppress(FileNotFoundError), open(f"/proc/{name}", "rb", buffering=0) as file:
            found.append(file.read())
    return found


def _fingerprint() -> object:
    """Returns a value that changes when any file changes."""
    try:
        entries = (entry for folder in WRITABLE for entry in walk(folder, mounts=False))
        files = [(entry.path, entry.stat(follow_symlinks=False).st_ctime_ns) for entry in entries]
        return files, [os.stat(folder).st_mode for folder in WRITABLE], _kernel_state()
    except OSError:
        return None


def _checksum() -> int:
    """Hashes the workspace. A write through a memory map changes no timestamp, so only this detects it."""
    total = 0
    for entry in walk(WORKSPACE, mounts=False):
        if entry.is_file(follow_symlinks=False):
            with open(entry, "rb", buffering=0) as file:
                while chunk := file.read(2**16):
                    total = hash((total, chunk))
    return total


class FileState:
    """Records the state of the sandbox, to detect later whether code has left anything behind in it."""

    def __init__(self) -> None:
        self._files, self._bytes = _fingerprint(), _checksum()

    def unchanged(self) -> bool:
        return self._files == _fingerprint() and self._bytes == _checksum()  # so a new file is never read
