"""Ladders with published ratings, from folders and from git branches."""

import numpy as np
import pytest

from arena.errors import BadKey, UserError
from arena.stats.intervals import Z
from arena.stats.ladder import rate_against
from arena.tournament.opponents import read_ratings
from tests.arena.tournament.planning import plan
from tests.objectives.folders import write
from tests.support.history import History
from tui.results import Results

RATED = {"format": "ladder", "opponents": "bots", "ratings": "ratings.csv"}


@pytest.fixture
def branches(tmp_path):
    history = History(tmp_path / "bots", {"README": "Each branch is a bot."})
    for strength in 2, 4, 6:
        history.git("checkout", "-q", "-b", f"human/s{strength}", "main")
        history.commit("Add a bot", {"strength": str(strength)})
    write(tmp_path, {"ratings.csv": "name,elo\nhuman/s6,1400\nhuman/s2,1000\nhuman/s4,1200\n"})


def test_a_climb_is_rated_against_opponents_that_it_never_reached(branches, run, store, tmp_path):
    schedule = plan(tmp_path, ["low", "high"], **RATED)
    assert [opponent.name for opponent in schedule.opponents] == ["human/s2", "human/s4", "human/s6"]
    run(schedule, low="echo 3 > strength", high="echo 5 > strength")
    results = Results(store)
    games = results.rating_games().select("entrant", "rating", "wins", "losses").rows()
    assert games[:3] == [("high", 1000, 4, 0), ("high", 1200, 4, 0), ("high", 1400, 0, 4)]
    assert games[3:] == [("low", 1000, 4, 0), ("low", 1200, 0, 4), ("low", 1400, 0, 4)]
    high, low = results.standings().table.head(2).to_dicts()
    assert (high["entrant"], high["rungs"], high["matches"], low["rungs"]) == ("high", 2, 3, 1)
    assert 1000 < low["ladder_elo"] < 1200 < high["ladder_elo"] < 1400
    assert high["ladder_elo"] + low["ladder_elo"] == pytest.approx(2400)
    assert results.conclusions()[0].leader == "high"

    attempts = results.attempts().height
    write(tmp_path, {"ratings.csv": "name,elo\nhuman/s6,2400\nhuman/s2,2000\nhuman/s4,2200\n"})
    run(plan(tmp_path, ["low", "high"], **RATED))
    assert Results(store).attempts().height == attempts
    assert Results(store).standings().table["ladder_elo"][0] == pytest.approx(high["ladder_elo"] + 1000)


def test_the_interval_of_a_rating_holds_the_truth():
    rng, ratings, covered = np.random.default_rng(1), np.linspace(900, 1400, 24), []
    for truth in rng.uniform(800, 1500, 400):
        wins = rng.binomial(60, 1 / (1 + 10 ** ((ratings - truth) / 400)))
        rating, variance = rate_against(ratings, wins, 60 - wins)
        covered.append(abs(rating - truth) < Z * variance**0.5)
    assert 0.93 < np.mean(covered) < 0.99


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.csv", "name,elo\na,-1.5\nb/c,1200\n"),
        ("r.csv", "\ufeffName;Elo;Author\r\n a ;−1,5;x\r\n\r\nb/c;1200;y\r\n"),
        ("r.yaml", "- {agent: dummy, branch_init: a, elo: -1.5}\n- {branch_init: b/c, elo: 1200}\n"),
    ],
)
def test_ratings_are_read_as_people_save_them(tmp_path, name, text):
    assert read_ratings(write(tmp_path, {name: text}) / name) == {"a": -1.5, "b/c": 1200}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("r.csv", 'name,elo\na,"1,200"\n', "r.csv:2: the comma in 1,200"),
        ("r.csv", "name,elo\na,nan\n", "r.csv:2: 'nan' is not a number"),
        ("r.csv", "name,elo\na,1\na,2\n", "r.csv:3: a has two different ratings"),
        ("r.yaml", "- branch_init: a\n", "each rung has `branch_init` and `elo`"),
    ],
)
def test_unclear_ratings_are_refused(tmp_path, name, text, message):
    with pytest.raises(UserError, match=message):
        read_ratings(write(tmp_path, {name: text}) / name)


def test_a_rating_needs_its_opponent(branches, tmp_path):
    write(tmp_path, {"ratings.csv": "name,elo\nhuman/s3,1100\n"})
    with pytest.raises(BadKey, match="no folder or branch 'human/s3'"):
        plan(tmp_path, "a", **RATED)


@pytest.mark.parametrize("name", ["battlesnake", "gomoku", "lightcycles"])
def test_each_bundled_game_has_five_opponents_that_load(sandbox, tmp_path, name):
    schedule = plan(tmp_path, "a", name, format="ladder")
    assert len({opponent.id for opponent in schedule.opponents}) == 5
    objective = schedule.matches[0].objective
    assert [objective.check(sandbox, opponent.files) for opponent in schedule.opponents] == [None] * 5
