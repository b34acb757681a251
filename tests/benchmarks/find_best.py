"""find_best against round robin, among 8 simulated entrants: python -m tests.benchmarks.find_best [RUNS]"""

import sys

import numpy as np

from tests.arena.tournament.simulated import field, find_best, round_robin

runs = int(sys.argv[1]) if sys.argv[1:] else 400
for spread, most in [(160, 93), (160, 280), (50, 280)]:
    chance = np.random.default_rng(spread + most)
    fields = [field(chance, spread) for _ in range(runs if most == 93 else runs // 2)]
    robin = np.mean([round_robin(chance, elo) for elo in fields for _ in range(5)])
    right, stated, matches = np.array([find_best(chance, elo, most) for elo in fields]).T
    settled = stated >= 0.95
    print(
        f"{len(fields)} fields of spread {spread} Elo. Round robin, 280 matches: {robin:.1%} right. "
        f"find_best, at most {most}: {right.mean():.1%} right in {matches.mean():.0f} on average, "
        f"stating {stated.mean():.1%}; {right[settled].sum():.0f} right of {settled.sum()} that reached 95%.",
        flush=True,
    )
