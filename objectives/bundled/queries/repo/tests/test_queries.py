import json
import subprocess
import sys

import pytest

TABLES = {
    "pets": {
        "columns": ["pet", "owner", "age"],
        "rows": [["cat", 1, 3], ["dog", 1, 3], ["eel", 2, 9], ["fox", 7, 1]],
    },
    "homes": {"columns": ["who", "town"], "rows": [[1, "Ely"], [2, "Ayr"], [2, "Ely"]]},
}
HOMES = [["homes", "owner", "who"]]
QUERIES = {
    "order and limit": ({"select": ["age", "pet"], "descending": True, "limit": 2}, [[9, "eel"], [3, "dog"]]),
    "conditions": (
        {"select": ["pet"], "where": [["age", ">=", 3], ["owner", "in", [1, 7]]]},
        [["cat"], ["dog"]],
    ),
    "no rows": ({"select": ["age", ["count", "pet"]], "group": ["age"], "where": [["age", "<", 0]]}, []),
    "a join keeps repeats": ({"select": ["town"], "join": HOMES}, [["Ayr"], ["Ely"], ["Ely"], ["Ely"]]),
    "aggregates": (
        {
            "select": ["town", ["sum", "age"], ["distinct", "age"], ["max", "pet"]],
            "join": HOMES,
            "group": ["town"],
        },
        [["Ayr", 9, 1, "eel"], ["Ely", 15, 2, "eel"]],
    ),
}


@pytest.fixture(scope="module")
def answers():
    request = {"tables": TABLES, "queries": [{"from": "pets", **query} for query, _ in QUERIES.values()]}
    output = subprocess.check_output([sys.executable, "main.py"], input=json.dumps(request), text=True)
    return dict(zip(QUERIES, json.loads(output), strict=True))


@pytest.mark.parametrize("name", QUERIES)
def test_query(answers, name):
    assert answers[name] == QUERIES[name][1]
