"""What holds of the games' rules in any position."""

import random
from copy import deepcopy
from itertools import groupby

from hypothesis import given, settings
from hypothesis import strategies as st

from objectives.battlesnake import referee as snake_referee
from objectives.battlesnake import rules as snake
from objectives.gomoku import rules as gomoku
from objectives.lightcycles import rules as cycles

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
seeds = st.integers(0, 2**32)


@seeded
@given(seeds, st.sampled_from([(1, 1, 1), (1, 4, 1), (1, 10, 0)]))
def test_a_stone_wins_just_where_some_line_has_a_run_of_five(seed, shares):
    chance, places = random.Random(seed), range(gomoku.SIZE)
    board = [chance.choices(range(3), shares, k=gomoku.SIZE) for _ in places]
    cells, winning = [(row, col) for row in places for col in places], set()
    for line_of in (lambda at: at[0], lambda at: at[1], sum, lambda at: at[0] - at[1]):
        for _, run in groupby(sorted(cells, key=line_of), lambda at, f=line_of: (f(at), board[at[0]][at[1]])):
            winning.update(run if len(run := list(run)) == 5 else ())
    for row, col in cells:
        if stone := board[row][col]:
            assert gomoku.makes_five(board, row, col, stone) == ((row, col) in winning)


def snake_turns(seed, players):
    """The snakes, food and moves before each turn of a game, in which few moves are suicidal."""
    starts, food = snake_referee.opening(players, chance := random.Random(seed))
    snakes = [snake.Snake([start] * 3, chance.randint(5, 100)) for start in starts]
    while snakes := [each for each in snakes if not each.death]:
        moves = []
        for each in snakes:
            near = snake.neighbours(each.body[0])
            odds = [100 if snake.on_board(cell) and cell not in each.body else 1 for cell in near.values()]
            moves += chance.choices([*near], odds)
        yield deepcopy(snakes), [*food], moves
        snake.advance(snakes, food, moves)
        food += filter(None, [snake_referee.spawn(snakes, food, chance)])


@seeded
@given(seeds, st.integers(2, 8))
def test_snakes_grow_by_what_they_eat_and_the_living_never_overlap(seed, players):
    for snakes, food, moves in snake_turns(seed, players):
        before, larder = deepcopy(snakes), {*food}
        snake.advance(snakes, food, moves)
        for old, new, move in zip(before, snakes, moves, strict=True):
            ate = new.body[0] in larder
            assert new.body[: len(old.body)] == [snake.neighbours(old.body[0])[move], *old.body[:-1]]
            assert (len(new.body), new.health) == (len(old.body) + ate, 100 if ate else old.health - 1)
        assert {*food} == larder - {each.body[0] for each in snakes}
        held = [cell for each in snakes if not each.death for cell in {*each.body}]
        assert len(held) == len({*held})
        assert all(map(snake.on_board, held))
        assert all(each.health > 0 or each.death for each in snakes)


@seeded
@given(seeds, st.integers(2, 8))
def test_no_snake_gains_by_its_seat(seed, players):
    for snakes, food, moves in snake_turns(seed, players):
        backwards = deepcopy(snakes[::-1])
        snake.advance(backwards, [*food], moves[::-1])
        snake.advance(snakes, food, moves)
        assert snakes == backwards[::-1]


corner = st.tuples(st.integers(0, 5), st.integers(0, 5))


@seeded
@given(st.lists(corner, min_size=6, max_size=10, unique=True), seeds)
def test_a_cycle_takes_one_free_cell_or_crashes_whatever_its_seat(cells, seed):
    chance, grid = random.Random(seed), [[cycles.EMPTY] * cycles.WIDTH for _ in range(cycles.HEIGHT)]
    riders = [cycles.Cycle(id, *cell, chance.choice("NSEW")) for id, cell in enumerate(cells[:4])]
    for id, (x, y) in enumerate(cells):
        grid[y][x] = id if id < 4 else cycles.ROCK
    while riders := [rider for rider in riders if not rider.crash]:
        moves, before = chance.choices("NSEW", k=len(riders)), deepcopy(riders)
        expected, other_grid, backwards = (
            [[*row] for row in grid],
            [[*row] for row in grid],
            deepcopy(riders[::-1]),
        )
        cycles.advance(grid, riders, moves)
        cycles.advance(other_grid, backwards, moves[::-1])
        assert (grid, riders) == (other_grid, backwards[::-1])
        for old, new in zip(before, riders, strict=True):
            assert new.dir != cycles.REVERSE[old.dir]
            assert (new.x - old.x, new.y - old.y) == ((0, 0) if new.crash else cycles.STEPS[new.dir])
            if not new.crash:
                assert cycles.is_free(expected, new.x, new.y)
                expected[new.y][new.x] = new.id
        assert grid == expected
