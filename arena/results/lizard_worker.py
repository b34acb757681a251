"""Measures source files with lizard. It runs as a program, so that no file can hang or crash its caller.

Its argument is the CPU seconds that one file may take.
Each line in is a JSON list of a file's name and its text. Each line out is the file's source lines, the
mass of its functions, and the mass of the complex ones.
"""

import json
import math
import resource
import signal
import sys
from contextlib import suppress

import lizard

COMPLEX = 10  # a function above this cyclomatic complexity counts towards erosion
MEMORY_BYTES = 2**30


def measure(name: str, text: str) -> tuple[int, float, float]:
    file = lizard.analyze_file.analyze_source_code(name, text)
    masses = [
        (f.cyclomatic_complexity, f.cyclomatic_complexity * math.sqrt(f.nloc)) for f in file.function_list
    ]
    return file.nloc, sum(mass for _, mass in masses), sum(mass for cc, mass in masses if cc > COMPLEX)


if __name__ == "__main__":
    with suppress(ValueError):  # macOS may refuse the cap
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    print("ready", flush=True)
    for line in sys.stdin:
        signal.setitimer(signal.ITIMER_PROF, float(sys.argv[1]))  # its signal ends the process
        print(json.dumps(measure(*json.loads(line))), flush=True)
