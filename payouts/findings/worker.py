"""The program that `reader` starts.

It says that it is ready, and then takes pickled pairs of a Change and the CPU seconds that it may cost. For
each it prints three JSON lists of findings: those that can block, the added tests, and the advice.
"""

import json
import pickle
import resource
import signal
import sys
from contextlib import suppress

from payouts.findings.change import ParsedPatch
from payouts.findings.complexity import complexity_jumps
from payouts.findings.patterns import by_patterns
from payouts.findings.special_cases import special_cases
from payouts.findings.swallowed import swallowed_exceptions
from payouts.findings.weakened import idle_if_passing, weakened_tests

MEMORY_BYTES = 2**30
BLOCKING = (ParsedPatch.unread, special_cases, swallowed_exceptions, weakened_tests, by_patterns)


def main() -> None:
    with suppress(ValueError):  # macOS may refuse the cap
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    print("ready", flush=True)
    while True:
        change, seconds = pickle.load(sys.stdin.buffer)  # its EOFError ends the program, when the caller ends
        signal.setitimer(signal.ITIMER_PROF, seconds)  # its signal ends the process
        for checks in (BLOCKING, [idle_if_passing], [complexity_jumps]):
            print(json.dumps([finding for check in checks for finding in check(change)]), flush=True)
        signal.setitimer(signal.ITIMER_PROF, 0)


if __name__ == "__main__":
    main()
