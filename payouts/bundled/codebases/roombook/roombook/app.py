"""The routes."""

from dataclasses import asdict
from typing import Any

from roombook import ApiError
from roombook.bookings import Booking, Diary
from roombook.db import connect
from roombook.times import day_bounds, format_time, parse_time
from roombook.web import Request, Response, Router


def present(booking: Booking) -> dict[str, Any]:
    return asdict(booking) | {"start": format_time(booking.start), "end": format_time(booking.end)}


def create_app(database: str) -> Router:
    diary = Diary(connect(database))
    app = Router()

    @app.route("GET", "/rooms")
    def list_rooms(request: Request) -> Response:
        return 200, [asdict(room) for room in diary.rooms()]

    @app.route("POST", "/rooms")
    def add_room(request: Request) -> Response:
        return 201, asdict(diary.add_room(request.field("name", str), request.field("seats", int)))

    @app.route("GET", "/rooms/{id}/schedule")
    def schedule(request: Request, room_id: int) -> Response:
        bookings = diary.overlapping(diary.room(room_id).id, *day_bounds(request.param("date")))
        return 200, [present(booking) for booking in bookings]

    @app.route("GET", "/availability")
    def availability(request: Request) -> Response:
        attendees = request.param("attendees")
        if not attendees.isdecimal():
            raise ApiError(400, f"not a number: {attendees}")
        start, end = parse_time(request.param("start")), parse_time(request.param("end"))
        return 200, [asdict(room) for room in diary.available(int(attendees), start, end)]

    @app.route("POST", "/bookings")
    def book(request: Request) -> Response:
        booking = diary.book(
            room_id=request.field("room_id", int),
            organiser=request.field("organiser", str),
            title=request.field("title", str),
            attendees=request.field("attendees", int),
            start=parse_time(request.field("start", str)),
            end=parse_time(request.field("end", str)),
        )
        return 201, present(booking)

    @app.route("GET", "/bookings")
    def list_bookings(request: Request) -> Response:
        return 200, [present(booking) for booking in diary.organised_by(request.param("organiser"))]

    @app.route("GET", "/bookings/{id}")
    def get_booking(request: Request, booking_id: int) -> Response:
        return 200, present(diary.booking(booking_id))

    @app.route("PATCH", "/bookings/{id}")
    def change(request: Request, booking_id: int) -> Response:
        old = diary.booking(booking_id)
        booking = diary.change(
            booking_id,
            room_id=request.field("room_id", int, old.room_id),
            attendees=request.field("attendees", int, old.attendees),
            start=parse_time(request.field("start", str, format_time(old.start))),
            end=parse_time(request.field("end", str, format_time(old.end))),
        )
        return 200, present(booking)

    @app.route("DELETE", "/bookings/{id}")
    def cancel(request: Request, booking_id: int) -> Response:
        return 200, present(diary.cancel(booking_id))

    return app
