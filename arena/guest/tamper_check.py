"""Whether code has left anything behind in its sandbox."""

import os
from contextlib import suppress

from arena.guest.trees import walk

WRITABLE = ("/workspace", "/tmp", "/dev/shm")


def _lasting() -> list[object]:
    """Shared memory, queues and semaphores outlive their processes, as does what those set on this one."""
    found = [os.getpriority(os.PRIO_PROCESS, 0), os.sched_getscheduler(0), os.sched_getaffinity(0)]
    for name in ("sysvipc/shm", "sysvipc/msg", "sysvipc/sem", "self/limits"):
        with suppress(FileNotFoundError), open(f"/proc/{name}", "rb", buffering=0) as file:
            found.append(file.read())
    return found


def _fingerprint() -> object:
    """A value that changes when any file does."""
    try:
        files = [
            (e.path, e.stat(follow_symlinks=False).st_ctime_ns)
            for f in WRITABLE
            for e in walk(f, mounts=False)
        ]
        return files, [os.stat(folder).st_mode for folder in WRITABLE], _lasting()
    except OSError:
        return None


def _checksum() -> int:
    """Of the codebase's bytes. A write through a memory map changes no time, so only this shows it."""
    total = 0
    for entry in walk(WRITABLE[0], mounts=False):
        if entry.is_file(follow_symlinks=False):
            with open(entry, "rb", buffering=0) as file:
                while chunk := file.read(2**16):
                    total = hash((total, chunk))
    return total


class FileState:
    """The sandbox as it is when this is made."""

    def __init__(self) -> None:
        self._files, self._bytes = _fingerprint(), _checksum()

    def unchanged(self) -> bool:
        return self._files == _fingerprint() and self._bytes == _checksum()  # so no new file is ever read
