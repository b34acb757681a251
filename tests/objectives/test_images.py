"""Folder objectives that name an image. Each test needs a real engine."""

import pytest

from arena.errors import InfrastructureError
from arena.sandbox.shell import Shell
from tests.objectives.folders import judged, solver
from tests.support.containers import derived

TOOL = (
    "RUN printf '#!/bin/sh\\nexec cat' > /usr/bin/parrot && chmod +x /usr/bin/parrot && rm /usr/bin/python*"
)


def test_entrants_edit_build_and_play_in_the_image(engine, sandbox, tmp_path):
    keys = f'image = "{derived(engine, TOOL)}"\nbuild = "hash parrot"\ngate = "hash parrot"'
    objective = judged(tmp_path / "echo", keys)
    with Shell(sandbox, objective.workshop) as shell:
        assert shell.run("echo hello | parrot", seconds=60).output == "hello\n"
    assert objective.check(sandbox, solver("parrot")) is None
    [[game]] = objective.play(sandbox, [objective.starter, solver("parrot && ! touch /var/kept")], [7])
    assert (game.winner, game.faults, game.record["scores"]) == (1, [None, None], [4993, 0])


def test_a_missing_image_is_nobodys_loss(engine, sandbox, tmp_path):
    objective = judged(tmp_path / "echo", 'image = "localhost/absent"')
    with pytest.raises(InfrastructureError, match="There is no image"):
        objective.check(sandbox, objective.starter)
    with pytest.raises(InfrastructureError, match="There is no image"):
        objective.play(sandbox, [objective.starter] * 2, [7])
