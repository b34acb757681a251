"""Measures the figures in docs/internals/benchmarks.md, and prints that page's table. It needs Linux."""

import argparse
import os
import platform
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.processes import available_cores
from arena.sandbox.backends.registry import choose_sandbox
from tests.benchmarks import attempts, commands, games, humaneval, sizes
from tests.benchmarks.bench import Bench

WORDS = {True: "yes", False: "no", None: ""}
BENCHMARKS = {
    "step": attempts.cpu_of_a_step,
    "memory": attempts.memory_in_flight,
    "repository": sizes.size_of_a_repository,
    "length": sizes.length_of_an_attempt,
    "humaneval": humaneval.cpu_of_grading,
    "demo": commands.running_the_demo,
    "move": games.cpu_of_a_move,
    "round": games.deciding_a_round,
    "cores": games.using_two_cores,
    "rate": commands.rating_a_million,
    "help": commands.showing_help,
}

parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)} (default: all)")
parser.add_argument(
    "--peers",
    type=Path,
    default=Path.home() / ".cache/prizefight/peers",
    metavar="FOLDER",
    help="where to install the peers (default: %(default)s)",
)
options = parser.parse_args()
if unknown := set(options.names) - set(BENCHMARKS):
    parser.error(f"there is no benchmark {min(unknown)!r}. Choose from {', '.join(BENCHMARKS)}.")

print(
    f"Measured on {available_cores()} {platform.machine()} cores, with Python {platform.python_version()} "
    f"and {choose_sandbox().name}, from a load average of {os.getloadavg()[0]:.1f}.\n"
)
print(
    "| Work | Prizefight | Peer | Ratio | Goal | Reached |\n| --- | --- | --- | --- | --- | --- |", flush=True
)
with TemporaryDirectory() as scratch:
    bench = Bench(Path(scratch), options.peers.resolve())
    for name in options.names or BENCHMARKS:
        for figure in BENCHMARKS[name](bench):
            *cells, reached = vars(figure).values()
            print(f"| {' | '.join(cells)} | {WORDS[reached]} |", flush=True)
