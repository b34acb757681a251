"""A full study against a tenth of it: python -m tests.benchmarks.scale [MATCHES FOR EACH PAIR] [ROUNDS]"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

BASELINES = [*["idle"] * 7, "breaker"]  # 28 pairs


def study(matches, rounds):
    config = "".join(f'[[entrants]]\nname = "e{n}"\nbaseline = "{b}"\n' for n, b in enumerate(BASELINES))
    config += f'[tournament]\nobjectives = ["gomoku"]\nrounds = {rounds}\nmatches = {matches}\ngames = 2\n'
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PRIZEFIGHT_")}
    with TemporaryDirectory() as folder:
        Path(folder, "prizefight.toml").write_text(config)
        command, started = [sys.executable, "-P", "-m", "tui.cli", "run", "--format=json"], time.monotonic()
        run = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE)
        standings, (_, status, usage) = json.load(run.stdout), os.wait4(run.pid, 0)
        assert status == 0
        return {
            "matches": sum(row["matches"] for row in standings) / 2,
            "wall seconds": time.monotonic() - started,
            "CPU seconds": usage.ru_utime + usage.ru_stime,
            "peak MiB": usage.ru_maxrss / 2**10,
            "database MiB": sum(file.stat().st_size for file in Path(folder).glob("*/results.db*")) / 2**20,
        }


def main(matches=60, rounds=15):
    tenth = study(matches // 10, rounds)
    print(tenth, file=sys.stderr)
    whole = study(matches, rounds)
    print(f"{'':14}{'a tenth':>10}{'the whole':>12}{'ratio':>8}")
    for name in whole:
        print(f"{name:14}{tenth[name]:10,.1f}{whole[name]:12,.1f}{whole[name] / tenth[name]:8.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
