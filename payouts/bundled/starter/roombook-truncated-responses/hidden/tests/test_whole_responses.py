import pytest


@pytest.fixture
def browser(client, make_client):
    """Holds the application to its Content-Length, as an HTTP client does."""

    def app(environ, start_response):
        lengths = []

        def start(status, headers):
            lengths.extend(int(value) for name, value in headers if name.lower() == "content-length")
            start_response(status, headers)

        content = b"".join(client.app(environ, start))
        assert lengths == [len(content)]
        return [content]

    return make_client(app)


@pytest.mark.parametrize("name", ["Cellar", "Zürich", "会議室"])
def test_room_names(browser, name):
    assert browser("POST", "/rooms", {"name": name, "seats": 6})[0] == 201
    assert browser("GET", "/rooms")[1][-1]["name"] == name


def test_booking_titles(browser):
    browser.book("2024-05-06T09:00:00Z", "2024-05-06T10:00:00Z", title="Launch 🚀")
    assert browser("GET", "/bookings/1")[1]["title"] == "Launch 🚀"


def test_error_messages(client, browser):
    room = {"name": "Zürich", "seats": 6}
    client("POST", "/rooms", room)
    assert browser("POST", "/rooms", room) == (409, {"error": "there is already a room called Zürich"})
