"""Detects whether code has left anything behind in its sandbox."""

import os
from contextlib import suppress

from arena.guest.trees import WORKSPACE, walk

WRITABLE = (WORKSPACE, "/tmp", "/dev/shm")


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
    """Records the state that the sandbox has now."""

    def __init__(self) -> None:
        self._files, self._bytes = _fingerprint(), _checksum()

    def unchanged(self) -> bool:
        return self._files == _fingerprint() and self._bytes == _checksum()  # so a new file is never read
