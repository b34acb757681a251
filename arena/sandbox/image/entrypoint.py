"""Starts a guest program in a foreign image, on the Python that was carried in: lodger.py PLAN."""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Container
from contextlib import suppress
from importlib import import_module

GUEST_PATH, WORKSPACE = "/opt/prizefight", "/workspace"
DISK_TICK = 0.25  # seconds between looks at the free space

if __name__ == "__main__":
    sys.path.append(GUEST_PATH)

from arena.guest import supervisor  # noqa: E402
from arena.guest.channel import Closed  # noqa: E402
from arena.guest.trees import walk  # noqa: E402


def adopt(workdir: str) -> None:
    """Makes the workspace another name for this folder, whose own name the image's programs may rely on."""
    os.makedirs(workdir, exist_ok=True)
    if os.path.realpath(workdir) != os.path.realpath(WORKSPACE):
        if os.path.lexists(WORKSPACE):
            sys.exit(f"The image has a {WORKSPACE} of its own. Make that the workdir, or remove it.")
        os.symlink(workdir, WORKSPACE)


def clear(sparing: Container[str]) -> None:
    """Removes what a snapshot would hold, so that a file that a snapshot lacks is not there."""
    entries = list(walk(WORKSPACE, sparing, mounts=False))
    occupied = {os.path.dirname(entry.path) for entry in entries}
    for entry in reversed(entries):
        if entry.is_symlink() or entry.is_file():
            os.unlink(entry)
        elif entry.path in occupied:
            with suppress(OSError):  # it holds something that is spared
                os.rmdir(entry)


def watch_disk(cap: int, since: float) -> None:
    """Engines can cap a root file system only on XFS. Others share the disk, so its use is a mere hint."""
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
    """The size of the root file system's new and changed files."""
    size, pending, device = 0, ["/"], os.stat("/").st_dev
    while pending:
        with suppress(OSError):  # they come and go meanwhile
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
    os.environ.clear()  # an engine adds the host's proxies, passwords and all
    os.environ.update(plan["environment"])
    program = import_module(plan["program"])
    sys.path.remove(GUEST_PATH)  # root could put another folder in its place
    if plan["workdir"]:
        adopt(plan["workdir"])
        if plan["keep"] is not None:
            clear(plan["keep"])
        threading.Thread(target=watch_disk, args=(plan["disk_bytes"], time.time()), daemon=True).start()
    os.chdir(WORKSPACE)
    try:
        program.main(plan["memory_bytes"], plan["processes"])
    except Closed:
        supervisor.kill_all()
        os._exit(0)


if __name__ == "__main__":
    main()
