import json
import subprocess
import sys

import pytest

TABLES = {
    "pets": {
        "name": ["rex", "tom", "bo", "kit", "rob"],
        "age": [7, None, 2, 7, 4],
        "home": [1, 1, 2, None, 9],
    },
    "homes": {"id": [1, 2, 3], "town": ["ash", "oak", "ash"]},
}
ANSWERS = {
    "SELECT name FROM pets WHERE age > 2 AND name LIKE 'r%' ORDER BY 1": [["rex"], ["rob"]],
    "SELECT name FROM pets WHERE NOT (age = 7 AND home = 1) ORDER BY 1 DESC": [["rob"], ["bo"]],
    "SELECT DISTINCT age FROM pets ORDER BY 1 LIMIT 3": [[None], [2], [4]],
    "SELECT (2 - age) / 2, (2 - age) % 2, age / 0 FROM pets WHERE name = 'rex'": [[-2, -1, None]],
    "SELECT COUNT(*), COUNT(age), COUNT(DISTINCT age), SUM(age), MIN(name) FROM pets": [[5, 4, 3, 20, "bo"]],
    "SELECT COUNT(*), SUM(age), MAX(age) FROM pets WHERE age BETWEEN 8 AND 9": [[0, None, None]],
    "SELECT town, SUM(age) FROM pets JOIN homes ON home = id GROUP BY town ORDER BY 2": [
        ["oak", 2],
        ["ash", 7],
    ],
    "SELECT id FROM homes LEFT JOIN pets ON id = home WHERE name IS NULL": [[3]],
    "SELECT age FROM pets GROUP BY age HAVING COUNT(*) > 1": [[7]],
    "SELECT id FROM homes WHERE id NOT IN (SELECT home FROM pets)": [],
    "SELECT name FROM pets WHERE home NOT IN (SELECT id FROM homes)": [["rob"]],
    "SELECT name FROM pets WHERE age < (SELECT SUM(age) / COUNT(*) FROM pets) OR home IN (5, 6)": [["bo"]],
    "SELECT SUM(CASE WHEN age != 7 THEN 10 ELSE COALESCE(home, 100) END) FROM pets": [[122]],
    "SELECT MAX(size) FROM (SELECT COUNT(*) AS size FROM pets GROUP BY home)": [[2]],
    "SELECT id FROM homes WHERE EXISTS (SELECT 1 FROM pets WHERE home = id AND age > 2 * id)": [[1]],
    "SELECT (SELECT SUM(age) FROM pets WHERE home = id) FROM homes ORDER BY 1": [[None], [2], [7]],
    "SELECT b FROM pets JOIN (SELECT name AS b, age AS c FROM pets) ON age = c WHERE name < b": [["rex"]],
    "SELECT x FROM (SELECT home AS x FROM pets EXCEPT SELECT id FROM homes) ORDER BY 1": [[None], [9]],
    "SELECT RANK() OVER (PARTITION BY 0 * 0 ORDER BY age DESC) FROM pets ORDER BY 1": [
        [1],
        [1],
        [3],
        [4],
        [5],
    ],
    "SELECT LAG(id) OVER (PARTITION BY town ORDER BY id DESC) FROM homes ORDER BY 1": [[None], [None], [3]],
    "SELECT SUM(id) OVER (PARTITION BY town ORDER BY id) FROM homes ORDER BY 1": [[1], [2], [4]],
    "SELECT SUM(id) OVER (PARTITION BY id / 9 ORDER BY id ROWS 1 PRECEDING) FROM homes ORDER BY 1": [
        [1],
        [3],
        [5],
    ],
}
WRITES = {
    "INSERT INTO pets VALUES ('jo', 1, 1), ('al', NULL, 1)": [4, 8],
    "UPDATE pets SET home = 1 WHERE age IN (2, 4)": [4, 13],
    "DELETE FROM pets WHERE age = 7": [1, None],
}


def answers(*queries):
    request = json.dumps({"tables": TABLES, "queries": queries})
    return json.loads(subprocess.check_output([sys.executable, "main.py"], input=request, text=True))


@pytest.mark.parametrize("query", ANSWERS)
def test_the_answer_is_right(query):
    assert answers(query) == [ANSWERS[query]]


@pytest.mark.parametrize("write", WRITES)
def test_a_write_shows_in_later_answers(write):
    query = "SELECT COUNT(*), SUM(age) FROM pets WHERE home = 1"
    assert answers(query, write, query) == [[[2, 7]], [], [WRITES[write]]]
