"""Small objectives, written to disk."""

import subprocess
from pathlib import Path

import pytest

from arena.files.tree import text_file
from arena.tournament.objective import find_objective

# The answer should be the case's own number.
JUDGE = """
def case(seed): return str(seed % 1000)
def score(case, output, cpu_seconds): return abs(float(output) - int(case))
"""
# The higher number in a file wins, and the first seat wins ties.
ENGINE = """
for folder in "${@:1:$#-1}"; do scores+=("$(cat "$folder/strength")${bonus-.5}"); bonus=; done
printf 'seed %s\\n\\f%s\\n%s\\n' "${!#}" "SECRET LISTING" "${scores[*]}"
"""


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def judged(folder, more="", judge=JUDGE, **files):
    basics = {"brief.md": "# Echo", "repo/solve.sh": "echo 5000", "judge.py": judge}
    write(folder, {"objective.toml": f'run = "bash solve.sh"\nbetter = "lower"\n{more}', **basics, **files})
    return find_objective(str(folder))


def refereed(folder, engine=ENGINE, more=""):
    files = {
        "brief.md": "# Arm wrestling",
        "repo/strength": "1",
        "reference/strength": "2",
        "engine.sh": engine,
    }
    settings = 'referee = "bash engine.sh"\nmax_players = 4\ngate = "grep -qx \'[0-9]*\' strength"'
    return find_objective(str(write(folder, {"objective.toml": f"{settings}\n{more}", **files})))


def need_native_toolchain():
    gmp = subprocess.getoutput("g++ -print-file-name=libgmp.a")
    if not (gmp.endswith("/libgmp.a") and "avx2" in Path("/proc/cpuinfo").read_text()):
        pytest.skip("the reference of `interpreter` needs g++, GMP and an x86-64 processor with AVX2")


def solver(script):
    return {"solve.sh": text_file(script)}
