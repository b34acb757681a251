import sqlite3
from contextlib import closing

import pytest

from roombook.app import create_app

OLD_SCHEMA = """
CREATE TABLE rooms (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, seats INTEGER NOT NULL);
CREATE TABLE bookings (
    id INTEGER PRIMARY KEY, room_id INTEGER NOT NULL REFERENCES rooms (id), organiser TEXT NOT NULL,
    title TEXT NOT NULL, attendees INTEGER NOT NULL, starts_at TEXT NOT NULL, ends_at TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'confirmed'
);
INSERT INTO rooms VALUES (1, 'Attic', 4);
PRAGMA user_version = 2;
"""


def old_database(folder, *spans):
    path = str(folder / "rooms.db")
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA synchronous = OFF")
        db.executescript(OLD_SCHEMA)
        db.executemany(
            "INSERT INTO bookings VALUES (NULL, 1, 'sales', 'Planning', 3, ?, ?, 'confirmed')", spans
        )
    return path


def at(clock, day=6):
    return f"2024-05-{day:02d}T{clock[:5]}:00{clock[5:] or 'Z'}"


def ids(response):
    return [booking["id"] for booking in response[1]]


@pytest.mark.parametrize(
    ("start", "end", "status"),
    [
        ("11:00+02:00", "12:00+02:00", 409),
        ("04:45-05:00", "05:45-05:00", 409),
        ("14:00+05:45", "15:00+05:45", 409),
        ("09:00+02:00", "10:00+02:00", 201),
        ("12:00+02:00", "06:00-05:00", 201),
    ],
)
def test_clashes_go_by_the_real_time(client, start, end, status):
    client.book(at("09:00"), at("10:00"))
    assert client.book(at(start), at(end))[0] == status


def test_responses_are_in_utc(client):
    _, booking = client.book(at("01:00+02:00"), at("02:00+02:00"))
    assert (booking["start"], booking["end"]) == (at("23:00", day=5), at("00:00"))
    assert client("GET", "/rooms/1/schedule", date="2024-05-05") == (200, [booking])
    assert client("GET", "/rooms/1/schedule", date="2024-05-06") == (200, [])


def test_changing_a_booking(client):
    client.book(at("09:00"), at("10:00"))
    client.book(at("15:00"), at("16:00"))
    assert client("PATCH", "/bookings/2", {"start": at("11:30+02:00"), "end": at("12:30+02:00")})[0] == 409
    _, booking = client("PATCH", "/bookings/2", {"start": at("09:00+02:00"), "end": at("10:00+02:00")})
    assert booking["start"] == at("07:00")
    assert ids(client("GET", "/bookings", organiser="sales")) == [2, 1]


def test_availability(client):
    client.book(at("09:00"), at("10:00"))
    assert ids(
        client("GET", "/availability", start=at("11:00+02:00"), end=at("12:00+02:00"), attendees=2)
    ) == [2]


def test_bookings_already_in_the_database(make_client, tmp_path):
    path = old_database(
        tmp_path,
        (at("09:30"), at("10:00")),
        (at("11:00+02:00"), at("12:00+02:00")),
        (at("21:00-05:00"), at("22:00-05:00")),
        (at("13:00+05:30"), at("08:00")),
    )
    client = make_client(create_app(path))
    assert client("GET", "/bookings/3")[1]["start"] == at("02:00", day=7)
    assert ids(client("GET", "/bookings", organiser="sales")) == [4, 2, 1, 3]
    assert ids(client("GET", "/rooms/1/schedule", date="2024-05-06")) == [4, 2, 1]
    assert client.book(at("09:00"), at("09:15"))[0] == 409
    assert client.book(at("11:00"), at("12:00"))[0] == 201
    restarted = make_client(create_app(path))
    assert restarted("GET", "/bookings/2")[1]["end"] == at("10:00")
