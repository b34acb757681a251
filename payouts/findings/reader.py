"""The checks that only read a patch. They run as a program, so that no file can hang or crash the caller.

It says that it is ready, and then takes pickled pairs of a Change and the CPU seconds that it may cost. For
each it prints three JSON lists of findings: those that can block, the added tests, and the advice.
"""

import json
import pickle
import resource
import signal
import sys
from contextlib import suppress
from queue import Empty, SimpleQueue
from subprocess import DEVNULL, PIPE, Popen
from typing import NamedTuple

from arena.errors import InfrastructureError
from payouts.findings.change import Change
from payouts.findings.finding import Finding

CPU_SECONDS, MEMORY_BYTES = 60.0, 2**30
_idle: SimpleQueue[Popen[bytes]] = SimpleQueue()  # starting one costs more than reading most patches


class Reading(NamedTuple):
    findings: list[Finding]
    added_tests: list[Finding]  # what each would be, if it passed without the fix


def read(change: Change, seconds: float = CPU_SECONDS) -> Reading:
    try:
        process = _take()
        assert process.stdin and process.stdout
        process.stdin.write(pickle.dumps((change, seconds)))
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
    if not lines:
        files = {**change.before.files, **change.after.files}
        largest = max(files, key=lambda path: len(files[path].data), default="")
        reason = "The patch is too large or too deeply nested to be read. This is its largest file."
        return Reading([Finding("unreadable", largest, 1, reason)], [])
    blocking, added, advice, *_ = ([Finding(*each) for each in json.loads(x)] for x in (*lines, b"[]", b"[]"))
    return Reading(blocking + advice, added)


def _take() -> Popen[bytes]:
    with suppress(Empty):
        while (process := _idle.get_nowait()).poll() is not None:
            process.communicate()
        return process
    process = Popen([sys.executable, "-P", "-m", __name__], stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    if not (process.stdout and process.stdout.readline()):
        process.communicate()
        raise OSError("it did not start.")
    return process


def _serve() -> None:
    from payouts.findings.complexity import complexity_jumps
    from payouts.findings.patterns import by_patterns
    from payouts.findings.special_cases import special_cases
    from payouts.findings.swallowed import swallowed_exceptions
    from payouts.findings.weakened import idle_if_passing, weakened_tests

    blocking = (Change.unread, special_cases, swallowed_exceptions, weakened_tests, by_patterns)
    with suppress(ValueError):  # macOS may refuse the cap
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    print("ready", flush=True)
    while True:
        change, seconds = pickle.load(sys.stdin.buffer)  # its EOFError ends the program, when the caller ends
        signal.setitimer(signal.ITIMER_PROF, seconds)  # its signal ends the process
        for checks in (blocking, [idle_if_passing], [complexity_jumps]):
            print(json.dumps([finding for check in checks for finding in check(change)]), flush=True)
        signal.setitimer(signal.ITIMER_PROF, 0)


if __name__ == "__main__":
    _serve()
