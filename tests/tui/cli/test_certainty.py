"""What the commands may claim from the evidence, and the formats that need less of it."""

import json
import re
from collections import Counter

import pytest

from tests.objectives.folders import refereed
from tests.support.judges import PRICE, InProcess
from tests.support.model_server import calls, says, step
from tests.support.tasks import manager
from tui.results import open_results

pytestmark = pytest.mark.slow

CHOICES = '[payouts]\nsuites = ["suite"]\n'


@pytest.fixture
def prizefight(tmp_path, url, monkeypatch):
    refereed(tmp_path / "arm")
    return InProcess(tmp_path, url, monkeypatch)


def grade(prizefight, name, choices):
    """Grades, on each task in turn, the choices in one word. The right one is b."""
    for number in range(30):
        manager(prizefight.folder / f"suite/t{number}")
    rows = (
        {"task_id": f"t{number}", "choice": choice} for number, word in enumerate(choices) for choice in word
    )
    (prizefight.folder / "work.jsonl").write_text("\n".join(map(json.dumps, rows)))
    prizefight("grade", "suite", "work.jsonl", "--as", name)


def test_more_attempts_make_a_comparison_stronger(prizefight):
    grade(prizefight, "A", ["b" * 8 + "aa"] * 30), grade(prizefight, "B", ["b" * 6 + "aaaa"] * 30)
    (row,) = prizefight.json("compare", "A", "B")
    assert row["significant"] and 0 <= row["low"] < row["difference"] == pytest.approx(6000)
    best = prizefight.json("earnings")[0]
    assert best["low_usd"] < best["rerun_low_usd"] < 24_000 < best["rerun_high_usd"]
    assert re.search("On similar tasks +On a rerun", prizefight("earnings").stdout)
    (
        prizefight("compare", "A", "B", "--fail-if-worse"),
        prizefight("compare", "B", "A", "--fail-if-worse", exit=1),
    )


@pytest.mark.parametrize(
    ("kept", "whole"), [(["b"] * 12, "b" * 23 + "a" * 7), (["b"] * 29 + ["bbb"], ["bba"] * 30)]
)
def test_leaving_failures_out_does_not_win(prizefight, kept, whole):
    grade(prizefight, "kept", kept), grade(prizefight, "whole", whole)
    assert "no leader can be named" in prizefight("compare", "kept", "whole", "--fail-if-worse").stdout
    prizefight("report", "r.html")
    assert "No leader can be named yet" in (prizefight.folder / "r.html").read_text()
    assert ("of 12 tasks @1" in prizefight("earnings", "--k", 1).stdout) == (len(kept) < 30)


def test_a_lead_within_noise_says_what_would_settle_it(prizefight):
    grade(prizefight, "A", "b" * 18 + "a" * 12), grade(prizefight, "B", "a" * 8 + "b" * 14 + "a" * 8)
    # They differ on 12 tasks, and A leads by 4. So 2.8² × 12 / 4² times as many tasks are needed.
    assert "about 150 more tasks would settle it" in prizefight("compare", "A", "B").stdout


def test_find_best_stops_spending_on_entrants_that_are_behind(prizefight, server):
    for number in range(60):
        manager(prizefight.folder / f"suite/t{number}", price=100)

    def answer(request):
        proposals = re.findall(r'letter="(\w)">\n(.*)', request["messages"][1]["content"])
        right = (prizefight.folder / "suite/t0/proposals/b.md").read_text().strip()
        return says(
            f"Choice: {next(c for c, text in proposals if (text == right) != (request['model'] == 'bad'))}"
        )

    server.answer = answer
    entrants = "".join(server.entrant(name, PRICE) for name in ("good", "twin", "bad"))
    prizefight.configure(
        f'{entrants}[[entrants]]\nname = "first"\nbaseline = "first"\n{CHOICES}format = "find_best"'
    )
    printed = prizefight("run", "--name", "race")
    prizefight("run")
    assert Counter(request["model"] for request in server.requests) == {"good": 60, "twin": 60, "bad": 16}
    rows = {row["entrant"]: row for row in prizefight.json("earnings")}
    assert [name for name in rows if rows[name]["estimated"]] == [
        "bad"
    ] and "about $0 of $6,000" in printed.stdout
    assert (rows["bad"]["ungraded_usd"], rows["bad"]["cost_usd"]) == (0, rows["good"]["cost_usd"])
    assert len(prizefight.json("verdicts", "--entrant", "bad")) == 16
    assert prizefight.json("compare", "good", "bad")[0]["significant"]
    prizefight.configure(entrants + CHOICES)
    prizefight("run")
    assert len(server.requests) == 180 and prizefight.json("earnings", "--run", "race") == [*rows.values()]


def tournament(prizefight, server, names, settings):
    """Each entrant adds the length of its name to the strength of its code, in each round."""
    server.answer = lambda request: (
        says("Done.")
        if step(request)
        else calls(f"echo $(( $(cat strength) + {len(request['model'])} )) > strength")
    )
    server.requests.clear()
    entrants = "".join(server.entrant(name, PRICE) for name in names.split())
    prizefight.configure(f'{entrants}[tournament]\nobjectives = ["./arm"]\ngames = 2\n{settings}')
    printed = prizefight("run")
    return Counter(request["model"] for request in server.requests if not step(request)), printed


def test_a_league_pays_for_each_run_once(prizefight, server, url):
    league = 'format = "league"\nrounds = 2\nmatches = 2\n'
    attempts, printed = tournament(prizefight, server, "a bb ccc", league)
    assert attempts == dict.fromkeys(("a", "bb", "ccc"), 4)
    assert "also count 9 results of cross-play" in printed.stderr
    standings = prizefight.json("standings")
    assert [(row["entrant"], row["wins"], row["cost_usd"]) for row in standings] == [
        ("ccc", 2, 0.016),
        ("bb", 1, 0.016),
        ("a", 0, 0.016),
    ]
    assert (
        tournament(prizefight, server, "ccc a bb", league)[0] == {}
        and prizefight.json("standings") == standings
    )

    assert tournament(prizefight, server, "a bb ccc dddd", league)[0] == {"dddd": 4}
    assert [(row["entrant"], row["matches"]) for row in prizefight.json("standings")][:2] == [
        ("dddd", 2),
        ("ccc", 2),
    ]
    assert tournament(prizefight, server, "bb ccc dddd", league)[0] == {}
    assert tournament(prizefight, server, "a bb ccc dddd", league.replace("rounds = 2", "rounds = 3"))[
        0
    ] == dict.fromkeys(("a", "bb", "ccc", "dddd"), 2)
    assert prizefight.json("standings", "--run", "run-1") == standings
    assert {row["round"] for row in prizefight.json("health")} == {0, 1, 2, 3}
    (
        prizefight("report", "r.html"),
        prizefight("export", "tables", "tables"),
        prizefight("hindsight", "a", "--objective", "./arm"),
    )
    if not url:
        met = open_results().head_to_head().filter(entrant="dddd")
        assert met["wins"].to_list() == [4, 4, 4] and met["losses"].sum() == 0


def test_a_replayed_run_plays_the_code_that_it_had_in_each_round(prizefight, server):
    league = 'format = "league"\nrounds = 2\nmatches = 1\ntransparent = true\n'
    tournament(prizefight, server, "bb ee", league)
    server.script(calls("cat /rivals/1/strength"))
    prizefight.configure(server.entrant("new") + (prizefight.folder / "prizefight.toml").read_text())
    prizefight("run")
    seen = [
        int(request["messages"][3]["content"].split()[0])
        for request in server.requests[8:]
        if step(request) == 1
    ]
    assert seen[-1] - seen[0] == 2


def test_a_league_uses_the_runs_of_a_round_robin(prizefight, server):
    tournament(prizefight, server, "a bb ccc", "rounds = 1\nmatches = 1")
    assert tournament(prizefight, server, "a bb ccc", 'format = "league"\nrounds = 1\nmatches = 2')[0] == {}


def test_a_match_can_stop_once_it_is_decided(prizefight, server):
    settings = "rounds = 6\nmatches = 1\nstop_when_decided = true"
    assert tournament(prizefight, server, "a bb", settings)[0] == {"a": 4, "bb": 4}
    assert [row["attempts"] for row in prizefight.json("run", "--dry-run")] == [0, 0]
    assert tournament(prizefight, server, "a bb", settings)[0] == {}
    assert [row["wins"] for row in prizefight.json("standings")] == [1, 0]
    assert tournament(prizefight, server, "a bb", settings.replace("true", "false"))[0] == {"a": 2, "bb": 2}


def test_find_best_uses_cross_play_and_takes_a_name_that_was_used_before(prizefight, server):
    settings = 'format = "find_best"\nrounds = 1\nmax_matches = 4'
    attempts, printed = tournament(prizefight, server, "a bb", settings)
    assert attempts == {"a": 4, "bb": 4} and "12 results of cross-play" in printed.stderr
    assert tournament(prizefight, server, "a bb", settings)[0] == {}
    config = (prizefight.folder / "prizefight.toml").read_text().replace('"a"', '"old"\nformerly = "a"')
    prizefight.configure(server.entrant("a", "tools = false") + config.replace("= 4", "= 6"))
    prizefight("run")
    assert {row["entrant"] for row in prizefight.json("standings")} == {"a", "old", "bb"}
