import os

import pytest

from arena.sandbox.choice import choose_sandbox
from arena.store.database import Store
from tests.support.command import Command
from tests.support.model_server import ModelServer

for name in ("PRIZEFIGHT_DATA", "PRIZEFIGHT_DATABASE"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session")
def sandbox():
    return choose_sandbox()


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / ".prizefight")


@pytest.fixture
def prizefight(tmp_path):
    """The real command, in a process of its own and an empty folder."""
    command = Command(tmp_path)
    yield command
    command.kill_all()


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server
