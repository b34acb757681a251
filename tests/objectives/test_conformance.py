"""What holds for every installed objective."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import entry_points

import pytest

from arena.sandbox.shell import Shell
from arena.tournament.objective import ENTRY_POINTS, find_objective
from arena.tournament.round import Venue


@pytest.fixture(params=sorted(entry_points(group=ENTRY_POINTS).names))
def objective(request):
    return find_objective(request.param)


def edited(objective, sandbox, baseline, round_number=1):
    script = objective.scripts(round_number)[baseline]
    with Shell(sandbox, objective.workshop) as shell:
        shell.put(objective.starter)
        result = shell.run(script.command, 300, script.stdin)
        assert result.exit_code == 0, result.output
        return shell.get(2**24)


def test_it_reaches_a_worker_unchanged(objective):
    assert pickle.loads(pickle.dumps(objective)).id == objective.id


def test_the_starter_is_valid_and_a_broken_or_empty_codebase_is_not(objective, sandbox):
    assert objective.check(sandbox, objective.starter) is None
    assert "SyntaxError" in objective.check(sandbox, edited(objective, sandbox, "breaker", 2))
    assert objective.check(sandbox, {})


def test_a_pair_is_one_opening_from_each_seat(objective, sandbox):
    pairs = objective.play(sandbox, [objective.starter] * 2, range(4))
    for first, second in pairs:
        assert (first.seats, second.seats, first.record) == ([0, 1], [1, 0], second.record)
        assert {first.winner, second.winner} in ({0, 1}, {None})
        assert first.faults == [None, None]
    assert len({json.dumps(first.record) for first, _ in pairs}) == 4


def test_a_stored_game_replays(objective, sandbox):
    [[game, _]] = objective.play(sandbox, [objective.starter] * 2, [1])
    frames = objective.replay(json.loads(json.dumps(game.record)))
    assert len(frames) > game.moves / 2
    assert frames[0] != frames[-1]
    assert len({len(row) for frame in frames for row in frame.rows}) == 1


def test_the_reference_beats_the_starter_the_same_way_on_any_number_of_cores(objective, sandbox):
    codebases = [objective.starter, edited(objective, sandbox, "reference")]
    with ThreadPoolExecutor(2) as pool:
        one, two = (Venue(sandbox, pool, cores).play_round(objective, codebases, 1, 1000) for cores in (1, 2))
    assert one == two
    assert (one.winner, one.significant, one.forfeits) == (1, True, [0, 0])
    assert len(one.games) < 60
