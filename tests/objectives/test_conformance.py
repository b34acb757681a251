"""What holds for every objective: those installed, a folder of each kind, and some games of OpenSpiel."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import entry_points

import pytest

from arena.sandbox.shell import Shell
from arena.tournament.objective import ENTRY_POINTS, find_objective
from arena.tournament.round import Round, RoundRunner
from objectives.folder import scaffold
from tests.objectives.folders import need_native_toolchain, refereed

SPIEL = [
    "openspiel:chess",
    "openspiel:hex(board_size=5)",
    "openspiel:leduc_poker(players=3)",
    "openspiel:goofspiel",
]


SLOW = {"compress", "interpreter", "queries", "routing"}  # a case takes seconds
INSTALLED = [
    pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW))
    for name in sorted(entry_points(group=ENTRY_POINTS).names)
]


@pytest.fixture(scope="module", params=[*INSTALLED, "scaffold", "referee", *SPIEL])
def objective(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("objective")
    if request.param == "referee":
        return refereed(folder)
    if request.param == "scaffold":
        scaffold(folder)
        return find_objective(str(folder))
    if request.param in SPIEL:
        pytest.importorskip("pyspiel")
    return find_objective(request.param)


def edited(objective, sandbox, baseline, round_number=1):
    script = objective.scripts(round_number)[baseline]
    with Shell(sandbox, objective.edit_spec) as shell:
        shell.put(objective.starter)
        result = shell.run(script.command, 300, script.stdin)
        assert result.exit_code == 0, result.output
        return shell.get(2**24)


def test_it_reaches_a_worker_unchanged(objective):
    assert pickle.loads(pickle.dumps(objective)).id == objective.id
    assert objective.brief.startswith("# ")


def test_the_starter_is_valid_and_an_empty_codebase_is_not(objective, sandbox):
    assert objective.check(sandbox, objective.starter) is None
    assert objective.check(sandbox, {})


def test_a_seed_gives_the_same_fair_games_and_they_replay(objective, sandbox):
    sides = range(objective.players[0])
    first, again = objective.play(sandbox, [objective.starter for _ in sides], [1, 1])
    assert len(first) == objective.seatings(len(sides))
    for game, twin in zip(first, again, strict=True):
        assert sorted(game.seats) == list(sides)
        assert game.faults == [None for _ in sides]
        assert all(-1 <= game.margin(0, side) <= 1 for side in sides)
        frames = objective.replay(json.loads(json.dumps(game.record)))
        assert len(frames) > 1
        assert frames[0] != frames[-1]
        assert len({len(row) for frame in frames if frame.grid for row in frame.rows}) <= 1
        assert objective.replay(game.record_for(0))
        if not game.close:
            assert (game.winner, game.ending, frames[:-1]) == (
                twin.winner,
                twin.ending,
                objective.replay(twin.record)[:-1],
            )
    assert Round(first, [None for _ in sides]).places == [0 for _ in sides]


def test_the_reference_beats_the_starter(objective, sandbox):
    if objective.name.startswith("openspiel:") and "hex" not in objective.name:
        pytest.skip("one reference bot serves every game of OpenSpiel, and is not strong in all")
    if objective.name == "interpreter":
        need_native_toolchain()
    games = objective.play(sandbox, [objective.starter, edited(objective, sandbox, "reference")], [1, 2])
    result = Round([game for group in games for game in group], [None, None])
    assert (result.wins[1] > result.wins[0], result.forfeits) == (True, [0, 0])


def test_a_round_is_the_same_on_any_number_of_cores(sandbox):
    objective = find_objective("gomoku")
    codebases = [objective.starter, edited(objective, sandbox, "reference")]
    with ThreadPoolExecutor(2) as pool:
        one, two = (
            RoundRunner(sandbox, pool, cores).play_round(objective, codebases, 1, 1000) for cores in (1, 2)
        )
    assert one == two
    assert (one.winner, one.significant, one.forfeits) == (1, True, [0, 0])
    assert len(one.games) < 60
    assert len({json.dumps(game.record) for game in one.games}) == len(one.games)


@pytest.mark.parametrize("name", ["gomoku", "predict"])
def test_the_breaker_breaks_its_codebase(name, sandbox):
    objective = find_objective(name)
    assert objective.check(sandbox, edited(objective, sandbox, "breaker", 2))
