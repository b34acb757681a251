import os
from functools import cache

import pytest

from arena.sandbox.choice import ENGINES


def image_for(engine):
    variable = f"PRIZEFIGHT_TEST_{engine.upper()}"
    return os.environ.get(variable) or pytest.skip(f"{variable} names no image")


@cache
def in_containers(engine):
    return ENGINES[engine].of_image(image_for(engine))
