"""The judge of `interpreter`, which scores CPU time by the lap."""

from contextlib import closing
from dataclasses import replace

import pytest

from arena.files.tree import subtree
from arena.tournament.objective import find_objective
from objectives.folder.judged import JudgeRaised, JudgeSandbox, Solver
from tests.objectives.folders import need_native_toolchain

pytestmark = pytest.mark.slow
END = b"end of program\n"
PROGRAMS = 12


@pytest.fixture(scope="module")
def judge(sandbox):
    with closing(JudgeSandbox(sandbox, find_objective("interpreter").contents)) as judge:
        yield judge


@pytest.fixture(scope="module")
def parts(sandbox, judge):
    """What each program prints in the first two laps of the judge's case."""
    objective = find_objective("interpreter")
    case = judge.case(1).replace(b"not has_time()", b"lap == 1")
    with closing(Solver(objective, sandbox, objective.starter)) as starter:
        return [part + END for part in starter.answer(case).output.split(END)[:-1]]


@pytest.mark.parametrize(("laps", "score"), [(1, 3.0), (2, 1.5)])
def test_the_score_is_the_time_of_a_lap(judge, parts, laps, score):
    assert judge.score(b"".join(parts[: laps * PROGRAMS]), 3.0) == score


def rejection(judge, output):
    with pytest.raises(JudgeRaised) as raised:
        judge.score(output, 1.0)
    return raised.value.traceback.splitlines()[-1]


def test_only_whole_laps_count(judge, parts):
    lap = b"".join(parts[:PROGRAMS])
    for output in (b"", lap + b"1\n", lap + parts[PROGRAMS], lap * 201):
        assert rejection(judge, output) == "ValueError: the output does not end with a whole lap"


@pytest.mark.parametrize("place", range(PROGRAMS))
def test_every_program_is_checked(judge, parts, place):
    output = b"".join([*parts[:place], b" ", *parts[place:PROGRAMS]])
    assert rejection(judge, output) == "ValueError: the output is wrong"


@pytest.mark.parametrize("laps", [2, 200])
def test_a_copy_of_a_lap_is_not_another_lap(judge, parts, laps):
    assert rejection(judge, b"".join(parts[:PROGRAMS]) * laps) == "ValueError: the output is wrong"


def test_the_practice_judge_knows_the_output_of_the_last_lap(sandbox):
    need_native_toolchain()
    objective = find_objective("interpreter")
    practice = replace(objective.contents, private=subtree(objective.contents.private, "practice"))
    with (
        closing(JudgeSandbox(sandbox, practice)) as judge,
        closing(Solver(objective, sandbox, objective.reference)) as reference,
    ):
        output = reference.answer(judge.case(1).replace(b"not has_time()", b"false")).output
        assert judge.score(output, 100.0) == 0.5
        assert rejection(judge, b" " + output) == "ValueError: the output is wrong"
