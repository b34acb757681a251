"""Joins programs into a script that runs them in laps."""

from pathlib import Path

LAPS = 200
END = "end of program"
LIBRARY = (Path(__file__).parent / "library.pebble").read_text()


def block(program: Path, seed: int) -> str:
    """What a block prints depends only on its seed and on the lap."""
    return f'{{\nseed = {seed} + lap;\n{program.read_text()}print("{END}");\n}}\n'


def script(blocks: list[str], first: int = 0, end: int = LAPS) -> str:
    return f"{LIBRARY}for (lap in {first}..{end}) {{\n{''.join(blocks)}if (not has_time()) {{ break; }}\n}}\n"
