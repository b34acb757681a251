"""Milestones: read, chained, paid and counted."""

import json
import pickle

import numpy as np
import pytest

from arena.entrant import Entrant, Limits
from arena.errors import UserError
from arena.files.tree import File, read_folder
from arena.tournament.outcomes import match_results
from payouts.graders.interface import Submission
from payouts.graders.registry import grader_for
from payouts.graders.verdict import Verdict, save_verdict
from payouts.jobs.schedule import Payouts, enter_jobs, plan_jobs
from payouts.results.comparison import compare
from payouts.results.earnings import earnings, job_results
from payouts.results.intervals import least_share, paired_difference
from payouts.tasks.sources import without_tasks
from payouts.tasks.suite import find_suite
from payouts.tasks.task import BrokenTask
from tests.support.kinds import checkpoint, patch
from tests.support.model_server import calls, fails, says, step
from tests.support.tasks import freelance, read_submissions, write


def tasks(folder):
    return find_suite(str(folder.parent)).tasks


def test_the_first_milestone_starts_from_what_its_image_holds(tmp_path):
    folder = checkpoint(tmp_path / "calc", **{"task.toml": 'kind = "checkpoint"\nimage = "localhost/shop"'})
    assert {task.repo for task in tasks(folder)} == {None}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"task.toml": 'kind = "checkpoint"\nprice_usd = 5'},
            "task.toml:2: price_usd: a checkpoint task has no",
        ),
        ({"task.toml": 'kind = "checkpoints"'}, "Did you mean 'checkpoint'?"),
        ({"milestones/2-double/task.toml": ""}, "2-double/task.toml: price_usd: this key is missing"),
        ({"milestones/2-double/solution.patch": None}, "2-double/solution.patch: No such file"),
        ({"milestones/last/brief.md": "More."}, "last: start the folder's name with its place"),
        ({"milestones/02-again/brief.md": "More."}, "02-again has the same number"),
        ({"solution.patch": ""}, "each milestone has its own solution"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, files, message):
    with pytest.raises(UserError) as caught:
        tasks(checkpoint(tmp_path / "calc", **files))
    assert message in str(caught.value)


def test_two_tasks_cannot_share_an_id(tmp_path):
    freelance(tmp_path / "other", 'id = "calc"')
    with pytest.raises(UserError, match="the id 'calc' is that of"):
        tasks(checkpoint(tmp_path / "calc"))


def test_a_milestone_has_what_came_before_it_and_nothing_later(tmp_path):
    first, second, third = tasks(checkpoint(tmp_path / "calc"))
    assert [task.name for task in (first, second, third)] == ["calc/1-add", "calc/2-double", "calc/10-negate"]
    assert [*second.hidden] == ["tests/test_add.py", "tests/test_double.py"]
    assert "add(" in second.brief and "double(" in second.brief and "negate" not in second.brief
    assert not [path for path in without_tasks(read_folder(tmp_path)) if "milestones" in path]


def test_editing_a_milestone_renews_it_and_the_later_ones(tmp_path):
    before = tasks(checkpoint(tmp_path / "a/calc"))
    after = tasks(checkpoint(tmp_path / "b/calc", **{"milestones/2-double/solution.patch": "other"}))
    assert [old.id == new.id for old, new in zip(before, after, strict=True)] == [True, False, False]


def test_each_attempt_continues_its_own(tmp_path):
    checkpoint(tmp_path / "suite/calc")
    entrants = [Entrant(name=name, baseline="idle") for name in "ab"]
    jobs = plan_jobs(Payouts(suites=["suite"], attempts=2), tmp_path, entrants, Limits(), 1)
    for job in pickle.loads(pickle.dumps(jobs)):
        own = [each.id for each in jobs if (each.entrant, each.number) == (job.entrant, job.number)]
        assert [each.id for each in job.earlier] == own[: len(job.task.earlier)]


def test_work_made_elsewhere_depends_on_its_earlier_lines(tmp_path):
    def read(**patches):
        lines = [{"task_id": f"calc/{name}", "patch": patch} for name, patch in patches.items()]
        (tmp_path / "w.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return read_submissions(tmp_path / "w.jsonl", find_suite(str(tmp_path / "suite")), "me")

    checkpoint(tmp_path / "suite/calc")
    assert read(**{"2-double": "x", "1-add": "a"})[1].id != read(**{"1-add": "b", "2-double": "x"})[1].id
    with pytest.raises(UserError, match="calc/2-double has more lines than calc/1-add"):
        read(**{"2-double": "x"})


def test_milestones_count_once_in_the_total_and_as_one_task_in_the_intervals(tmp_path, store):
    checkpoint(tmp_path / "suite/calc")
    entrants = [Entrant(name=name, baseline="idle") for name in "ab"]
    for job in enter_jobs(store, plan_jobs(Payouts(suites=["suite"]), tmp_path, entrants, Limits(), 1)):
        with store.session() as session:
            save_verdict(session, job.id, Verdict(job.entrant.name == "a", ""))
    best = earnings(job_results(store)).table.row(0, named=True)
    assert (best["earned_usd"], best["total_usd"], best["effective_tasks"]) == (700, 700, 1)
    assert best["low_usd"] == 700 * 0.025  # Clopper–Pearson for one of one
    [lead] = compare(match_results(store), job_results(store), "a", "b", "trueskill")
    assert lead.difference == 700 and not lead.significant and "as informative as 1.0" in lead.basis


@pytest.mark.parametrize("count", [3, 12, 60])
def test_the_intervals_cover_milestones_that_share_a_fate(count):
    """One entrant finishes half of all tasks and another 30%. A task that is not finished stops early."""
    dice, steps, hits = np.random.default_rng(1), np.array([1.0, 1, 2, 2, 3, 3]), []
    truth, lead = 0.5 + 0.5 / 24, 0.2 * (1 - 1 / 24)
    for _ in range(400):
        sizes = 125 * 2.0 ** dice.integers(0, 4, count)
        prices, wholes = np.outer(sizes, steps).ravel(), np.repeat(sizes * steps.sum(), 6)
        reached = np.where(dice.random((2, count)) < [[0.5], [0.3]], 6, dice.integers(0, 2, (2, count)))
        mine, theirs = (np.arange(6) < reached[..., None]).reshape(2, -1).astype(float)
        for given in (wholes, None):
            low, high = least_share(prices, mine, given), 1 - least_share(prices, 1 - mine, given)
            least, most = paired_difference(prices, mine, theirs, given)
            hits.append((low <= truth <= high, least <= lead <= most))
    pooled, as_if_independent = np.mean(hits[::2], axis=0), np.mean(hits[1::2], axis=0)
    assert min(pooled) >= 0.95 and max(as_if_independent) < 0.8, (pooled, as_if_independent)


def test_the_bundled_solutions_add_up_to_code_that_passes_every_hidden_test(sandbox):
    milestones = find_suite("checkpoints").tasks
    assert [task.settings.price_usd for task in milestones] == [750, 1000, 1500, 2000]
    last = grader_for(milestones[-1], sandbox, None)
    report = last._run(last._test_run, last.solved)
    assert [result.outcome for result in report.tests.values()] == ["passed"] * 97


# It does the second milestone during the first, and breaks the first during the third.
WORK = {
    1: "printf 'add = lambda a, b: a + b\\ndouble = lambda a: 2 * a\\n' > calc.py",
    2: "cat calc.py; find /workspace -type f -not -path '*/.git/*'",
    3: "printf 'negate = lambda a: -a\\nadd = None\\n' >> calc.py",
}


@pytest.mark.slow
def test_an_outage_leaves_later_milestones_ungraded_and_the_next_run_goes_on(prizefight, server):
    def milestone(request):
        return request["messages"][1]["content"].count("# Milestone")

    def work(request):
        return says("Done.") if step(request) else calls(WORK[milestone(request)])

    checkpoint(prizefight.folder / "suite/calc")
    idle = '[[entrants]]\nname = "idle"\nbaseline = "idle"\n'
    prizefight.configure(f'retry_minutes = 0\n{server.entrant("model")}{idle}[payouts]\nsuites = ["suite"]')
    server.answer = lambda request: fails(503) if milestone(request) == 2 else work(request)
    rows = json.loads(prizefight("run", "--format", "json", exit=1).stdout)
    assert [(row["earned_usd"], row["ungraded_usd"]) for row in rows] == [(100, 600), (0, 0)]
    assert {*map(milestone, server.requests)} == {1, 2}

    server.answer, server.requests = work, []
    prizefight("run")
    assert {*map(milestone, server.requests)} == {2, 3}
    seen = str([request for request in server.requests if milestone(request) == 2][-1])
    assert "double = lambda" in seen  # its own code, which no solution has
    assert "test_add" not in seen and "negate" not in seen
    rows = [row for row in prizefight.json("milestones") if row["entrant"] == "model"]
    assert [(row["passed"], row["lines"]) for row in rows] == [(True, 2), (True, 2), (False, 4)]


def test_a_milestone_that_an_earlier_solution_meets_is_still_graded(tmp_path, sandbox):
    one, both = "def one():\n    return 1\n", "def one():\n    return 1\ndef two():\n    return 2\n"
    files = {"task.toml": 'kind = "checkpoint"', "repo/calc.py": "pass\n"}
    for number, fact in enumerate(["calc.one() == 1", "calc.two() == 2", "calc"], start=1):
        files |= {
            f"milestones/{number}/task.toml": "price_usd = 1",
            f"milestones/{number}/brief.md": f"Make `{fact}` true.",
            f"milestones/{number}/hidden/test_{number}.py": f"import calc\ndef test_it(): assert {fact}\n",
            f"milestones/{number}/solution.patch": patch("calc.py", "pass\n", both) if number == 1 else "",
        }
    _, second, third = (grader_for(task, sandbox, None) for task in tasks(write(tmp_path / "s/t", files)))
    criteria = second.prepare()
    paid = [second.grade(Submission({"calc.py": File(code.encode())}), criteria) for code in (one, both)]
    assert [verdict.passed for verdict in paid] == [False, True]
    with pytest.raises(BrokenTask, match="no test fails untouched"):
        third.prepare()
