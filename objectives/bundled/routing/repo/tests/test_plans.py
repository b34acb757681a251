import json
import subprocess
import sys

DEPOT = {"x": 0, "y": 0, "opens": 0, "closes": 1000, "service": 0, "holds": 0}


def home(x, opens=0, closes=900):
    return {"x": x, "y": 0, "opens": opens, "closes": closes, "service": 10, "holds": 1}


def plan(*homes, load=1):
    """Each home has one order. Returns the orders on each route."""
    orders = [{"load": load, "places": [number + 1]} for number in range(len(homes))]
    day = json.dumps({"capacity": 10, "places": [DEPOT, *homes], "depots": [0], "orders": orders})
    routes = json.loads(subprocess.check_output([sys.executable, "main.py"], input=day, text=True))
    return sorted([order for order, _ in route["visits"]] for route in routes if route["visits"])


def test_a_day_with_no_orders_has_no_routes():
    assert plan() == []


def test_windows_decide_the_order():
    assert plan(home(10, 500, 520), home(20, 100, 120), home(30, 300, 320)) == [[1, 2, 0]]


def test_a_van_is_never_overloaded():
    assert plan(home(10), home(11), load=6) == [[0], [1]]


def test_a_van_cannot_be_in_two_places():
    assert plan(home(50, 50, 55), home(-50, 50, 55)) == [[0], [1]]
