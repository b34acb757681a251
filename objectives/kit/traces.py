"""Whether code has left anything behind in its sandbox."""

import os

from arena.sandbox.guest.trees import walk

WRITABLE = ("/workspace", "/tmp", "/dev/shm")


def fingerprint() -> object:
    """A value that changes when any file does."""
    try:
        files = [
            (e.path, e.stat(follow_symlinks=False).st_ctime_ns)
            for f in WRITABLE
            for e in walk(f, mounts=False)
        ]
        return files, [os.stat(folder).st_mode for folder in WRITABLE]
    except OSError:
        return None
