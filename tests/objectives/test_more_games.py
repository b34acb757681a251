"""LightCycles, many players, other languages and OpenSpiel."""

import random
import shutil

import pytest

from arena.errors import UserError
from arena.files.tree import text_file
from arena.sandbox.shell import Shell
from arena.tournament.objective import find_objective
from objectives.battlesnake import battlesnake
from objectives.gomoku import gomoku
from objectives.lightcycles import lightcycles
from objectives.lightcycles.referee import opening
from objectives.lightcycles.rules import EMPTY, HEIGHT, ROCK, WIDTH, Cycle, advance

SERVER = """
import json, os
from http.server import BaseHTTPRequestHandler, HTTPServer
import main

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        state = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(STATUS)
        self.end_headers()
        self.wfile.write(json.dumps(main.move(state)).encode() if self.path == "/move" else b"ok")

main.random.seed(os.environ["PRIZEFIGHT_SEED"])
HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
SCRIPT = """
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const [board] = JSON.parse(line);
  const row = board.findIndex((cells) => cells.includes(0));
  console.log("thinking");
  console.log(JSON.stringify([row, board[row].indexOf(0)]));
});
"""


@pytest.mark.parametrize(
    ("cycles", "moves", "crashes"),
    [
        ([(0, 0, "N"), (5, 5, "E")], "NW", ["hit the wall", None]),
        ([(4, 5, "E"), (6, 5, "W")], "EW", ["collided", "collided"]),
        ([(4, 5, "E"), (5, 5, "W")], "EW", ["hit a trail", "hit a trail"]),
        ([(9, 10, "E"), (10, 11, "W")], "NN", ["hit a rock", None]),
    ],
)
def test_cycles_crash_by_the_rules(cycles, moves, crashes):
    grid, cycles = [[EMPTY] * WIDTH for _ in range(HEIGHT)], [Cycle(n, *c) for n, c in enumerate(cycles)]
    grid[9][9] = ROCK
    for cycle in cycles:
        grid[cycle.y][cycle.x] = cycle.id
    advance(grid, cycles, moves)
    assert [cycle.crash for cycle in cycles] == crashes
    assert moves != "NW" or (cycles[1].x, cycles[1].dir) == (6, "E")


@pytest.mark.parametrize("players", [2, 5, 8])
def test_rocks_are_symmetric_and_starts_are_clear(players):
    for seed in range(30):
        board = opening(players, random.Random(seed))
        rocks, starts = {*map(tuple, board["rocks"])}, {(x, y) for x, y, _ in board["starts"]}
        assert rocks == {(WIDTH - 1 - x, y) for x, y in rocks} == {(x, HEIGHT - 1 - y) for x, y in rocks}
        assert len(starts - rocks) == players


@pytest.mark.slow
@pytest.mark.parametrize("objective", [battlesnake, lightcycles])
def test_eight_play_from_every_seat_and_are_placed_by_how_long_they_last(sandbox, objective):
    quitter = {"main.py": text_file("move = get_move = lambda _: exit()")}
    [games] = objective.play(sandbox, [quitter, *[objective.starter] * 7], [1])
    assert {game.seats.index(0) for game in games} == set(range(8))
    for game in games:
        assert game.forfeits == [True] + [False] * 7
        assert game.points[0] == min(game.points)
        assert sum(game.points) == pytest.approx(0)
    assert objective.replay(games[0].record)[0].caption.count(";") == 7


@pytest.mark.skipif(not shutil.which("node", path="/usr/bin:/usr/local/bin"), reason="needs Node.js")
def test_a_javascript_bot_plays_as_its_python_twin_does(sandbox):
    twin = "def get_move(b, _): return next((r, c) for r in range(15) for c in range(15) if not b[r][c])"
    bots = (
        {"run.sh": text_file("exec node bot.js"), "bot.js": text_file(SCRIPT)},
        {"main.py": text_file(twin)},
    )
    script, python = (gomoku.play(sandbox, [bot, gomoku.starter], [1]) for bot in bots)
    assert script == python
    assert [game.faults for game in script[0]] == [[None, None]] * 2


@pytest.mark.parametrize(("status", "fault"), [(200, None), (500, "/move answered HTTP 500")])
def test_a_snake_is_served_over_http(sandbox, status, fault):
    served = {
        "run.sh": text_file("python server.py"),
        "server.py": text_file(SERVER.replace("STATUS", str(status))),
    }
    [games] = battlesnake.play(sandbox, [{**battlesnake.starter, **served}, battlesnake.starter], [1])
    assert [game.faults[0] and game.faults[0].split("\n")[0] for game in games] == [fault] * 2


@pytest.mark.parametrize("objective", [gomoku, battlesnake])
def test_a_program_that_does_not_start_says_why(sandbox, objective):
    reason = objective.check(sandbox, {"run.sh": text_file("nodee bot.js")})
    assert "exited with code 127" in reason
    assert "nodee: command not found" in reason


def test_a_program_that_quits_forfeits(sandbox):
    [games] = gomoku.play(sandbox, [{"run.sh": text_file("read; echo bye >&2")}, gomoku.starter], [1])
    assert [(game.winner, game.faults[0]) for game in games] == [(1, "run.sh exited with code 0\nbye")] * 2


class TestOpenSpiel:
    @pytest.fixture(autouse=True)
    def pyspiel(self):
        return pytest.importorskip("pyspiel")

    def test_a_player_is_sent_nothing_of_a_rivals_cards(self):
        from objectives.openspiel.referee import referee_of

        referee, seen = referee_of("leduc_poker"), []
        for mine, theirs in [(0, 2), (0, 5), (3, 5)]:
            seen.append(referee.observe(referee.game.new_initial_state().child(mine).child(theirs), 0))
        assert seen[0] == seen[1] != seen[2]

    def test_the_names_of_moves_tell_nothing_of_hidden_pieces(self):
        from objectives.openspiel.referee import referee_of

        referee = referee_of("dark_chess")
        state = referee.game.new_initial_state()
        for move in ("e4", "f6"):
            state.apply_action(state.string_to_action(move))
        assert not any("+" in name or "Qh5" in name for name in referee.observe(state, 1)["action_names"])

    def test_poker_is_won_by_chips_and_its_logs_show_one_hand(self, sandbox):
        poker = find_objective("openspiel:leduc_poker")
        [games] = poker.play(sandbox, [poker.starter] * 2, [3])
        game = games[1]
        assert (game.ending, game.margin(0, 1)) == ("a -1, b +1", pytest.approx(1 / 13))
        assert list(game.record_for(0)) == ["view"]
        assert game.record_for(0)["view"].startswith("[Observer: 1]")

    def test_an_entrant_can_spar(self, sandbox):
        game = find_objective("openspiel:tic_tac_toe")
        with Shell(sandbox, game.edit_spec) as shell:
            shell.put(game.starter, "/tmp/old")
            shell.put({**game.starter, "main.py": text_file("get_move = lambda obs: 99")})
            output = shell.run(
                "python spar.py /tmp/old --games 2; python spar.py --show /tmp/spar-games.jsonl 1", 120
            ).output
        assert "won 0, lost 2" in output
        assert "You were a and lost: a forfeited" in output

    @pytest.mark.parametrize(
        ("name", "message"),
        [
            ("ches", "Did you mean 'chess'"),
            ("2048", "a game for 1"),
            ("hanabi", "together"),
            ("hex(x=1)", "does not load"),
        ],
    )
    def test_an_unfit_game_is_refused(self, name, message):
        with pytest.raises(UserError, match=message):
            find_objective(f"openspiel:{name}")


def test_a_run_sh_with_windows_line_endings_is_told_so(sandbox):
    assert "Save it with LF" in find_objective("gomoku").check(sandbox, {"run.sh": text_file("exec cat\r\n")})
