"""`grade` and `rate` read results in the forms in which they are published."""

import json

import polars as pl
import pytest

from arena.results.rate_file import read_results
from arena.stats.ratings import PairResult
from payouts.importers.humaneval import import_humaneval
from payouts.jobs.job import Outcome
from payouts.tasks.suite import find_suite
from tests.support.tasks import read_submissions, write

RIGHT = "def f(x):\n    return abs(x)\n"
ROW = {"prompt": "def f(x):\n    'Size.'\n", "entry_point": "f", "canonical_solution": "    return abs(x)\n"}


@pytest.fixture
def suite(tmp_path):
    """Its last task has checks that even its reference fails."""
    tests = {n: f"def check(candidate):\n    assert candidate(-3) == {3 + (n == 11)}" for n in (10, 2, 11)}
    write(
        tmp_path,
        {"set.json": json.dumps([ROW | {"task_id": f"Set/{n}", "test": t} for n, t in tests.items()])},
    )
    import_humaneval(tmp_path / "set.json", tmp_path / "suite")
    return find_suite("suite", tmp_path)


def test_a_bad_reference_leaves_only_its_own_task_ungraded(prizefight, suite, tmp_path):
    write(tmp_path, {"generations.json": json.dumps([[RIGHT], [f"```python\n{RIGHT}```"], [RIGHT]])})
    said = prizefight("grade", "suite", "generations.json", "--as", "me", exit=1).stderr
    assert "Set/11: it is left ungraded, as the checks don't" in said and "Markdown fence: 1." in said
    assert {row["task"]: row["passed"] for row in prizefight.json("verdicts")} == {
        "Set/2": True,
        "Set/10": False,
    }
    write(tmp_path, {"generations.json": json.dumps([[RIGHT]])})
    assert "it has 1 lists" in prizefight("grade", "suite", "generations.json", "--as", "me", exit=2).stderr


@pytest.mark.parametrize(
    ("name", "text", "nanos"),
    [
        (
            "a.jsonl",
            '{"task_id": "Set/2", "passed": true, "cost_usd": 0.001}\n{"task_id": 10, "passed": 0}',
            10**6,
        ),
        (
            "a.csv",
            "\ufeffTask ID;Passed;cost_usd\r\nSet/2;TRUE;$1.50\r\nSet/10;no;\r\nTotal;1;\r\n",
            15 * 10**8,
        ),
        ("a.json", '{"Set/2": true, "Set/10": false, "Other/1": true}', None),
        ("a.json", '{"Set/2": {"resolved": true, "cost": 0}, "Set/10": {"resolved": false}}', 0),
        (
            "a.json",
            '{"x": {"Set/2": {"passed": 0}}, "me": {"Set/2": {"resolved": 1}, "Set/10": {"passed": 0}}}',
            None,
        ),
        ("a.jsonl", '{"subject_id": "me", "responses": {"Set/2": 1, "Set/10": 0}}', None),
    ],
)
def test_outcomes_are_read_in_each_form(suite, tmp_path, name, text, nanos):
    write(tmp_path, {name: text})
    found = {job.task.name: job.content for job in read_submissions(tmp_path / name, suite, "me")}
    assert found == {"Set/2": Outcome(True, nanos), "Set/10": Outcome(False, None), "Set/11": None}


@pytest.mark.slow
def test_reported_outcomes_are_marked_everywhere_and_spend_nothing(prizefight, tmp_path):
    board = {name: {id: {"resolved": id <= name, "cost": 0.25} for id in "abc"} for name in "bc"}
    write(tmp_path, {"board.json": json.dumps(board)})
    assert "no model 'd'" in prizefight("grade", "public", "board.json", "--as", "d", exit=2).stderr
    for name in board:
        done = prizefight("grade", "public", "board.json", "--as", name)
    assert "was not graded here" in done.stderr
    rows = [
        (r["entrant"], r["passed"], r["cost_usd"], r["mergeable_usd"]) for r in prizefight.json("earnings")
    ]
    assert rows == [("c (reported)", 3, 0.75, 0), ("b (reported)", 2, 0.75, 0)]
    assert prizefight.json("compare", "c", "b")[0]["a"] == "c (reported)"
    prizefight("report", "a.html")
    assert "was not graded here" in (tmp_path / "a.html").read_text()


BATTLES = [
    {"model_a": "x", "model_b": b, "winner": w}
    for b, w in [("y", "model_a"), ("y", "both_bad"), ("x", "tie")]
]


def test_battles_are_read_in_each_form(tmp_path):
    flags = (
        "id,model_a,model_b,winner_model_a,winner_model_b,winner_tie\n1,y,x,0,1,0\n2,x,y,0,0,1\n3,x,x,1,0,0"
    )
    write(
        tmp_path,
        {"a.json": json.dumps(BATTLES), "a.jsonl": "\n".join(map(json.dumps, BATTLES)), "a.csv": flags},
    )
    pl.DataFrame(BATTLES).write_parquet(tmp_path / "a.parquet")
    wanted = (
        {PairResult("x", "y"): 1, PairResult("x", "y", True): 1},
        ["Left out, as an entrant played itself: 1."],
    )
    assert [read_results(path) for path in tmp_path.glob("a.*")] == [wanted] * 4


@pytest.mark.slow
@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_our_own_exported_matches_give_the_same_ratings(prizefight, tmp_path, format):
    entrants = ", ".join(
        f'{{ name = "{name}", baseline = "{name}" }}' for name in ("idle", "first", "rewriter")
    )
    league = 'objectives = ["gomoku"]\nformat = "league"\nmatches = 2\nrounds = 1\ngames = 2'
    prizefight.configure(f"entrants = [{entrants}]\n[tournament]\n{league}")
    prizefight("run")
    prizefight("export", "tables", "out", "--format", format)
    ours, again = prizefight.json("standings"), prizefight.json("rate", f"out/matches.{format}")
    assert [(row["entrant"], row["mu"], row["low"]) for row in again] == [
        (r["entrant"], r["mu"], r["low"]) for r in ours
    ]
