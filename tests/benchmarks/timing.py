"""Whether timing noise is a draw: python -m tests.benchmarks.timing [ROUNDS] [GAMES]

The objective times a fixed loop of Python, while every core is kept busy. The slower codebase runs the same
loop 1.25 times as long, so that the other takes about 20% less.
"""

import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.processes import available_cores
from arena.sandbox.backends.registry import choose_sandbox
from arena.tournament.round import RoundRunner
from tests.objectives.folders import judged, solver

JUDGE = "case = str\ndef score(case, output, cpu_seconds): return cpu_seconds"
LOAD = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sorted(map(str, range(10**5)))"

rounds, games = (int(word) for word in [*sys.argv[1:], *["40", "30"][len(sys.argv[1:]) :]])
fast, slow = (
    solver(f"python -Sc 'for n in range({laps}): sorted(map(str, range(999)))'") for laps in (800, 1000)
)
load = [subprocess.Popen([sys.executable, "-c", LOAD]) for _ in range(available_cores())]
try:
    with ThreadPoolExecutor(2) as pool, TemporaryDirectory() as folder:
        round_runner, loop = RoundRunner(choose_sandbox(), pool, 2), judged(Path(folder), judge=JUDGE)
        for title, rival, count in [("20% faster", slow, max(1, rounds // 4)), ("Identical", fast, rounds)]:
            results = [round_runner.play_round(loop, [fast, rival], seed, games) for seed in range(count)]
            cases = Counter(game.winner for result in results for game in result.games)
            print(
                f"{title}: rounds {dict(Counter(result.result(0) for result in results))}; "
                f"cases won {cases[0]}, level {cases[None]}, lost {cases[1]}",
                flush=True,
            )
finally:
    for process in load:
        process.kill()
