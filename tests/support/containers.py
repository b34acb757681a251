import os
from functools import cache

import pytest

from arena.files.tree import text_file, tree_id
from arena.sandbox.backends.images import build_image, inspect_image
from arena.sandbox.backends.registry import ENGINES
from arena.sandbox.backends.task_image import in_image


def image_for(engine):
    variable = f"PRIZEFIGHT_TEST_{engine.upper()}"
    return os.environ.get(variable) or pytest.skip(f"{variable} names no image")


@cache
def in_containers(engine):
    return ENGINES[engine].of_image(image_for(engine))


def derived(engine, steps, **files):
    """The name of an image made from the engine's test image by a Dockerfile's steps."""
    recipe = {"Dockerfile": f"FROM {image_for(engine)}\n{steps}", **files}
    recipe = {path: text_file(text) for path, text in recipe.items()}
    name = f"localhost/prizefight-test:{tree_id(recipe)}"
    if not inspect_image(engine, name):
        build_image(engine, name, recipe)
    return name


def without_python(engine):
    return derived(
        engine, "RUN rm -rf /usr/bin/python* /usr/bin/git /usr/lib/python3* /usr/local/bin/python*"
    )


@pytest.fixture(params=ENGINES)
def engine(request, monkeypatch, tmp_path):
    """Its name. The run's own back end is left to be chosen, unless that would choose the other engine."""
    return use_engine(request.param, monkeypatch, tmp_path)


def use_engine(name, monkeypatch, tmp_path):
    image_for(name)
    if name == "podman":
        monkeypatch.setenv(
            "DOCKER_HOST", f"unix://{tmp_path}/absent"
        )  # it is asked for an image that Podman lacks
    else:
        monkeypatch.setenv("PRIZEFIGHT_SANDBOX", name)
        monkeypatch.setenv("PRIZEFIGHT_IMAGE", image_for(name))
    in_image.cache_clear()
    return name
