"""The bundled engineering objectives, from the contestant's seat."""

import pytest

from arena.sandbox.interface import WORKSPACE
from arena.sandbox.shell import Shell
from arena.tournament.objective import find_objective
from tests.objectives.folders import judged, solver

RULE_BREAKERS = {
    "import ctypes": "_ctypes is not allowed",
    "import sqlite3": "_sqlite3 is not allowed",
    "import subprocess": "_posixsubprocess is not allowed",
    "import os; os.system('true')": "No other program may be started",
    "import scipy.special": "is not allowed",
}


def spar(sandbox, objective, command):
    files = {WORKSPACE: objective.starter, **objective.extras}
    with Shell.with_files(sandbox, objective.edit_spec, files) as shell:
        return shell.run(command, 300).output


@pytest.mark.slow
@pytest.mark.parametrize("name", ["compress", "interpreter", "predict", "queries", "routing"])
def test_the_starter_passes_the_practice_judge_and_the_reference_is_hidden(sandbox, name):
    objective = find_objective(name)
    assert spar(sandbox, objective, "python /practice/spar.py --cases 1").endswith("better), 0 failed\n")
    shown = {*objective.starter.values(), *objective.extras["/practice"].values()}
    assert {*objective.contents.reference.values()} - shown
    assert "## Languages" in objective.brief


def test_practice_keeps_to_its_time_and_prints_as_it_goes(sandbox, tmp_path):
    judge = "case = str\ndef score(case, output, cpu_seconds): return float(output)"
    objective = judged(tmp_path, **{"practice/judge.py": judge, "repo/solve.sh": "sleep 0.1; echo 5"})
    assert "The 0 s are up, after 1 cases" in spar(sandbox, objective, "python /practice/spar.py --seconds 0")
    first_line = spar(sandbox, objective, "python /practice/spar.py --cases 999 2>/dev/null | head -1")
    assert first_line.startswith("Case 0, /workspace: 5 in ")


def test_practice_limits_the_cpu_and_allows_for_a_busy_machine(sandbox, tmp_path):
    judge = "case = str\ndef score(case, output, cpu_seconds): return float(output)"
    objective = judged(tmp_path, "seconds = 0.5", **{"practice/judge.py": judge})
    practise = "echo '{}' > solve.sh; python /practice/spar.py --cases 1"
    assert spar(sandbox, objective, practise.format("sleep 2; echo 5")).endswith("0 failed\n")
    assert "used over 0.5 s of CPU" in spar(sandbox, objective, practise.format("while :; do :; done"))


def test_python_only_is_enforced_when_code_is_judged(sandbox, tmp_path):
    objective = judged(tmp_path, 'python_only = true\npackages = ["numpy"]')
    scripts = [f'python -Werror -c "{code}; print(1)"' for code in ("import numpy, json", *RULE_BREAKERS)]
    [[game]] = objective.play(sandbox, [*map(solver, scripts)], [1])
    assert game.forfeits == [False] + [True] * len(RULE_BREAKERS)
    assert all(why in fault for why, fault in zip(RULE_BREAKERS.values(), game.faults[1:], strict=True))


def test_scores_within_the_tolerance_are_level(sandbox, tmp_path):
    objective = judged(tmp_path, "score_tolerance = 0.002")
    for rival, winner in (1001, None), (1003, 0):
        [[game]] = objective.play(sandbox, [solver("echo 1000"), solver(f"echo {rival}")], [0])
        assert game.winner == winner
