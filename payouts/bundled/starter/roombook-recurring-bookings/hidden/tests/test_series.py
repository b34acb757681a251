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


def may(day, hour=9):
    return f"2024-05-{day:02d}T{hour:02d}:00:00Z"


def create(client, **fields):
    usual = {"room_id": 1, "organiser": "sales", "title": "Weekly", "attendees": 3}
    timing = {"start": may(6), "end": may(6, 10), "every": "week", "count": 3}
    return client("POST", "/series", usual | timing | fields)


def column(series, name):
    return [booking[name] for booking in series["bookings"]]


def paths(series):
    return f"/series/{series['id']}", [f"/bookings/{number}" for number in column(series, "id")]


def clash(*starts):
    return 409, {"error": "room is already booked", "conflicts": list(starts)}


def test_a_weekly_series_is_made_of_ordinary_bookings(client):
    status, series = create(client)
    assert (status, column(series, "start")) == (201, [may(6), may(13), may(20)])
    assert column(series, "series_id") == [series["id"]] * 3
    assert client("GET", paths(series)[0]) == (200, series)
    assert client("GET", "/bookings", organiser="sales") == (200, series["bookings"])
    assert client.book(may(13), may(13, 10)) == (409, {"error": "room is already booked"})
    assert client.book(may(14), may(14, 10))[1]["series_id"] is None


@pytest.mark.parametrize(
    ("starts", "ends"),
    [
        (["2024-10-31", "2024-12-31", "2025-01-31", "2025-03-31"], ["11-01", "01-01", "02-01", "04-01"]),
        (["2024-01-29", "2024-02-29", "2024-03-29"], ["01-30", "03-01", "03-30"]),
        (["2025-01-29", "2025-03-29"], ["01-30", "03-30"]),
    ],
)
def test_monthly_meetings_that_run_past_midnight(client, starts, ends):
    start, end = f"{starts[0]}T23:00:00Z", f"{starts[0][:4]}-{ends[0]}T01:00:00Z"
    _, series = create(client, start=start, end=end, every="month", count=len(starts))
    assert column(series, "start") == [f"{day}T23:00:00Z" for day in starts]
    assert [time[5:] for time in column(series, "end")] == [f"{day}T01:00:00Z" for day in ends]


def test_refusals(client):
    for fields in [{"every": "day"}, {"every": None}, {"count": 1}, {"count": 53}, {"count": "3"}]:
        assert create(client, **fields)[0] == 400
    assert create(client, attendees=5) == (422, {"error": "Attic seats only 4"})
    assert create(client, room_id=9)[0] == 404
    assert client("GET", "/bookings", organiser="sales") == (200, [])
    for method, body in [("GET", None), ("PATCH", {"shift_minutes": 15}), ("DELETE", None)]:
        assert client(method, "/series/99", body)[0] == 404
    assert len(create(client, count=52)[1]["bookings"]) == 52


def test_a_clash_creates_nothing(client):
    for start, end in [(may(20, 8), may(20, 11)), (may(13), may(13, 10)), (may(13, 10), may(13, 11))]:
        client.book(start, end, organiser="legal")
    assert create(client, end=may(6, 11), count=4) == clash(may(13), may(20))
    assert client("GET", "/bookings", organiser="sales") == (200, [])


@pytest.mark.parametrize(("weeks", "days"), [(1, [15, 22, 29]), (-1, [1, 8, 15])])
def test_a_series_may_move_onto_its_own_slots(client, weeks, days):
    path, _ = paths(create(client, start=may(8), end=may(8, 10))[1])
    status, series = client("PATCH", path, {"shift_minutes": weeks * 7 * 24 * 60})
    assert (status, column(series, "start")) == (200, [may(day) for day in days])


def test_moving_respects_changes_to_single_bookings(client):
    path, (first, second, third) = paths(create(client)[1])
    client("PATCH", first, {"room_id": 2, "start": may(21), "end": may(21, 11)})
    client("DELETE", second)
    client.book(may(13, 10), may(13, 11))
    client.book(may(21, 10), may(21, 11))
    status, series = client("PATCH", path, {"shift_minutes": 60})
    assert (status, paths(series)[1]) == (200, [second, third, first])
    assert column(series, "start") == [may(13), may(20, 10), may(21, 10)]
    assert column(series, "end") == [may(13, 10), may(20, 11), may(21, 12)]
    assert column(series, "room_id") == [1, 1, 2]


def test_a_refused_move_changes_nothing(client):
    _, series = create(client)
    path, _ = paths(series)
    create(client, start=may(13, 10), end=may(13, 11))
    assert client("PATCH", path, {"shift_minutes": 60}) == clash(may(13, 10), may(20, 10))
    assert client("PATCH", path, {"shift_minutes": -10}) == (
        422,
        {"error": "times must be on a quarter hour"},
    )
    assert client("GET", path) == (200, series)


def test_a_single_booking_blocks_a_move(client):
    path, _ = paths(create(client)[1])
    client.book(may(20, 8), may(20))
    assert client("PATCH", path, {"shift_minutes": -60}) == clash(may(20, 8))


def test_cancelling(client):
    path, _ = paths(create(client)[1])
    other, _ = paths(create(client, room_id=2)[1])
    status, series = client("DELETE", path, **{"from": may(13)})
    assert (status, column(series, "status")) == (200, ["confirmed", "cancelled", "cancelled"])
    assert column(client("DELETE", path)[1], "status") == ["cancelled"] * 3
    assert column(client("GET", other)[1], "status") == ["confirmed"] * 3


def test_the_live_database(make_client, tmp_path):
    database = old_database(tmp_path, (may(13), may(13, 10)))
    client = make_client(create_app(database))
    assert client("GET", "/bookings/1")[1]["series_id"] is None
    assert create(client) == clash(may(13))
    _, series = create(client, start=may(7), end=may(7, 10))
    assert make_client(create_app(database))("GET", paths(series)[0]) == (200, series)
