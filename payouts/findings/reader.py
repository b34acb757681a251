"""The checks that only read a patch. They run as a program, so that no file can hang or crash the caller."""

import json
import pickle
import signal
import sys
from contextlib import suppress
from queue import Empty, SimpleQueue
from subprocess import DEVNULL, PIPE, Popen
from threading import Semaphore
from typing import NamedTuple

from arena.errors import InfrastructureError
from arena.processes import available_cores
from payouts.findings.change import ParsedPatch
from payouts.findings.finding import Finding

PROGRAM, CPU_SECONDS = "payouts.findings.worker", 60.0
_idle: SimpleQueue[Popen[bytes]] = SimpleQueue()  # starting one costs more than reading most patches
_cores = Semaphore(available_cores())  # more at once would only need more of them


class Reading(NamedTuple):
    findings: list[Finding]
    added_tests: list[Finding]  # what each would be, if it passed without the fix


def read(change: ParsedPatch, seconds: float = CPU_SECONDS) -> Reading:
    with _cores:
        lines = _ask(pickle.dumps((change, seconds)))
    if not lines:
        files = {**change.before.files, **change.after.files}
        largest = max(files, key=lambda path: len(files[path].data), default="")
        reason = "The patch is too large or too deeply nested to be read. This is its largest file."
        return Reading([Finding("unreadable", largest, 1, reason)], [])
    blocking, added, advice, *_ = ([Finding(*each) for each in json.loads(x)] for x in (*lines, b"[]", b"[]"))
    return Reading(blocking + advice, added)


def _ask(request: bytes) -> list[bytes]:
    """The lines that the program printed before its caps ended it, if they did."""
    try:
        process = _take()
        assert process.stdin and process.stdout
        process.stdin.write(request)
        process.stdin.flush()
    except OSError as error:
        raise InfrastructureError(f"The program that reads patches failed: {error}") from None
    lines = [line for _ in range(3) if (line := process.stdout.readline()).endswith(b"\n")]
    if len(lines) == 3:
        _idle.put(process)
    else:
        process.communicate()
        if -process.returncode in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):  # not by its own caps
            raise InfrastructureError("The program that reads patches was stopped.")
    return lines


def _take() -> Popen[bytes]:
    with suppress(Empty):
        while (process := _idle.get_nowait()).poll() is not None:
            process.communicate()
        return process
    process = Popen([sys.executable, "-P", "-m", PROGRAM], stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    if not (process.stdout and process.stdout.readline()):
        process.communicate()
        raise OSError("it did not start.")
    return process
