"""Whether code has left anything behind in its sandbox."""

import os
from contextlib import suppress

from arena.sandbox.guest.trees import walk

WRITABLE = ("/workspace", "/tmp", "/dev/shm")


def _system_v() -> list[bytes]:
    """Shared memory, queues and semaphores outlive their processes."""
    lists = []
    for kind in ("shm", "msg", "sem"):
        with suppress(FileNotFoundError), open(f"/proc/sysvipc/{kind}", "rb") as file:
            lists.append(file.read())
    return lists


def fingerprint() -> object:
    """A value that changes when any file does."""
    try:
        files = [
            (e.path, e.stat(follow_symlinks=False).st_ctime_ns)
            for f in WRITABLE
            for e in walk(f, mounts=False)
        ]
        return files, [os.stat(folder).st_mode for folder in WRITABLE], _system_v()
    except OSError:
        return None
