"""Rooms, bookings and the checks that a booking must pass."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime, timedelta

from roombook import ApiError
from roombook.times import format_time, on_quarter_hour, parse_time

LONGEST = timedelta(hours=4)


@dataclass(frozen=True)
class Room:
    id: int
    name: str
    seats: int


@dataclass(frozen=True)
class Booking:
    id: int
    room_id: int
    organiser: str
    title: str
    attendees: int
    start: datetime
    end: datetime
    status: str


def _booking(row: sqlite3.Row) -> Booking:
    fields = dict(row)
    return Booking(start=parse_time(fields.pop("starts_at")), end=parse_time(fields.pop("ends_at")), **fields)


def _check_sense(attendees: int, start: datetime, end: datetime) -> None:
    if end <= start:
        raise ApiError(422, "end must be after start")
    if attendees < 1:
        raise ApiError(422, "attendees must be at least 1")


class Diary:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def add_room(self, name: str, seats: int) -> Room:
        try:
            cursor = self.db.execute("INSERT INTO rooms (name, seats) VALUES (?, ?)", (name, seats))
        except sqlite3.IntegrityError:
            raise ApiError(409, f"there is already a room called {name}") from None
        return self.room(cursor.lastrowid or 0)

    def rooms(self) -> list[Room]:
        return [Room(**row) for row in self.db.execute("SELECT * FROM rooms ORDER BY id")]

    def room(self, room_id: int) -> Room:
        row = self.db.execute("SELECT * FROM rooms WHERE id = ?", (room_id,)).fetchone()
        if row is None:
            raise ApiError(404, "no such room")
        return Room(**row)

    def booking(self, booking_id: int) -> Booking:
        row = self.db.execute("SELECT * FROM bookings WHERE id = ?", (booking_id,)).fetchone()
        if row is None:
            raise ApiError(404, "no such booking")
        return _booking(row)

    def organised_by(self, organiser: str) -> list[Booking]:
        rows = self.db.execute(
            "SELECT * FROM bookings WHERE organiser = ? AND status = 'confirmed' ORDER BY starts_at, id",
            (organiser,),
        )
        return [_booking(row) for row in rows]

    def overlapping(self, room_id: int, start: datetime, end: datetime) -> list[Booking]:
        rows = self.db.execute(
            "SELECT * FROM bookings WHERE room_id = ? AND status = 'confirmed'"
            " AND starts_at < ? AND ends_at > ?",
            (room_id, format_time(end), format_time(start)),
        )
        return sorted(map(_booking, rows), key=lambda booking: booking.start)

    def available(self, attendees: int, start: datetime, end: datetime) -> list[Room]:
        _check_sense(attendees, start, end)
        if end - start > LONGEST or not (on_quarter_hour(start) and on_quarter_hour(end)):
            return []
        big_enough = [room for room in self.rooms() if room.seats >= attendees]
        return [room for room in big_enough if not self.overlapping(room.id, start, end)]

    def book(
        self, room_id: int, organiser: str, title: str, attendees: int, start: datetime, end: datetime
    ) -> Booking:
        room = self.room(room_id)
        _check_sense(attendees, start, end)
        if not (on_quarter_hour(start) and on_quarter_hour(end)):
            raise ApiError(422, "times must be on a quarter hour")
        if end - start > LONGEST:
            raise ApiError(422, "a booking lasts at most 4 hours")
        if attendees > room.seats:
            raise ApiError(422, f"{room.name} seats only {room.seats}")
        if self.overlapping(room_id, start, end):
            raise ApiError(409, "room is already booked")
        cursor = self.db.execute(
            "INSERT INTO bookings (room_id, organiser, title, attendees, starts_at, ends_at)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            (room_id, organiser, title, attendees, format_time(start), format_time(end)),
        )
        return self.booking(cursor.lastrowid or 0)

    def change(
        self, booking_id: int, room_id: int, attendees: int, start: datetime, end: datetime
    ) -> Booking:
        if self.booking(booking_id).status != "confirmed":
            raise ApiError(409, "booking is cancelled")
        room = self.room(room_id)
        _check_sense(attendees, start, end)
        if not all(map(on_quarter_hour, (start, end))):
            raise ApiError(422, "times must be on a quarter hour")
        if end > start + LONGEST:
            raise ApiError(422, "a booking lasts at most 4 hours")
        if room.seats < attendees:
            raise ApiError(422, f"{room.name} seats only {room.seats}")
        if any(other.id != booking_id for other in self.overlapping(room_id, start, end)):
            raise ApiError(409, "room is already booked")
        self.db.execute(
            "UPDATE bookings SET room_id = ?, attendees = ?, starts_at = ?, ends_at = ? WHERE id = ?",
            (room_id, attendees, format_time(start), format_time(end), booking_id),
        )
        return self.booking(booking_id)

    def cancel(self, booking_id: int) -> Booking:
        self.db.execute("UPDATE bookings SET status = 'cancelled' WHERE id = ?", (booking_id,))
        return self.booking(booking_id)
