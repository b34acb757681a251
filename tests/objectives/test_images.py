"""Folder objectives that name an image. Each test needs a real engine."""

import pytest

from arena.errors import InfrastructureError
from arena.sandbox.backends.images import Image
from arena.sandbox.shell import Shell
from arena.store.cache import pin_image
from tests.objectives.folders import judged, solver
from tests.support.containers import derived, image_for

TOOL = (
    "RUN printf '#!/bin/sh\\nexec cat' > /usr/bin/parrot && chmod +x /usr/bin/parrot && rm /usr/bin/python*"
)


def test_entrants_edit_build_and_play_in_the_image(engine, sandbox, tmp_path):
    keys = f'image = "{derived(engine, TOOL)}"\nbuild = "hash parrot"\ngate = "hash parrot"'
    objective = judged(tmp_path / "echo", keys)
    with Shell(sandbox, objective.edit_spec) as shell:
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


def test_no_match_is_played_once_the_name_means_another_image(engine, prizefight, store, tmp_path):
    objective = judged(tmp_path / "echo", f'image = "{(name := image_for(engine))}"')
    pin_image(store, objective.id, Image(name, "0" * 64, (), "/"))
    entrants = "".join(f'[[entrants]]\nname = "{each}"\nbaseline = "idle"\n' for each in "ab")
    prizefight.configure(f'{entrants}[tournament]\nobjectives = ["echo"]\nrounds = 1\nmatches = 1\ngames = 2')
    assert "this work began in 000000000000" in prizefight("run", exit=1).stderr
