import gc
import weakref
from unittest.mock import patch

from arena.models.exchange import connections
from tests.support.model_server import Handler


def test_a_connection_is_used_again_but_no_cookie_goes_back(server):
    ports = []

    class Lasting(Handler):
        protocol_version = "HTTP/1.1"

        def end_headers(self):
            ports.append(self.client_address[1])
            self.send_header("Set-Cookie", "entrant=first")
            super().end_headers()

    server.RequestHandlerClass = Lasting
    vars(connections).clear()
    with patch("arena.models.exchange.IDLE_SECONDS", 600):
        for _ in range(2):
            with connections.send("POST", f"{server.url}/chat/completions", b"{}", {}, 60) as response:
                response.read()
    vars(connections).pop("client").close()
    assert ports[0] == ports[1]
    assert [headers["Cookie"] for headers in server.headers] == [None, None]


def test_a_request_is_freed_without_the_garbage_collector(server):
    gc.disable()
    try:
        with connections.send("POST", f"{server.url}/chat/completions", b"{}", {}, 60) as response:
            request = weakref.ref(response.request)
        del response
        assert request() is None
    finally:
        gc.enable()
