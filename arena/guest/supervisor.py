"""Measures, limits and ends the descendants of this process.

A guest program is its sandbox's first process, so the code it runs can't signal it, and everything in
the sandbox ends with it. It exits when its standard input closes, which happens however the host dies.
"""

import ctypes
import gc
import os
import resource
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from arena.guest.channel import Closed

PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER = 4, 36
WAIT_ALL = 0x40000000  # __WALL makes a wait include children that send no SIGCHLD
TICK = 0.05  # seconds between checks of the processes
PAGE, JIFFY = os.sysconf("SC_PAGE_SIZE"), 1 / os.sysconf("SC_CLK_TCK")
libc = ctypes.CDLL(None)  # prctl is looked up later, because hosts other than Linux import this module too


class Process(NamedTuple):
    pid: int
    parent: int
    reaped_cpu: float  # seconds used by the children it has waited for
    resident: int
    ignores_children: bool  # it ignores SIGCHLD, so the kernel does not add up its children's time


def supervise(main: Callable[[int], None], memory_bytes: int, processes: int) -> None:
    """Applies the limits, and runs a guest program until the host disconnects."""
    libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)  # closes this process's memory and pipes to its children
    libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a first process gets only the signals it handles
    os.umask(0o022)
    caps = {resource.RLIMIT_DATA: memory_bytes, resource.RLIMIT_NPROC: processes, resource.RLIMIT_CORE: 0}
    caps[resource.RLIMIT_MSGQUEUE] = 0  # a POSIX queue outlives its process, and no file shows it
    for kind, cap in caps.items():
        with suppress(ValueError):  # a lower cap is in force already
            resource.setrlimit(kind, (cap, cap))
    try:
        main(memory_bytes)
    except Closed:
        kill_all()
        os._exit(0)


def prepare_to_fork() -> None:
    """Does some work once that would otherwise cost milliseconds in every fork of this process."""
    compile("", "", "exec")  # the first call makes all the classes of `ast`
    gc.freeze()  # otherwise a fork's first collections would copy every page that it shares


def _stat(path: str) -> list[bytes]:
    with open(f"{path}/stat", "rb", buffering=0) as file:
        return file.read().rpartition(b")")[2].split()


def descendants() -> list[Process]:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT | WAIT_ALL)
    except ChildProcessError:  # this process inherits orphans, so if it has no child it has no descendant
        return []
    children: dict[int, list[Process]] = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError):  # it has just ended
            stat = _stat(f"/proc/{pid}")
            reaped_cpu = (int(stat[13]) + int(stat[14])) * JIFFY
            ignores_children = bool(int(stat[30]) & 1 << (signal.SIGCHLD - 1))
            process = Process(int(pid), int(stat[1]), reaped_cpu, int(stat[21]) * PAGE, ignores_children)
            children.setdefault(process.parent, []).append(process)
    found = children.pop(os.getpid(), [])
    for process in found:
        found += children.pop(process.pid, [])
    return found


def own_cpu(pid: int) -> float:
    """Returns the seconds used by all threads of a process. clock_getcpuclockid(3) names the same clock."""
    try:
        return time.clock_gettime(~pid << 3 | 2)
    except OSError:
        return 0.0


def total_cpu(processes: list[Process]) -> float:
    """Returns the seconds used by everything that this process ever started."""
    reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
    return reaped.ru_utime + reaped.ru_stime + sum(own_cpu(p.pid) + p.reaped_cpu for p in processes)


def any_working(processes: list[Process]) -> bool:
    """Says whether any thread is running, or is waiting for a core or for the disk."""
    for process in processes:
        with suppress(OSError, IndexError):
            threads = os.scandir(f"/proc/{process.pid}/task")
            if any(_stat(thread.path)[0] in b"RD" for thread in list(threads)):
                return True
    return False


def over_memory(processes: list[Process], cap: int) -> bool:
    # Resident sizes count shared pages many times over, but are far cheaper to read.
    return sum(p.resident for p in processes) > cap and sum(map(_proportional, processes)) > cap


def _proportional(process: Process) -> int:
    try:
        with open(f"/proc/{process.pid}/smaps_rollup") as file:
            return sum(int(line.split()[1]) * 1024 for line in file if line.startswith("Pss:"))
    except PermissionError:
        return process.resident
    except OSError:
        return 0


def reap() -> dict[int, int]:
    """Returns the exit codes of the children that have ended."""
    codes = {}
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    return codes


def kill_all() -> dict[int, int]:
    """Ends every descendant, and returns the children's exit codes."""
    codes = {}
    with suppress(ChildProcessError):
        while True:
            # No fork can escape a signal to pid -1, but only a sandbox's first process may safely send one.
            for pid in [-1] if os.getpid() == 1 else [process.pid for process in descendants()]:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            pid, status = os.wait()
            codes[pid] = os.waitstatus_to_exitcode(status)
    return codes
