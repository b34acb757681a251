"""Public Battlesnake servers, and outside engines that run programs or hang."""

import pytest

from arena.files.tree import text_file
from objectives.battlesnake import battlesnake
from objectives.packages import listed_packages
from tests.objectives.folders import ENGINE, refereed
from tests.support.registries import registries

SERVER = """
import os
from http.server import BaseHTTPRequestHandler, HTTPServer

class Snake(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"move": "left"}')
    do_POST = do_GET

if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Snake).serve_forever()
"""
# Each player is told a number, and its reply is its score.
TALKING_ENGINE = 'for start in "$1" "$2"; do printf "%s " "$(echo 20 | sh -c "$start" || echo 0)"; done'


def tree(files):
    return {path: text_file(text) for path, text in files.items()}


@pytest.mark.parametrize(
    "files",
    [
        {"main.py": SERVER},
        {"server.py": SERVER.replace('int(os.environ["PORT"])', "8080")},
        {"Procfile": "web: python app/snake.py\r\n", "app/snake.py": SERVER},
    ],
)
def test_a_server_plays_unchanged(sandbox, files):
    [games] = battlesnake.play(sandbox, [tree(files), battlesnake.starter], [1])
    assert [game.faults for game in games] == [[None, None]] * 2
    assert {turn[0] for turn in games[0].record["turns"]} == {"l"}


def test_only_names_are_taken_from_the_list_of_packages():
    lines = "Flask==0.1 # old\r\n-e .\n--index-url http://x\n./evil\nevil @ http://x/e.zip\ne.whl\nuvi[std]>1"
    assert listed_packages(tree({"requirements.txt": lines})) == ["Flask", "uvi[std]"]


def test_listed_packages_are_installed_only_when_asked_for(sandbox, tmp_path, monkeypatch):
    bot = tree({"server.py": f"import offset\n{SERVER}", "requirements.txt": "offset==0.0.1"})
    with registries(tmp_path, monkeypatch):
        assert "No module named 'offset'" in battlesnake.check(sandbox, bot)
        complete = battlesnake.with_packages(sandbox, bot)
    assert battlesnake.check(sandbox, complete) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "winner", "fault"),
    [
        ("read n; echo $((n + 2))", 0, None),
        ("ls .. . | grep -c 'engine\\|rival'; true", 1, None),
        ("exit 3", 1, "exited with code 3"),
        ("while :; do :; done", 1, "over 0.5 s of CPU"),
    ],
)
def test_an_engine_talks_to_programs_that_it_can_not_see(sandbox, tmp_path, program, winner, fault):
    objective = refereed(tmp_path, TALKING_ENGINE, 'player = "bash bot.sh"\nseconds = 0.5')
    objective.contents.starter["bot.sh"] = text_file("echo 1")
    rival = tree({"bot.sh": "read n; echo $((n + 1))", "rival": ""})
    [games] = objective.play(sandbox, [tree({"bot.sh": program}), rival], [1])
    assert [(game.winner, game.faults[1]) for game in games] == [(winner, None)] * 2
    assert all(fault in game.faults[0] if fault else not game.faults[0] for game in games)
    assert "ls" not in program or games[0].ending == "a 0, b 21"


def test_files_that_hang_the_engine_can_not_compete(sandbox, tmp_path):
    engine = f"while grep -q 13 $1/strength $2/strength; do :; done\n{ENGINE}"
    objective = refereed(tmp_path, engine, "seconds = 0.5")
    assert "It makes the referee hang" in objective.check(sandbox, tree({"strength": "13"}))
    assert objective.check(sandbox, tree({"strength": "12"})) is None
