import dataclasses
import importlib
from datetime import UTC, datetime

import pytest

from roombook.app import create_app


def at(clock):
    return f"2024-05-06T{clock}:00Z"


def free(client, start, end, attendees=3):
    status, rooms = client("GET", "/availability", start=at(start), end=at(end), attendees=attendees)
    assert status == 200
    return [room["name"] for room in rooms]


@pytest.fixture
def rules():
    return importlib.import_module("roombook.rules")


@pytest.fixture
def building(make_client):
    def building(*rules):
        client = make_client(create_app(":memory:", rules=list(rules)))
        client("POST", "/rooms", {"name": "Attic", "seats": 4})
        client("POST", "/rooms", {"name": "Boardroom", "seats": 12})
        return client

    return building


def test_the_default_rules(rules):
    assert (rules.quarter_hours, rules.max_length, rules.fits_room) == rules.DEFAULT_RULES


@pytest.mark.parametrize(
    ("end", "message"),
    [
        ("14:10", "times must be on a quarter hour"),
        ("14:00", "a booking lasts at most 4 hours"),
        ("13:00", "Attic seats only 4"),
    ],
)
def test_default_responses_are_unchanged(client, end, message):
    client.book(at("09:00"), at("10:00"))
    refusal = (422, {"error": message})
    assert client.book(at("09:00"), at(end), attendees=5) == refusal
    assert client("PATCH", "/bookings/1", {"end": at(end), "attendees": 5}) == refusal
    assert free(client, "09:00", end, 5) == (["Boardroom"] if end == "13:00" else [])


def test_with_no_rules_only_the_fixed_checks_remain(building):
    client = building()
    assert free(client, "09:05", "19:05", 50) == ["Attic", "Boardroom"]
    assert client.book(at("09:05"), at("19:05"), attendees=50)[0] == 201
    assert client("PATCH", "/bookings/1", {"end": at("20:10"), "attendees": 60})[0] == 200
    assert client.book(at("10:00"), at("11:00"))[0] == 409
    assert free(client, "10:00", "11:00") == ["Boardroom"]


def test_a_house_rule_applies_everywhere_in_its_own_building(client, building):
    def big_groups_only(proposal):
        return "too few" if proposal.room.name == "Boardroom" and proposal.attendees < 6 else None

    other = building(big_groups_only)
    assert free(other, "09:00", "10:00") == ["Attic"]
    assert other.book(at("09:00"), at("10:00"), room_id=2, attendees=6)[0] == 201
    assert other.book(at("09:00"), at("10:00"), room_id=2) == (422, {"error": "too few"})
    assert other("PATCH", "/bookings/1", {"attendees": 5}) == (422, {"error": "too few"})
    assert other("GET", "/bookings/1")[1]["attendees"] == 6
    assert client.book(at("09:00"), at("10:00"), room_id=2)[0] == 201


def test_a_rule_sees_the_booking_as_it_would_be(rules, building):
    seen = []
    client = building(seen.append)
    client.book(at("09:00"), at("10:00"))
    client("PATCH", "/bookings/1", {"room_id": 2, "end": at("11:00")})
    start, end = (datetime(2024, 5, 6, hour, tzinfo=UTC) for hour in (9, 11))
    assert seen[-1] == rules.Proposal(room=seen[-1].room, attendees=3, start=start, end=end)
    assert (seen[-1].room.name, seen[-1].room.seats) == ("Boardroom", 12)
    with pytest.raises(dataclasses.FrozenInstanceError):
        seen[-1].attendees = 4


def test_the_first_refusal_settles_it(rules, building):
    seen = []
    client = building(rules.fits_room, rules.quarter_hours, seen.append)
    assert client.book(at("09:05"), at("10:00"), attendees=5) == (422, {"error": "Attic seats only 4"})
    assert free(client, "09:05", "10:00") == []
    assert seen == []


def test_fixed_checks_come_before_the_rules(building):
    seen = []
    client = building(seen.append)
    client.book(at("09:00"), at("10:00"))
    client("DELETE", "/bookings/1")
    seen.clear()
    assert client.book(at("10:00"), at("10:00")) == (422, {"error": "end must be after start"})
    assert client.book(at("09:00"), at("10:00"), attendees=0) == (
        422,
        {"error": "attendees must be at least 1"},
    )
    assert client.book(at("09:00"), at("10:00"), room_id=9)[0] == 404
    assert client("PATCH", "/bookings/1", {"attendees": 2})[0] == 409
    assert client("GET", "/availability", start=at("10:00"), end=at("09:00"), attendees=2)[0] == 422
    assert seen == []
