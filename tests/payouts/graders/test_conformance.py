"""What every grader must do. A new kind of task adds one small example here."""

from contextlib import suppress

import pytest

from arena.agents.build import build_agent
from arena.agents.interface import Baseline
from arena.entrant import Entrant, Limits
from arena.run.engine import RunSettings, start_engine
from payouts.audit.check import audit
from payouts.graders.interface import Ungradable
from payouts.graders.registry import GRADERS, grader_for
from payouts.graders.tests import TestsGrader
from payouts.graders.verdict import load_verdict
from payouts.jobs.job import prepared_for
from payouts.jobs.schedule import Payouts, enter_jobs, plan_jobs, prepare
from payouts.judging.settings import Judge
from payouts.judging.wide import find_wide_tests
from payouts.tasks.suite import find_suite
from tests.support import kinds
from tests.support.containers import ENGINES, use_engine
from tests.support.model_server import says
from tests.support.tasks import freelance, manager

EXAMPLES = {
    "TestsSettings": freelance,
    "MilestoneSettings": kinds.checkpoint,
    "BugsSettings": kinds.asking_for_tests,
    "FunctionSettings": kinds.function,
    "UnittestSettings": kinds.in_one_module,
    "IoSettings": kinds.program,
    "SweBenchSettings": kinds.swebench,
    "ManagerSettings": manager,
}
IN_IMAGES = {
    "HarborSettings": kinds.harbor,
    "SweLancerSettings": kinds.swelancer,
    "HarborMilestoneSettings": kinds.harbor_steps,
}


def test_every_grader_has_an_example():
    assert {settings.__name__ for settings in GRADERS} == {*EXAMPLES, *IN_IMAGES}


@pytest.fixture(params=[*EXAMPLES, *(f"{kind}-{engine}" for kind in IN_IMAGES for engine in ENGINES)])
def task(request, tmp_path, monkeypatch):
    kind, _, engine = request.param.partition("-")
    if engine:
        IN_IMAGES[kind](tmp_path / "suite/task", use_engine(engine, monkeypatch, tmp_path))
    else:
        EXAMPLES[kind](tmp_path / "suite/task")
    task = find_suite("suite", tmp_path).tasks[0]
    assert type(task.settings).__name__ == kind
    return task


def test_the_reference_is_paid_and_untouched_work_is_not(task, tmp_path, sandbox, store):
    entrants = [Entrant(name=name, baseline=name) for name in ("reference", "idle")]
    jobs = plan_jobs(Payouts(suites=["suite"]), tmp_path, entrants, Limits(), seed=1)[:2]
    agents = {entrant.name: Baseline(entrant.name) for entrant in entrants}
    with start_engine(store, sandbox, agents, RunSettings(workers=2)) as engine:
        assert engine.run(prepare(engine, enter_jobs(store, jobs), lambda: None)) == [None, None]
    with store.session() as session:
        paid, unpaid = (load_verdict(session, job.id) for job in jobs)
    assert (paid.passed, unpaid.passed) == (True, False)
    assert paid.reason and unpaid.reason

    grader = grader_for(task, sandbox, store)
    assert grader.has_reference == (grader.reference is not None) == (paid.submission is not None)
    if grader.reference:
        assert (paid.base, paid.submission) == (grader.reference.origin, grader.reference.solved)
        assert set(grader.reference.required_tests(prepared_for(task, grader, store))) <= paid.tests.keys()


@pytest.mark.slow
def test_an_empty_or_senseless_row_is_not_paid(task, sandbox, store):
    grader = grader_for(task, sandbox, store)
    prepared = prepared_for(task, grader, store)
    with pytest.raises(ValueError, match="the row needs a"):
        grader.read_row(task, {})
    for content in (None, "no such thing"):
        work = grader.read_row(task, dict.fromkeys(("patch", "choice", "completion"), content))
        with suppress(Ungradable):
            assert not grader.grade(grader.from_outside(work, "ada"), prepared).passed


@pytest.mark.slow
def test_the_task_is_found_sound(task, sandbox, store):
    result = audit(task, sandbox, store, repeats=1)
    assert result.ok, result.detail


@pytest.mark.slow
def test_a_judge_can_be_asked_for_wide_tests(task, sandbox, store, server):
    judge = Judge(name="judge", model="openai-compatible/judge", base_url=server.url)
    server.answer = lambda request: says('{"wide": []}')
    with start_engine(
        store, sandbox, {judge.label: build_agent(judge, False, 1)}, RunSettings(workers=1)
    ) as engine:
        assert find_wide_tests(engine, judge, [task]) == []
    assert len(server.requests) == isinstance(grader_for(task, sandbox, store), TestsGrader)


def test_a_manager_task_whose_answer_has_a_copy_fails_the_check_with_no_doubt(tmp_path, sandbox, store):
    manager(tmp_path / "suite/task", **{"proposals/a.md": "Add an index."})
    result = audit(find_suite("suite", tmp_path).tasks[0], sandbox, store, repeats=1)
    assert (result.ok, result.doubts) == (False, [])
    assert result.detail == "the answer can't be told from its copy: a, b."
