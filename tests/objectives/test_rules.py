import json
import random

import pytest

from arena.files.tree import text_file
from objectives.battlesnake import battlesnake
from objectives.battlesnake.referee import opening, spawn
from objectives.battlesnake.rules import Snake, advance, neighbours
from objectives.gomoku import gomoku
from objectives.gomoku.rules import DIRECTIONS, empty_board, makes_five


@pytest.mark.parametrize(("down", "right"), DIRECTIONS)
@pytest.mark.parametrize("length", [4, 5, 6])
def test_exactly_five_wins(down, right, length):
    board, cells = empty_board(), [(7 + down * step, 7 + right * step) for step in range(length)]
    for row, col in cells:
        board[row][col] = 1
    assert {makes_five(board, *cell, 1) for cell in cells} == {length == 5}


def test_a_line_does_not_wrap_around_the_edge():
    board = empty_board()
    board[0] = [1, 1, 1, *[0] * 10, 1, 1]
    assert not makes_five(board, 0, 0, 1)


def test_a_full_board_is_a_draw(sandbox):
    filler = """
from rules import makes_five
def get_move(board, color):
    free = [(r, c) for r in range(15) for c in range(15) if not board[r][c]]
    return next((cell for cell in free if not makes_five(board, *cell, 1 + (color == "white"))), free[0])"""
    codebase = {**gomoku.starter, "main.py": text_file(filler)}
    games = [first for first, _ in gomoku.play(sandbox, [codebase] * 2, range(3))]
    assert (None, 221, "the board is full") in [(game.winner, game.moves, game.ending) for game in games]


@pytest.mark.parametrize(
    ("bodies", "moves", "deaths"),
    [
        ([[(0, 0), (1, 0), (2, 0)]], ["left"], ["hit the wall"]),
        ([[(0, 0), (1, 0), (2, 0)]], ["right"], ["hit itself"]),
        ([[(0, 0), (1, 0), (1, 1), (0, 1)]], ["up"], [None]),
        ([[(0, 0), (1, 0), (1, 1), (0, 1), (0, 1)]], ["up"], ["hit itself"]),
        ([[(1, 1), (0, 1)], [(3, 1), (4, 1)]], ["right", "left"], ["lost a head-to-head"] * 2),
        ([[(1, 1), (0, 1)], [(3, 1), (4, 1), (5, 1)]], ["right", "left"], ["lost a head-to-head", None]),
        ([[(1, 1), (0, 1)], [(2, 1), (3, 1)]], ["right", "left"], ["hit another snake"] * 2),
        ([[(0, 1), (1, 1), (2, 1)], [(1, 0), (2, 0)]], ["left", "up"], ["hit the wall", None]),
    ],
)
def test_collisions(bodies, moves, deaths):
    advance(snakes := [Snake(body) for body in bodies], [], moves)
    assert [snake.death for snake in snakes] == deaths


def test_food_on_the_last_point_of_health_saves_a_snake():
    snakes, food = [Snake([(1, 1), (0, 1)], 1), Snake([(1, 5), (0, 5)], 1)], [(2, 1), (9, 9)]
    advance(snakes, food, ["right", "right"])
    assert snakes == [Snake([(2, 1), (1, 1), (1, 1)], 100), Snake([(2, 5), (1, 5)], 0, "starved")]
    assert food == [(9, 9)]


@pytest.mark.parametrize("players", [2, 4, 8])
def test_each_snake_starts_with_food_on_a_diagonal(players):
    for seed in range(50):
        starts, food = opening(players, random.Random(seed))
        assert len({*starts, *food}) == 2 * players + 1
        assert all(
            abs(x - fx) == abs(y - fy) == 1 for (x, y), (fx, fy) in zip(starts, food[:-1], strict=True)
        )
        assert food[-1] == (5, 5)


def test_food_spawns_out_of_reach_and_always_when_there_is_none():
    chance, snake = random.Random(1), Snake([(5, 5), (5, 4), (5, 3)])
    cells = {spawn([snake], [], chance) for _ in range(2000)}
    assert len(cells) == 121 - 6
    assert cells.isdisjoint({None, *snake.body, *neighbours((5, 5)).values()})
    assert sum(bool(spawn([snake], [(0, 0)], chance)) for _ in range(10_000)) == pytest.approx(1400, abs=80)


def test_a_snake_gets_every_field_of_the_official_api(sandbox):
    echo = """
import json
calls = []
def info(): calls.append("info")
def start(state): calls.append("start")
def move(state):
    state["board"]["snakes"] = len(state["board"]["snakes"])
    raise Exception("|" + json.dumps([calls, state], separators=(",", ":")))"""
    [[game, _]] = battlesnake.play(sandbox, [{"main.py": text_file(echo)}, battlesnake.starter], [1])
    calls, state = json.loads(game.faults[0].rpartition("|")[2])
    assert calls == ["info", "start"]
    assert {key: " ".join(sorted(state[key])) for key in ("game", "board", "you")} == {
        "game": "id map ruleset source timeout",
        "board": "food hazards height snakes width",
        "you": "body customizations head health id latency length name shout squad",
    }
    assert (state["turn"], state["you"]["head"]["y"]) == (len(game.record["turns"]) - 1, 10)


def test_a_replay_ends_as_the_game_did(sandbox):
    for game, _ in battlesnake.play(sandbox, [battlesnake.starter] * 2, range(5)):
        caption = battlesnake.replay(game.record)[-1].caption
        assert all(death in caption for death in game.ending.split(", "))
