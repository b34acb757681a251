"""Joins the practice programs into a script. `checksums.txt` has the CRC-32 of its output up to each lap."""

import sys
from pathlib import Path
from zlib import crc32

HERE = Path(__file__).parent
sys.path.append(str(HERE))

from laps import block, script  # noqa: E402


def case(seed: int) -> str:
    programs = sorted(HERE.glob("programs/*.pebble"))
    return script([block(program, 1_000_003 * number) for number, program in enumerate(programs, 1)])


def score(case: str, output: str, cpu_seconds: float) -> float:
    checksums = (HERE / "checksums.txt").read_text().split()
    if (checksum := f"{crc32(output.encode()):08x}") not in checksums:
        raise ValueError("the output is wrong")
    return cpu_seconds / (checksums.index(checksum) + 1)
