import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.results.ranking import rank
from arena.stats.intervals import Z
from arena.stats.ratings import PairResult, _truncation, fit_elo, fit_trueskill, trueskill


def tally(**counts):
    """AB=7 is seven wins of A over B, and AB_=2 two draws."""
    return {PairResult(key[0], key[1], len(key) > 2): count for key, count in counts.items()}


@pytest.mark.parametrize(
    ("results", "mu", "raw", "centred"),
    [
        (tally(AB=1), [29.2052, 20.7948], [7.1945] * 2, [4.1278] * 2),
        (tally(AB=10), [32.4094, 17.5906], [6.4977] * 2, [2.7382] * 2),
        (
            tally(AB=7, BA=3, BC=6, CB=4, AC=9, CA=1),
            [28.3871, 24.4448, 22.1681],
            [4.9730, 4.9445, 4.9653],
            [1.2579, 1.1402, 1.2271],
        ),
    ],
)
def test_known_values(results, mu, raw, centred):
    table = rank(results).table
    for column, values in {"mu": mu, "raw_sigma": raw, "sigma": centred}.items():
        assert table[column].to_list() == pytest.approx(values, abs=6e-5)


@pytest.mark.parametrize(("drawn", "draw_probability"), [(False, 0), (True, 0.95)])
def test_a_single_match_equals_the_trueskill_package(drawn, draw_probability):
    env = trueskill.TrueSkill(tau=0, draw_probability=draw_probability)
    expected = trueskill.rate_1vs1(env.create_rating(), env.create_rating(), drawn, env=env)
    table = rank({PairResult("A", "B", drawn): 1}).table
    assert table.select("mu", "raw_sigma").rows() == [pytest.approx(tuple(r), abs=1e-5) for r in expected]


@pytest.mark.parametrize("t", [-3, -0.4, 0, 0.4, 3])
def test_truncation_equals_the_trueskill_package(t):
    env = trueskill.TrueSkill(backend="scipy")
    v, w = _truncation(np.array([t, t], float), np.array([0.3, 0.3]), np.array([False, True]))
    assert [*v, *w] == pytest.approx([f(t, 0.3) for f in (env.v_win, env.v_draw, env.w_win, env.w_draw)])


outcomes = st.tuples(st.permutations("ABCDE"), st.booleans()).map(lambda x: PairResult(*x[0][:2], x[1]))


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(
    st.dictionaries(outcomes, st.sampled_from([1, 2, 30, 10**6]), min_size=1),
    st.sampled_from(["trueskill", "elo"]),
)
def test_any_results_give_finite_ratings_whatever_their_order(results, method):
    table = rank(results, method).table
    assert np.isfinite(table.select("mu", "sigma").to_numpy()).all()
    assert table["mu"].mean() == pytest.approx(25 if method == "trueskill" else 1200, abs=1e-3)
    flipped = Counter()
    for outcome, count in reversed(results.items()):
        flipped[PairResult(outcome.loser, outcome.winner, True) if outcome.drawn else outcome] += count
    assert rank(flipped, method).table.equals(table)


tallies = st.dictionaries(outcomes, st.integers(1, 50), min_size=1)
fits = st.sampled_from([fit_trueskill, fit_elo])


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(tallies, fits, st.permutations("ABCDE"))
def test_a_rating_does_not_depend_on_the_name(results, fit, shuffled):
    rename = dict(zip("ABCDE", shuffled, strict=True))
    one, other = (
        fit(results),
        fit({PairResult(rename[a], rename[b], drawn): n for (a, b, drawn), n in results.items()}),
    )
    order = [other.names.index(rename[name]) for name in one.names]
    assert [*one.mu, *one.sigma] == pytest.approx([*other.mu[order], *other.sigma[order]], abs=1e-4)


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(tallies, fits)
def test_turning_every_result_round_mirrors_the_ratings(results, fit):
    one, other = fit(results), fit({PairResult(b, a, drawn): n for (a, b, drawn), n in results.items()})
    assert one.mu - one.mu.mean() == pytest.approx(other.mu.mean() - other.mu, abs=1e-4)


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(tallies, fits)
def test_one_more_win_widens_the_winners_lead(results, fit):
    # No draws, as TrueSkill's draw margin moves with their share.
    wins = Counter(PairResult(a, b) for a, b, _ in Counter(results).elements())
    win = min(wins)
    assert fit(wins + Counter([win])).difference(*win[:2])[0] > fit(wins).difference(*win[:2])[0]


@pytest.mark.parametrize("draw_margin", [0, 1.5])
def test_intervals_cover_the_true_skills(draw_margin):
    chance, covered = random.Random(1), []
    skills = dict(zip("ABCDEFGH", np.linspace(-4.5, 4.5, 8), strict=True))
    for _ in range(150):
        results = Counter()
        for a, b in [*combinations(skills, 2)] * 10:
            lead = chance.gauss(skills[a] - skills[b], 2**0.5 * trueskill.BETA)
            results[PairResult(*((a, b) if lead > 0 else (b, a)), abs(lead) < draw_margin)] += 1
        fit = fit_trueskill(results)
        covered += list(abs(fit.mu - 25 - [*skills.values()]) < Z * fit.sigma)
    assert 0.93 < np.mean(covered) < 0.97


def test_elo_turns_odds_of_ten_to_one_into_400_points():
    fit = fit_elo(tally(AB=9000, AB_=2000))
    assert [*fit.mu] == pytest.approx([1400, 1000], abs=0.01)
    assert fit.difference("A", "B")[1] == pytest.approx(
        400 / np.log(10) / (11000 * 10 / 121) ** 0.5, rel=1e-3
    )


def test_ranks_are_ranges_until_the_results_settle_them():
    table = rank(tally(AB=5, BA=5, AC=100, BC=100)).table
    assert table.select("entrant", "best_rank", "worst_rank").rows() == [
        ("A", 1, 2),
        ("B", 1, 2),
        ("C", 3, 3),
    ]
    assert table["chance_best"].to_list() == pytest.approx([0.5, 0.5, 0], abs=0.02)


def test_groups_that_never_met_are_named():
    assert "A, B, E; C, D" in rank(tally(AB=1, CD=1, EB=1)).notes[0]
    assert rank(tally(AB=1, CD=1, DA=1)).notes == []
