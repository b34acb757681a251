import json
import subprocess
import sys

DEPOT = {"x": 0, "y": 0, "opens": 0, "closes": 1000}


def stop(x, opens=0, closes=900, load=1):
    return {"x": x, "y": 0, "opens": opens, "closes": closes, "load": load, "service": 10}


def plan(*stops, capacity=10):
    day = json.dumps({"capacity": capacity, "depot": DEPOT, "stops": stops})
    routes = json.loads(subprocess.check_output([sys.executable, "main.py"], input=day, text=True))
    return sorted(route for route in routes if route)


def test_a_day_with_no_stops_has_no_routes():
    assert plan() == []


def test_windows_decide_the_order():
    assert plan(stop(10, 500, 520), stop(20, 100, 120), stop(30, 300, 320)) == [[1, 2, 0]]


def test_a_van_is_never_overloaded():
    assert plan(stop(10, load=6), stop(11, load=6)) == [[0], [1]]


def test_a_van_cannot_be_in_two_places():
    assert plan(stop(50, 50, 55), stop(-50, 50, 55)) == [[0], [1]]
