"""Watching, capping and ending the processes below this one.

A guest program is its sandbox's first process, so the code it runs can't signal it, and everything in
the sandbox ends when it does. It leaves when its standard input closes, as happens however the host dies.
"""

import ctypes
import gc
import os
import resource
import signal
import time
from contextlib import suppress
from typing import NamedTuple

PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER = 4, 36
ANY_KIND = 0x40000000  # __WALL: of child, even one that sends no SIGCHLD
TICK = 0.05  # seconds between looks at the processes
PAGE, JIFFY = os.sysconf("SC_PAGE_SIZE"), 1 / os.sysconf("SC_CLK_TCK")
libc = ctypes.CDLL(None)  # any host imports this module, and only Linux has prctl


class Process(NamedTuple):
    pid: int
    parent: int
    reaped_cpu: float  # seconds used by the children it has waited for
    resident: int


def apply_limits(memory_bytes: int, processes: int) -> None:
    libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)  # closes this process's memory and pipes to its children
    libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a first process gets only the signals it handles
    os.umask(0o022)
    caps = {resource.RLIMIT_DATA: memory_bytes, resource.RLIMIT_NPROC: processes, resource.RLIMIT_CORE: 0}
    caps[resource.RLIMIT_MSGQUEUE] = 0  # a POSIX queue outlives its process, and no file shows it
    for kind, cap in caps.items():
        with suppress(ValueError):  # a lower cap is in force already
            resource.setrlimit(kind, (cap, cap))


def prepare_to_fork() -> None:
    """Does once what would cost every fork of this process milliseconds."""
    compile("", "", "exec")  # the first call makes all the classes of `ast`
    gc.freeze()  # or a fork's first collections would copy every page that it shares with this process


def _stat(path: str) -> list[bytes]:
    with open(f"{path}/stat", "rb", buffering=0) as file:
        return file.read().rpartition(b")")[2].split()


def descendants() -> list[Process]:
    """This process's descendants."""
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT | ANY_KIND)
    except ChildProcessError:  # orphans come to it, so with no child it has none
        return []
    children: dict[int, list[Process]] = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError):  # it has just ended
            stat = _stat(f"/proc/{pid}")
            reaped_cpu = (int(stat[13]) + int(stat[14])) * JIFFY
            process = Process(int(pid), int(stat[1]), reaped_cpu, int(stat[21]) * PAGE)
            children.setdefault(process.parent, []).append(process)
    found = children.pop(os.getpid(), [])
    for process in found:
        found += children.pop(process.pid, [])
    return found


def own_cpu(pid: int) -> float:
    """Seconds used by all of a process's threads, from the clock that clock_getcpuclockid(3) names."""
    try:
        return time.clock_gettime(~pid << 3 | 2)
    except OSError:
        return 0.0


def total_cpu(processes: list[Process]) -> float:
    """Seconds used by everything this process ever started."""
    reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
    return reaped.ru_utime + reaped.ru_stime + sum(own_cpu(p.pid) + p.reaped_cpu for p in processes)


def any_working(processes: list[Process]) -> bool:
    """Whether any thread is running, or waiting its turn for a core or the disk."""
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
    """The exit codes of the children that have ended."""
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
            # Only a sandbox's first process may say -1, which no forking can outrun.
            for pid in [-1] if os.getpid() == 1 else [process.pid for process in descendants()]:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            pid, status = os.wait()
            codes[pid] = os.waitstatus_to_exitcode(status)
    return codes
