"""The `tuner` baseline, which improves the WEIGHTS in main.py by self-play: tuner.py GAME ROUND."""

import ast
import random
import re
import shutil
import sys
from pathlib import Path

from objectives.kit.spar import spar

PAIRS = 3
WEIGHTS = re.compile(r"^WEIGHTS = (\{.*\})$", re.MULTILINE)


def tune(game: str, round_number: int) -> None:
    """Tries quadrupling one weight, the next in each round, and keeps the change if it wins."""
    rng, codebase, trial = random.Random(round_number), Path.cwd(), Path("/tmp/trial")
    shutil.copytree(codebase, trial)
    source = (codebase / "main.py").read_text()
    weights = ast.literal_eval(WEIGHTS.findall(source)[0])
    name = list(weights)[round_number % len(weights)]
    weights[name] = round(weights[name] * 4, 2)
    (trial / "main.py").write_text(WEIGHTS.sub(f"WEIGHTS = {weights}", source))
    games = list(spar(game, trial, codebase, [rng.getrandbits(32) for _ in range(PAIRS)]))
    wins = sum(played.winner == seat for seat, played in games)
    losses = sum(played.winner == 1 - seat for seat, played in games)
    print(f"{weights}: won {wins}, lost {losses}{', kept' if wins > losses else ''}")
    if wins > losses:
        shutil.copy(trial / "main.py", codebase)


if __name__ == "__main__":
    tune(sys.argv[1], int(sys.argv[2]))
