import subprocess
import sys

import pytest

from arena.entrant import Entrant, Limits
from arena.errors import UserError
from arena.sandbox.backends.namespaces import Unshare
from arena.store.tables import AttemptRow, ChargeRow
from arena.tournament.outcomes import match_results
from payouts.graders.verdict import Verdict, save_verdict
from payouts.jobs.job import preparation_id
from payouts.jobs.outside import replaced_by
from payouts.jobs.schedule import Payouts, enter_jobs, plan_jobs
from payouts.results.comparison import compare
from payouts.results.earnings import earnings, job_results, task_scores
from payouts.tasks.suite import find_suite
from tests.support.tasks import freelance, manager, read_submissions


@pytest.fixture
def score(tmp_path, store):
    """Stores verdicts, given as a word a task and a letter an attempt: Passed, Failed or Ungraded."""
    freelance(tmp_path / "suite/1", price=100)
    freelance(tmp_path / "suite/2", price=4000)
    manager(tmp_path / "suite/3", 'answer = "c"', price=900)

    def score(**verdicts):
        entrants = [Entrant(name=name, baseline="idle") for name in verdicts]
        attempts = len(next(iter(verdicts.values())).split()[0])
        jobs = plan_jobs(Payouts(suites=["suite"], attempts=attempts), tmp_path, entrants, Limits(), 1)
        for job in enter_jobs(store, jobs):
            if (letter := verdicts[job.entrant.name].split()[int(job.task.name) - 1][job.number - 1]) != "U":
                with store.session() as session:
                    save_verdict(session, job.id, Verdict(letter == "P", ""))
                    for stop in ("done", None):
                        session.add(
                            row := AttemptRow(
                                work_id=job.id, entrant_id=job.entrant.id, sandbox="", stop=stop
                            )
                        )
                        session.flush()
                        session.add(ChargeRow(attempt_id=row.id, nanos=10**8))
        return job_results(store)

    return score


def figures(table, *columns):
    return table.select(columns).rows()


def test_earned_out_of_total_with_cost_and_floors(score):
    table = earnings(score(a="P F P", b="F P F")).table
    assert figures(table, "entrant", "earned_usd", "total_usd", "passed", "tasks", "cost_usd", "net_usd") == [
        ("b", 4000, 5000, 1, 3, 0.3, 3999.7),
        ("a", 1000, 5000, 2, 3, 0.3, 999.7),
    ]
    assert figures(table, "manager_earned_usd", "random_usd", "longest_usd") == [
        (0, 300, 900),
        (900, 300, 900),
    ]


def test_ungraded_dollars_are_neither_dropped_nor_failures(score):
    result = earnings(score(failed="P F F", open="P U F", passed="P P F"))
    rows = {row["entrant"]: row for row in result.table.to_dicts()}
    assert [rows["open"][key] for key in ("earned_usd", "total_usd", "ungraded_usd", "pass_rate")] == [
        100,
        5000,
        4000,
        0.5,
    ]
    assert (rows["open"]["low_usd"], rows["open"]["high_usd"]) == (
        rows["failed"]["low_usd"],
        rows["passed"]["high_usd"],
    )
    assert any("not graded" in note for note in result.notes)


def test_several_attempts_earn_their_mean_never_their_sum(score):
    stored = score(a="PPPP PFFF FFFF")
    assert figures(earnings(stored).table, "earned_usd", "cost_usd", "spent_usd", "k", "earned_at_k_usd") == [
        (1100, 0.3, 1.2, 4, 4100)
    ]
    assert figures(earnings(stored, k=2).table, "pass_at_k", "earned_at_k_usd") == [(0.5, 2100)]
    with pytest.raises(UserError, match="more than 4 attempts"):
        earnings(stored, k=5)


def test_the_pass_rate_is_pass_at_1_even_when_tasks_are_partly_graded(score):
    assert figures(earnings(score(a="PU PF UU"), k=1).table, "pass_rate", "pass_at_k") == [(0.75, 0.75)]


def test_prices_are_given_as_they_were_written(score):
    assert task_scores(score(a="P P P"))["price_usd"].to_list() == [100, 4000, 900]


def test_splits(score):
    stored = score(a="P F P")
    assert figures(earnings(stored, "kind").table, "kind", "earned_usd", "total_usd") == [
        ("freelance", 100, 4100),
        ("manager", 900, 900),
    ]
    assert figures(earnings(stored, "suite").table, "suite", "earned_usd") == [("suite", 1000)]
    assert figures(earnings(stored, "price").table, "price", "total_usd") == [
        ("under $250", 100),
        ("$250 to $999", 900),
        ("$4,000 and up", 4000),
    ]


def test_a_changed_task_is_not_pooled_with_its_old_self(score, tmp_path):
    score(a="P P P")
    freelance(tmp_path / "suite/2", price=2000)
    result = earnings(score(a="U U U"))
    assert figures(result.table, "earned_usd", "total_usd", "ungraded_usd") == [(1000, 3000, 2000)]
    assert "other runs are left out: 1" in result.notes[-1]


def grade_as(name, tmp_path, store):
    (tmp_path / "work").write_text('{"task_id": "3", "choice": "c"}')
    jobs = read_submissions(tmp_path / "work", find_suite("suite", tmp_path), name)
    enter_jobs(store, jobs, replaced_by(store, jobs))


def test_a_task_repriced_since_outside_work_was_graded_is_named_and_not_counted_twice(score, tmp_path, store):
    grade_as("outsider", tmp_path, store)
    freelance(tmp_path / "suite/2", price=900)
    notes = earnings(score(a="P P P")).notes
    assert notes[:2] == [
        "For a, 3 tasks carry as much information as 2.2 tasks of equal price.",
        "For outsider, 3 tasks carry as much information as 1.5 tasks of equal price.",
    ]
    assert "and another's: 2." in notes[-1]


def test_cost_covers_the_attempts_that_earnings_do_and_says_so(score):
    result = earnings(score(a="PU PU PU"))
    assert figures(result.table, "earned_usd", "cost_usd") == [(2500, 0.15)]
    assert "Cost leaves out ungraded attempts, as earnings do." in result.notes


def test_a_leader_is_named_only_if_the_missing_work_cannot_change_it(score, store):
    [dollars] = compare(match_results(store), score(a="P P F", b="F U P"), "a", "b", "trueskill")
    assert (dollars.difference, dollars.missing_usd, dollars.open) == (3200, 4000, True)
    [dollars] = compare(match_results(store), score(a="P P F", c="F F U"), "a", "c", "trueskill")
    assert (dollars.difference, dollars.missing_usd, dollars.open) == (4100, 900, False)


def test_no_payouts_give_an_empty_table(store):
    assert earnings(job_results(store), "price").table.is_empty()


def test_grading_a_renamed_suite_replaces_it_and_a_namesake_is_refused(tmp_path, store):
    def enter(folder, *names):
        for name in names:
            manager(tmp_path / folder / name)
        (tmp_path / "work").write_text(f'{{"task_id": "{names[0]}", "choice": "b"}}')
        jobs = read_submissions(tmp_path / "work", find_suite(folder, tmp_path), "me")
        enter_jobs(store, jobs, replaced_by(store, jobs))
        return earnings(job_results(store)).table["total_usd"].item()

    assert [enter("v1", "a", "b"), enter("v2", "a", "c"), enter("other", "d")] == [2000, 2000, 3000]
    with pytest.raises(UserError, match="another suite called 'v2'"):
        enter("elsewhere/v2", "e")


def test_criteria_are_not_carried_to_another_installation(tmp_path):
    suite = freelance(tmp_path / "suite/t").parent
    (tmp_path / "moved").symlink_to(sys.prefix)
    program = "import sys, payouts.jobs.job as p, payouts.tasks.suite as s"
    program += ", arena.sandbox.backends.namespaces as n\n"
    program += "print(p.preparation_id(s.find_suite(sys.argv[1]).tasks[0], n.Unshare()))"
    moved = subprocess.check_output([tmp_path / "moved/bin/python", "-c", program, suite], text=True)
    assert len({moved.strip(), preparation_id(find_suite(str(suite)).tasks[0], Unshare())}) == 2
