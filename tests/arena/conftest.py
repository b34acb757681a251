from contextlib import ExitStack

import pytest

from tests.support.provider_server import KEY, ProviderServer


@pytest.fixture
def provider(monkeypatch):
    """Starts a loopback server that plays the named provider."""
    monkeypatch.setenv("PLANTED_KEY", KEY)
    with ExitStack() as stack:
        yield lambda name, **options: stack.enter_context(ProviderServer(name, **options))
