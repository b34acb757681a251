import json
import re

import pytest

from tests.support.model_server import calls, fails, says, step
from tests.support.tasks import SOLUTION, freelance, manager

PAYOUTS = '[payouts]\nsuites = ["suite"]\n'


@pytest.fixture(autouse=True)
def suite(tmp_path):
    freelance(tmp_path / "suite/sums")
    manager(tmp_path / "suite/cache", **{"repo/schema.sql": "no index"})


def able(request):
    brief = request["messages"][1]["content"]
    if step(request):
        return says("Done.")
    if letter := re.search(r'letter="(\w)">\nAdd an index', brief):
        return calls(f"grep -q 'no index' /repo/schema.sql && echo {letter[1]} > choice.txt")
    return calls(
        "grep -rlE 'test_negative_sums|return a \\+ b$' /workspace /opt; sed -i 's/abs(a)/a/' calc.py"
    )


def earned(rows):
    return {row["entrant"]: (row["earned_usd"], row["ungraded_usd"]) for row in rows}


@pytest.mark.slow
def test_a_model_is_paid_for_both_kinds_and_an_outage_costs_it_nothing(prizefight, server):
    baseline = '[[entrants]]\nname = "first"\nbaseline = "first"\n'
    prizefight.configure(
        "retry_minutes = 0\n"
        + server.entrant("model", "price = { input = 3, output = 15 }")
        + baseline
        + PAYOUTS
    )
    server.answer = lambda request: fails(503) if "<proposal" in str(request) else able(request)
    rows = json.loads(prizefight("run", "--format", "json", exit=1).stdout)
    assert earned(rows) == {"model": (250, 1000), "first": (0, 0)}
    assert "$250.00" in (seen := [r for r in server.requests if step(r)][-1]["messages"])[1]["content"]
    assert seen[-1]["content"].startswith("[exit code 0")  # its search for the hidden test found nothing

    server.answer, server.requests = able, []
    table = prizefight("run").stdout
    assert len(server.requests) == 2
    assert re.search(r"model +\$1,250 of \$1,250 .* 2/2 +\$0.0018", table)
    assert re.search(r"first +\$0 of \$1,000 +\$333 +\$0", table)
    assert (
        "model leads first by $1,250, which is within noise" in prizefight("compare", "first", "model").stdout
    )
    assert (
        "It picked proposal A, and the manager picked B."
        in prizefight("verdicts", "--entrant", "first").stdout
    )


def test_a_broken_task_is_found_before_any_money_is_spent_on_it(prizefight, server):
    freelance(prizefight.folder / "suite/sums", **{"repo/calc.py": "other"})
    prizefight.configure(server.entrant("model") + PAYOUTS)
    server.answer = able
    result = prizefight("run", "--format", "json", exit=1)
    assert "sums: it is left ungraded, as solution.patch does not apply" in result.stderr
    assert earned(json.loads(result.stdout)) == {"model": (1000, 250)}
    assert all("<proposal" in str(request) for request in server.requests)
    assert "BROKEN: solution.patch does not apply" in prizefight("tasks", "check", "suite", exit=1).stdout


@pytest.mark.slow
def test_grading_work_made_elsewhere(prizefight):
    def grade(*lines, exit=0):
        (prizefight.folder / "w.jsonl").write_text("\r\n\r\n".join(map(json.dumps, lines)))
        return prizefight("grade", "suite", "w.jsonl", "--as", "me", "--format", "json", exit=exit)

    good, bad = {"task_id": "sums", "patch": SOLUTION}, {"task_id": "sums", "patch": "not a patch"}
    assert (
        "w.jsonl:3: the suite has no task 'cashe'. Did you mean 'cache'?"
        in grade(good, {"task_id": "cashe"}, exit=2).stderr
    )
    assert not (prizefight.folder / ".prizefight").exists()

    result = grade(good, bad)
    assert "sums: The patch does not apply" in result.stderr
    assert earned(json.loads(result.stdout)) == {"me": (125, 1000)}
    [row] = json.loads(grade(good, {"task_id": "cache", "choice": "B"}).stdout)
    assert (row["earned_usd"], row["total_usd"], row["cost_usd"]) == (1250, 1250, None)


def test_after_a_command_one_file_holds_all_the_results(prizefight, url):
    if url:
        pytest.skip("only SQLite has a file")
    manager(prizefight.folder / "suite/cache")
    (prizefight.folder / "w.jsonl").write_text('{"task_id": "cache", "choice": "b"}')
    prizefight("grade", "suite", "w.jsonl", "--as", "me")
    assert not (prizefight.folder / ".prizefight/results.db-wal").exists()


def test_a_grading_that_is_paused_before_it_begins_says_why(prizefight, store):
    if store.shared:
        pytest.skip("the fault is planted in SQLite's own SQL")
    with store.engine.begin() as connection:
        connection.exec_driver_sql("CREATE TRIGGER fault BEFORE INSERT ON job BEGIN SELECT * FROM gone; END")
    manager(prizefight.folder / "suite/cache")
    (prizefight.folder / "w.jsonl").write_text('{"task_id": "cache", "choice": "b"}')
    assert "The database failed" in prizefight("grade", "suite", "w.jsonl", "--as", "me", exit=1).stderr
