"""Scores on the scale from the starter to the reference, among humans, and as an entrant reads them."""

import pytest

from arena.errors import BadKey
from arena.stats.scale import Scale, medal
from arena.store.attempts import load_transcript
from arena.tournament.scales import save_scales
from arena.transcript import as_text
from tests.arena.tournament.planning import plan
from tests.objectives.folders import judged, write
from tui.results import Results

OWN_NUMBER = "case = str\ndef score(case, output, cpu_seconds): return float(output)"
LESS = "echo echo $(( $(bash solve.sh) - 1000 )) > solve.sh"


@pytest.fixture
def golf(tmp_path):
    """The starter scores 5,000 and the reference 1,000. Ten humans score 500 to 9,500."""
    judged(tmp_path / "golf", judge=OWN_NUMBER, **{"reference/solve.sh": "echo 1000"})
    write(tmp_path, {"humans.csv": "score\n" + "\n".join(map(str, range(500, 10_000, 1000)))})


def test_each_round_is_placed_on_the_scale_and_among_humans(golf, run, store, tmp_path):
    schedule = plan(tmp_path, "ab", "golf", rounds=2, games=2, human_scores={"golf": "humans.csv"})
    run(schedule, a=LESS, b="echo exit 1 > solve.sh")
    store.call(save_scales, schedule.scales)
    results = Results(store)
    assert results.scores().table.select("entrant", "score", "normalised", "place", "medal").rows() == [
        ("a", 4000, 0.25, 5, None),
        ("a", 3000, 0.5, 4, "bronze"),
        *[("b", None, 0, None, None)] * 2,
    ]
    assert results.case_scores().filter(entrant="a")["score"].to_list() == [4000, 4000, 3000, 3000]
    assert plan(tmp_path, "ab", "golf", rounds=2, games=2).matches[0].id == schedule.matches[0].id


def test_a_reference_that_does_not_run_here_gives_no_scale(golf, run, store, tmp_path):
    write(tmp_path, {"golf/reference/solve.sh": "no-such-compiler"})
    run(schedule := plan(tmp_path, "ab", "golf", rounds=1, games=2), a=LESS, b="true")
    store.call(save_scales, schedule.scales)
    scores = Results(store).scores()
    assert scores.table.select("score", "normalised").rows() == [(4000, None), (5000, None)]
    assert "without its compiler" in scores.notes[-1]


def test_an_entrant_reads_its_scores_and_has_a_commit_for_each_round(golf, run, store, tmp_path):
    look = "cat /logs/latest/summary.md; git log --format=%s; git diff round-0 --stat; git status -s"
    run(plan(tmp_path, "ab", "golf", rounds=2, games=2), a=f"{look}; {LESS}", b="true")
    results = Results(store)
    [id] = results.rounds().filter(entrant="a", round=2)["attempt_id"]
    seen = as_text(store.call(load_transcript, id))
    assert "your mean was 4000, and the rival's was 5000" in seen
    assert "Round 1\nRound 0\n solve.sh | 2 +-" in seen and "fatal" not in seen
    assert results.edits().filter(entrant="a")["files_changed"].to_list() == [1, 1]


@pytest.mark.parametrize("cell", ["1234.5", "1234,5", "1,234.5", "1.234,5", "1\N{NO-BREAK SPACE}234,5"])
def test_human_scores_are_read_as_spreadsheets_write_them(golf, tmp_path, cell):
    write(tmp_path, {"humans.csv": f"team;score\nMean machine;{cell}\n"})
    [scale] = plan(tmp_path, "ab", "golf", human_scores={"golf": "humans.csv"}).scales.values()
    assert scale.humans == [1234.5]


def test_a_row_of_totals_is_not_taken_for_a_human(golf, tmp_path):
    write(tmp_path, {"humans.csv": "team,score\nnorth,1\nsouth,2\nTotal,3\n"})
    with pytest.raises(BadKey, match="csv:4: this row sums up the others"):
        plan(tmp_path, "ab", "golf", human_scores={"golf": "humans.csv"})


def test_human_scores_need_an_objective_with_a_judge(golf, tmp_path):
    with pytest.raises(BadKey, match="'arm' is not the name of one of these objectives that has a judge"):
        plan(tmp_path, "ab", human_scores={"arm": "humans.csv"})


@pytest.mark.parametrize(
    ("scale", "own", "expected"),
    [
        (Scale(False), [55, 55], 0.5),
        (Scale(False, is_log=True), [10, 10], 0.5),
        (Scale(False), [1, None], 0.5),
        (Scale(False), [200, 200], 0),
        (Scale(True), [1, 1], None),
    ],
)
def test_the_starter_is_0_and_the_reference_1(scale, own, expected):
    best = [10, 10] if own[0] == 55 else [1, 1]
    assert scale.normalise(own, [100, 100], best) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("teams", "last_places"),
    [(3, [1]), (99, [9, 19, 39]), (100, [10, 20, 40]), (500, [11, 50, 100]), (3000, [16, 150, 300])],
)
def test_medals_follow_mle_benchs_table(teams, last_places):
    last = {medal(place, teams): place for place in range(1, teams + 1)}
    assert [place for prize, place in last.items() if prize] == last_places
