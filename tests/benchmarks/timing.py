"""Whether timing noise is a draw, on `queries`: python -m tests.benchmarks.timing [ROUNDS] [GAMES]

Every core is kept busy meanwhile. The slower codebase is the same one, made to spin until it has used 1.25
times its CPU time, so that the other takes 20% less.
"""

import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from arena.files.tree import File
from arena.processes import available_cores
from arena.sandbox.backends.registry import choose_sandbox
from arena.tournament.round import RoundRunner
from objectives.bundled import queries

SPIN = b"\nimport time\nend = 1.25 * time.process_time()\nwhile time.process_time() < end: pass\n"
LOAD = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sorted(map(str, range(10**5)))"

rounds, games = (int(word) for word in [*sys.argv[1:], *["40", "80"][len(sys.argv[1:]) :]])
fast = {**queries.starter, **queries.contents.reference}
slow = {**fast, "main.py": File(fast["main.py"].data + SPIN)}
load = [subprocess.Popen([sys.executable, "-c", LOAD]) for _ in range(available_cores())]
try:
    with ThreadPoolExecutor(2) as pool:
        round_runner = RoundRunner(choose_sandbox(), pool, 2)
        for title, rival, count in [("20% faster", slow, max(1, rounds // 4)), ("Identical", fast, rounds)]:
            results = [round_runner.play_round(queries, [fast, rival], seed, games) for seed in range(count)]
            cases = Counter(game.winner for result in results for game in result.games)
            print(
                f"{title}: rounds {dict(Counter(result.result(0) for result in results))}; "
                f"cases won {cases[0]}, level {cases[None]}, lost {cases[1]}",
                flush=True,
            )
finally:
    for process in load:
        process.kill()
