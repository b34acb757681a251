from types import SimpleNamespace

import pytest

from arena.tournament.feedback import Logs
from arena.tournament.objective import Game
from arena.tournament.round import Round

DRAWS_NOTHING = SimpleNamespace(replay=lambda record: [])


def game(winner, sides=2, points=None, fault=None):
    faults = [fault, *[None] * (sides - 1)]
    return Game([*range(sides)], winner, 1, "it ended", faults, [*map(bool, faults)], None, points)


@pytest.mark.parametrize(
    ("round", "headline"),
    [
        (Round([game(0), game(None)], [None] * 2), "you won, with 1 games won, 0 lost and 1 drawn."),
        (
            Round([game(1, fault="too slow")], [None] * 2),
            "you lost, with 0 games won, 1 lost and 0 drawn. You forfeited 1.",
        ),
        (Round([], ["broken", None]), "you lost, as your codebase could not compete."),
        (Round([], [None, "SECRET"]), "you won, as your rival's codebase could not compete."),
        (
            Round([game(None, 3, [-1, 0.5, 0.5])], [None] * 3),
            "you took place 3 of 3, with 0 games won, 1 lost and 0 drawn.",
        ),
    ],
)
def test_a_side_is_told_how_its_round_went_even_if_no_game_can_be_drawn(round, headline):
    logs = Logs(DRAWS_NOTHING, side=0)
    logs.add(round, {}, None)
    logs.add(round, {}, SimpleNamespace(stop="usd", transcript=[]))
    assert "does not count" in logs.headlines[0] and logs.headlines[1] == f"Round 1: {headline}"
    summary = logs.files["round-1/summary.md"].data.decode()
    assert summary.startswith(f"# Round 1: {headline}\n") and "you had spent your dollars" in summary
    assert not any(b"SECRET" in file.data for file in logs.files.values())
