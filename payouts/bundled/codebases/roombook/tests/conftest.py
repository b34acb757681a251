import io
import json
from urllib.parse import urlencode
from wsgiref.util import setup_testing_defaults

import pytest

from roombook.app import create_app


class Client:
    """Calls a WSGI application in this process. Every request gives (status, decoded body)."""

    def __init__(self, app):
        self.app = app

    def __call__(self, method, path, body=None, **query):
        data = b"" if body is None else json.dumps(body).encode()
        environ = {
            "REQUEST_METHOD": method,
            "PATH_INFO": path,
            "QUERY_STRING": urlencode(query),
            "CONTENT_LENGTH": str(len(data)),
            "wsgi.input": io.BytesIO(data),
        }
        setup_testing_defaults(environ)
        statuses = []
        content = b"".join(self.app(environ, lambda status, headers: statuses.append(status)))
        return int(statuses[0].split()[0]), json.loads(content)

    def book(self, start, end, **fields):
        usual = {"room_id": 1, "organiser": "sales", "title": "Planning", "attendees": 3}
        return self("POST", "/bookings", usual | {"start": start, "end": end} | fields)


@pytest.fixture
def make_client():
    return Client


@pytest.fixture
def client(make_client):
    """A client of a new service with two rooms: 1 is Attic (4 seats), 2 is Boardroom (12)."""
    client = make_client(create_app(":memory:"))
    client("POST", "/rooms", {"name": "Attic", "seats": 4})
    client("POST", "/rooms", {"name": "Boardroom", "seats": 12})
    return client
