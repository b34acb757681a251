"""Joins the practice programs into a script. `outputs.json` has the right output for each of the seeds."""

import json
from pathlib import Path

HERE = Path(__file__).parent
SEEDS = 4


def case(seed: int) -> str:
    blocks = (
        f"for (lap in 0..3) {{\n{path.read_text()}}}\n" for path in sorted(HERE.glob("programs/*.pebble"))
    )
    return f"let seed = {1 + seed % SEEDS};\n{(HERE / 'library.pebble').read_text()}{''.join(blocks)}"


def score(script: str, output: str, cpu_seconds: float) -> float:
    outputs = json.loads((HERE / "outputs.json").read_text())
    if output != outputs[[*map(case, range(SEEDS))].index(script)]:
        raise ValueError("the output is wrong")
    return cpu_seconds
