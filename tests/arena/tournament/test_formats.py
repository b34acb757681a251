"""Whole tournaments in each format, on a game that takes no time: the higher number in a file wins."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from arena.errors import BadKey, UserError
from arena.results.code_health import record_health, stored_health, unmeasured
from arena.results.matches import matches_with_costs
from arena.results.standings import standings
from arena.stats.intervals import Z
from arena.stats.ratings import BETA, PairResult, fit_trueskill
from arena.store.database import Store
from arena.tournament.hindsight import play_earlier
from arena.tournament.objective import Game, stored_frames
from arena.tournament.outcomes import tally
from arena.tournament.round import Round, RoundRunner
from arena.tournament.stored_matches import enter_matches, match_errors
from arena.tournament.stored_rounds import load_round, save_round
from tests.arena.tournament import simulated
from tests.arena.tournament.planning import GROW, plan
from tests.objectives.folders import judged, refereed, write


def store_match(store, match, *rounds):
    """Each round is every side's points in its one game."""
    with store.session() as session:
        for number, points in enumerate(rounds, start=1):
            sides = range(len(points))
            game = Game([*sides], None, 1, "", [None for _ in sides], [False for _ in sides], None, points)
            save_round(session, match.id, number, Round([game], [None for _ in sides]), [], "none")


def test_four_play_on_without_a_broken_one_and_replay_once_the_folder_is_gone(run, store, tmp_path):
    schedule = plan(tmp_path, "abcd", players=4)
    results = run(schedule, a="rm strength", b="true", c=GROW, d="echo 2 > strength")
    assert results.select("place", "result").rows() == [(3, "loss"), (2, "loss"), (0, "win"), (1, "loss")]
    assert tally(results) == {PairResult(*pair): 0.6 for pair in ("cd", "cb", "ca", "db", "da", "ba")}
    table = standings(results).table.select("entrant", "matches", "wins", "losses")
    assert table.rows() == [("c", 1, 1, 0), ("d", 1, 0, 1), ("b", 1, 0, 1), ("a", 1, 0, 1)]
    with store.session() as session:
        assert load_round(session, schedule.matches[0].id, 1).wins == [0, 0, 3, 0]
    shutil.rmtree(tmp_path / "arm")
    with store.session() as session:
        record = load_round(session, schedule.matches[0].id, 1).games[0].record
    assert stored_frames(record)[1].rows == ["SECRET LISTING"]


@pytest.mark.parametrize(
    ("rounds", "places", "results"),
    [
        ([[1, 0, -1], [-1, 0, 1]], [2, 1, 0], ["loss", "loss", "win"]),
        ([[1, 1, -1], [1, 1, -1]], [0, 0, 2], ["draw", "draw", "loss"]),
        ([[1, 0, -1], [-1, 1, 0], [0, 0, 0]], [1, 0, 2], ["loss", "win", "loss"]),
    ],
)
def test_places_go_by_rivals_beaten_and_then_by_the_latest_round(store, tmp_path, rounds, places, results):
    [match] = enter_matches(store, plan(tmp_path, "abc", players=3, rounds=len(rounds)).matches)
    store_match(store, match, *rounds)
    assert matches_with_costs(store).select("place", "result").rows() == list(
        zip(places, results, strict=True)
    )


def test_intervals_cover_the_true_skills_in_matches_of_four():
    rng, covered = np.random.default_rng(1), []
    groups = np.array([*combinations(range(8), 4)])
    for _ in range(60):
        skills = rng.normal(0, 4, 8)
        places = (-rng.normal(skills[groups], BETA)).argsort().argsort()
        rows = [(m, s, str(groups[m, s]), int(places[m, s]), "") for m, s in np.ndindex(groups.shape)]
        fit = fit_trueskill(
            tally(
                pl.DataFrame(
                    rows, ["match_id", "side", "entrant", "place", "result"], orient="row"
                ).with_columns(run_id="match_id", replayed=False)
            )
        )
        covered += list(abs(fit.mu - 25 - skills + skills.mean()) < Z * fit.sigma)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize(("transparent", "places"), [(True, [0, 1]), (False, [1, 0])])
def test_a_rivals_last_code_shows_only_in_a_transparent_match(run, tmp_path, transparent, places):
    spy = "echo $(( $(cat /rivals/1/strength) + 1 )) > strength"
    results = run(plan(tmp_path, "ab", rounds=2, transparent=transparent), a=spy, b="echo 7 > strength")
    assert results["place"].to_list() == places


def test_transparency_and_the_number_of_players_are_part_of_a_matchs_identity(tmp_path):
    ids = [
        m.id
        for more in ({}, {"players": 3}, {"transparent": True})
        for m in plan(tmp_path, "abc", **more).matches
    ]
    assert len(set(ids)) == len(ids) == 7


def test_a_climber_carries_its_code_up_until_it_fails(run, store, sandbox, tmp_path):
    write(tmp_path / "rungs", {f"{n}-bot/strength": str(n) for n in (2, 4, 10, 11)})
    ladder = {"format": "ladder", "opponents": "rungs"}
    schedule = plan(tmp_path, ["grower", "idler"], **ladder)
    results = run(schedule, grower=GROW, idler="true")
    assert results.filter(entrant="grower")["result"].to_list() == ["win", "win", "loss"]
    rungs = dict(standings(results).table.select("entrant", "rungs").rows())
    assert rungs == {"grower": 2, "idler": 0, "2-bot": None, "4-bot": None, "10-bot": None}
    record_health(store, unmeasured(store))
    third_rung = results.filter(entrant="10-bot").join(stored_health(store), on=["match_id", "side"])
    assert third_rung["size"].to_list() == [2, 2]

    with ThreadPoolExecutor(1) as pool:
        match = schedule.matches[0]
        [row] = play_earlier(store, RoundRunner(sandbox, pool, 1), match.objective, match.id, 0, 100)
    assert (row["round"], row["losses"], row["verdict"]) == (0, 0, "better")

    (tmp_path / "rungs/2-bot").rename(tmp_path / "rungs/1-renamed")
    write(tmp_path / "rungs", {"4-bot/strength": "3"})
    changed = plan(tmp_path, ["grower"], **ladder).matches
    assert [new.id == old.id for new, old in zip(changed, schedule.matches, strict=False)] == [True] + [
        False
    ] * 3


def test_a_starter_or_an_opponent_that_cannot_play_stops_the_run_before_any_attempt(run, tmp_path):
    write(tmp_path / "rungs", {"1-bot/strength": "weak"})
    with pytest.raises(UserError, match="the opponent 1-bot can't compete"):
        run(plan(tmp_path, "a", format="ladder", opponents="rungs"))
    write(
        tmp_path / "typo",
        {"objective.toml": 'run = "slove"\nbetter = "lower"', "brief.md": "Go.", "repo/a": ""},
    )
    write(tmp_path / "typo", {"judge.py": "case, score = str, max"})
    with pytest.raises(UserError, match=r"(?s)starting codebase can't compete.*slove: command not found"):
        run(plan(tmp_path, "ab", "typo"))


def test_a_starter_that_fails_only_some_cases_stops_no_match(run, store, tmp_path):
    judge = "case = str\ndef score(case, *_): return int(case) % 2 or None"
    judged(tmp_path / "hard", "max_games = 1", judge)
    schedule = plan(tmp_path, "ab", "hard", matches=4)
    assert run(schedule, a="true", b="true")["result"].to_list() == ["draw"] * 8
    with store.session() as session:
        assert [1, 1] in [load_round(session, match.id, 0).forfeits for match in schedule.matches]


def test_an_opponent_that_fails_every_case_is_no_free_rung(run, tmp_path):
    judged(tmp_path / "echo", "max_games = 1")
    write(tmp_path / "rungs", {"1-bot/solve.sh": "exit 3"})
    with pytest.raises(UserError, match=r"(?s)the opponent 1-bot can't compete.*code 3"):
        run(plan(tmp_path, "a", "echo", format="ladder", opponents="rungs"))


def test_opponents_inside_the_starting_codebase_are_refused(tmp_path):
    write(tmp_path / "arm/repo/rungs", {"1-bot/strength": "2"})
    with pytest.raises(BadKey, match="entrants would get this folder"):
        plan(tmp_path, "a", format="ladder", opponents="arm/repo/rungs")


def test_a_paused_climb_has_no_count_of_rungs_and_an_earlier_one_adds_none(store, tmp_path):
    def rungs(earlier=False):
        table = standings(matches_with_costs(store), earlier=earlier).table
        return dict(table.drop_nulls("rungs").select("entrant", "rungs").rows())

    write(tmp_path / "rungs", {"1/strength": "1", "2/strength": "2"})
    ladder = {"format": "ladder", "opponents": "rungs"}
    winner, loser, _ = next(plan(tmp_path, "abc", **ladder).waves(store))
    store_match(store, winner, [1, -1])
    store_match(store, loser, [-1, 1])
    assert rungs() == {"b": 0}
    [again] = next(plan(tmp_path, "a", games=6, **ladder).waves(store))
    store_match(store, again, [-1, 1])
    assert rungs(earlier=True) == {"a": 0}


def test_a_failing_referee_leaves_its_match_unfinished(run, store, tmp_path):
    refereed(tmp_path / "frail", '[ "$(cat $1/strength $2/strength | xargs)" = "3 3" ] || echo 1 1')
    assert run(plan(tmp_path, "ab", "frail"), a=GROW, b=GROW)["result"].to_list() == [None, None]
    assert "the referee ended with ''" in match_errors(store)[0]


@pytest.mark.slow
def test_find_best_makes_the_same_choices_however_often_it_is_stopped(tmp_path):
    schedule = plan(tmp_path, "abcd", format="find_best", matches=20, cross_play=0)

    def finish(store, match):
        store_match(store, match, [-1, 1] if match.number != 2 else [1, -1])

    unbroken, broken = Store(tmp_path / "1"), Store(tmp_path / "2")
    for wave in schedule.waves(unbroken):
        for match in wave:
            finish(unbroken, match)
    while wave := next(schedule.waves(broken), None):
        for match in wave[-3:]:
            finish(broken, match)
    results = matches_with_costs(unbroken)
    assert results.equals(matches_with_costs(broken))
    assert results["match_id"].n_unique() < 60
    assert standings(results).notes[0].startswith("d is the best, with 9")


def test_the_overall_rating_says_when_the_objectives_disagree(store, tmp_path):
    refereed(tmp_path / "leg")
    for match in next(plan(tmp_path, "ab", objectives=["arm", "leg"], matches=12).waves(store)):
        store_match(store, match, [1, -1] if match.objective.name == "arm" else [-1, 1])
    (note,) = standings(matches_with_costs(store)).notes
    assert "played: arm, leg" in note and "a leads b on arm, and trails on leg. Both leads are more" in note


def test_find_best_says_when_it_gave_up(store, tmp_path):
    for wave in plan(tmp_path, "abc", format="find_best", max_matches=7, cross_play=0).waves(store):
        for match in wave:
            store_match(store, match, [0, 0])
    assert matches_with_costs(store)["match_id"].n_unique() == 7
    assert standings(matches_with_costs(store)).notes[0].startswith("The best is not settled")


@pytest.mark.slow
def test_find_best_is_about_as_reliable_as_round_robin_with_a_third_of_the_matches():
    rng = np.random.default_rng(1)
    fields = [simulated.field(rng, 160) for _ in range(12)]
    right, stated, _ = np.array([simulated.find_best(rng, elo, most=93) for elo in fields]).T
    assert right.sum() >= sum(simulated.round_robin(rng, elo) for elo in fields) - 2
    assert stated.mean() <= right.mean() + 0.05


@pytest.mark.parametrize(
    ("settings", "key", "message"),
    [
        ({"confidence": 0.9}, "confidence", 'needs format = "find_best"'),
        ({"format": "ladder"}, "format", "needs opponents"),
        ({"format": "ladder", "opponents": "missing"}, "opponents", "No such file"),
        ({"format": "find_best", "players": 3}, "players", "one against one"),
        ({"format": "find_best", "max_matches": 1}, "max_matches", "it takes 2"),
        ({"objective": "gomoku", "players": 3}, "players", "gomoku is played by 2, not 3"),
        ({"players": 3, "games": 2}, "games", "it takes 3"),
        ({"objective": "./missing"}, "objectives", "no such folder"),
    ],
)
def test_a_wrong_setting_names_its_key(tmp_path, settings, key, message):
    with pytest.raises(BadKey, match=message) as caught:
        plan(tmp_path, "abc", **settings)
    assert caught.value.key == key
