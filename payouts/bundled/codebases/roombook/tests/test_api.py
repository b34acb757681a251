import pytest

NINE, TEN, ELEVEN = (f"2024-05-06T{hour:02d}:00:00Z" for hour in (9, 10, 11))


def test_room_names_are_unique(client):
    assert client("POST", "/rooms", {"name": "Attic", "seats": 2})[0] == 409
    assert [room["name"] for room in client("GET", "/rooms")[1]] == ["Attic", "Boardroom"]


def test_a_booking_can_be_read_back(client):
    status, booking = client.book(NINE, TEN)
    assert (status, booking["start"], booking["status"]) == (201, NINE, "confirmed")
    assert client("GET", f"/bookings/{booking['id']}") == (200, booking)
    assert client("GET", "/bookings", organiser="sales") == (200, [booking])


def test_bookings_may_touch_but_not_overlap(client):
    client.book(NINE, TEN)
    assert client.book(NINE, ELEVEN) == (409, {"error": "room is already booked"})
    assert client.book(TEN, ELEVEN)[0] == 201


@pytest.mark.parametrize(
    ("end", "fields", "status"),
    [
        (NINE, {}, 422),
        ("2024-05-06T09:20:00Z", {}, 422),
        ("2024-05-06T13:15:00Z", {}, 422),
        ("2024-05-06T10:00:00", {}, 400),
        (TEN, {"attendees": 5}, 422),
        (TEN, {"room_id": 9}, 404),
        (TEN, {"title": None}, 400),
    ],
)
def test_refusals(client, end, fields, status):
    assert client.book(NINE, end, **fields)[0] == status


def test_a_booking_does_not_clash_with_itself(client):
    client.book(NINE, TEN)
    status, booking = client("PATCH", "/bookings/1", {"end": ELEVEN})
    assert (status, booking["end"]) == (200, ELEVEN)


def test_cancelling_frees_the_room(client):
    client.book(NINE, TEN)
    assert client("DELETE", "/bookings/1")[1]["status"] == "cancelled"
    assert client("GET", "/rooms/1/schedule", date="2024-05-06") == (200, [])
    assert client.book(NINE, TEN)[0] == 201


def test_availability(client):
    client.book(NINE, TEN)
    _, rooms = client("GET", "/availability", start=NINE, end=ELEVEN, attendees=2)
    assert [room["name"] for room in rooms] == ["Boardroom"]
