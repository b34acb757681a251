"""Whole commands, start-up included."""

import json
import random
from statistics import median

from tests.benchmarks.bench import PRIZEFIGHT, Figure

MATCHES, ENTRANTS = 1_000_000, 100
PEER_MATCHES = 10_000  # each takes as long as the last, and all would take minutes


def rating_a_million(bench):
    chance, rows = random.Random(0), ["model_a,model_b,winner"]
    strengths = [10 ** (chance.gauss(0, 160) / 400) for _ in range(ENTRANTS)]
    for _ in range(MATCHES):
        a, b = chance.sample(range(ENTRANTS), 2)
        winner = "model_a" if chance.random() * (strengths[a] + strengths[b]) < strengths[a] else "model_b"
        rows.append(f"model-{a},model-{b},{'tie' if chance.random() < 0.1 else winner}")
    file = bench.folder({"matches.csv": "\n".join(rows)}) / "matches.csv"

    runs = [bench.run([PRIZEFIGHT, "rate", file, "--format", "json"]) for _ in range(3)]
    assert sum(row["matches"] for row in json.loads(runs[0].output)) == 2 * MATCHES
    own = median(run.cpu_seconds for run in runs)
    peer = (
        float(bench.run(bench.peer("trueskill_rows.py", file, PEER_MATCHES)).output) * MATCHES / PEER_MATCHES
    )
    yield Figure(
        "CPU for `rate` on a million matches",
        f"{own:.1f} s",
        f"`trueskill` one by one, {peer:.0f} s",
        f"{peer / own:.0f} times faster",
        "50 times",
        peer / own >= 50,
    )


def running_the_demo(bench):
    own = median(bench.run([PRIZEFIGHT, "demo"]).seconds for _ in range(3))
    yield Figure("Time for the demo", f"{own:.0f} s", "", "", "at most 25 s", own <= 25)


def showing_help(bench):
    runs = [
        [bench.run([program, "--help"]).seconds for program in (PRIZEFIGHT, bench.peers / "mini")]
        for _ in range(11)
    ]
    own, peer = map(median, zip(*runs, strict=True))
    work = "Time for `prizefight --help`"
    yield Figure(
        work, f"{own:.2f} s", f"mini-swe-agent, {peer:.2f} s", f"{own / peer:.2f}", "under 1", own < peer
    )
