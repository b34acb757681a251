"""Starts a guest program in a task's image, on the portable copy of Python: entrypoint.py PLAN."""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Container
from contextlib import suppress
from importlib import import_module

GUEST_PATH = "/opt/prizefight"
DISK_TICK = 0.25  # seconds between checks of the free space

if __name__ == "__main__":
    sys.path.append(GUEST_PATH)

from arena.guest.supervisor import supervise  # noqa: E402
from arena.guest.trees import WORKSPACE, walk  # noqa: E402


def link_workspace(workdir: str) -> None:
    """Makes the workspace a link to this folder, because the image's programs may rely on its own path."""
    os.makedirs(workdir, exist_ok=True)
    if os.path.realpath(workdir) != os.path.realpath(WORKSPACE):
        if os.path.lexists(WORKSPACE):
            sys.exit(f"The image has a {WORKSPACE} of its own. Make that the workdir, or remove it.")
        os.symlink(workdir, WORKSPACE)


def clear_workspace(keep: Container[str]) -> None:
    """Removes every file that a snapshot could hold, so that a file deleted in a snapshot stays deleted."""
    entries = list(walk(WORKSPACE, keep, mounts=False))
    occupied = {os.path.dirname(entry.path) for entry in entries}
    for entry in reversed(entries):
        if entry.is_symlink() or entry.is_file():
            os.unlink(entry)
        elif entry.path in occupied:
            with suppress(OSError):  # it holds something that is kept
                os.rmdir(entry)


def watch_disk(cap: int, since: float) -> None:
    """Ends every process if they write more than the cap. Engines can cap a root file system only on XFS.

    Other programs share the disk, so a drop in its free space only shows that it is time to count the files.
    """
    free, used, taken = _free(), 0, 0
    while True:
        time.sleep(DISK_TICK)
        was_free, free = free, _free()
        taken += max(was_free - free, 0)
        if taken > max(cap - used, cap / 16):
            before, used, taken = used, _written(since), 0
            if used > max(cap, before):
                with suppress(ProcessLookupError):
                    os.kill(-1, signal.SIGKILL)


def _free() -> int:
    status = os.statvfs("/")
    return status.f_bfree * status.f_frsize


def _written(since: float) -> int:
    """Returns the size of the new and changed files in the root file system."""
    size, pending, device = 0, ["/"], os.stat("/").st_dev
    while pending:
        with suppress(OSError):  # files come and go during the scan
            for entry in list(os.scandir(pending.pop())):
                with suppress(OSError):
                    status = entry.stat(follow_symlinks=False)
                    if not entry.is_dir(follow_symlinks=False):
                        size += status.st_blocks * 512 * (status.st_ctime >= since)
                    elif status.st_dev == device:
                        pending.append(entry.path)
    return size


def main() -> None:
    plan = json.loads(sys.argv[1])
    os.environ.clear()  # an engine adds the host's proxy settings, which may hold passwords
    os.environ.update(plan["environment"])
    program = import_module(plan["program"])
    sys.path.remove(GUEST_PATH)  # root could put another folder in its place
    if plan["workdir"]:
        link_workspace(plan["workdir"])
        if plan["keep"] is not None:
            clear_workspace(plan["keep"])
        threading.Thread(target=watch_disk, args=(plan["disk_bytes"], time.time()), daemon=True).start()
    os.chdir(WORKSPACE)
    supervise(program.main, plan["memory_bytes"], plan["processes"])


if __name__ == "__main__":
    main()
