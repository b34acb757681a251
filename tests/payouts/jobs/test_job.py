from dataclasses import replace

import pytest

from arena.errors import InfrastructureError
from arena.files.tree import text_file
from arena.run.engine import RunSettings, start_engine
from arena.store.tables import InspectionRow
from payouts.graders.interface import OutsideWork
from payouts.graders.tests import TestsGrader
from payouts.graders.verdict import Verdict, load_verdict, save_verdict
from payouts.jobs.job import OutsideJob
from payouts.jobs.schedule import enter_jobs, job_errors, prepare
from payouts.tasks.suite import find_suite
from tests.support.tasks import freelance


@pytest.fixture
def job(tmp_path, store):
    freelance(tmp_path / "suite/sums")
    suite = find_suite("suite", tmp_path)
    [job] = enter_jobs(
        store, [OutsideJob(suite, suite.tasks[0], 1, "ada", OutsideWork("patch", "no patch at all"))]
    )
    return job


def test_the_verdict_that_is_stored_first_stands(store, job):
    first, second = Verdict(False, "one worker's"), Verdict(True, "another's")
    for verdict in (first, second):
        with store.session() as session:
            assert save_verdict(session, job.id, verdict) == first


def test_a_stored_verdict_is_the_one_that_is_inspected(store, sandbox, job):
    base = job.task.repo.read()
    swallows = "def add(a, b):\n    try:\n        return a + b\n    except Exception:\n        pass\n"
    with store.session() as session:
        save_verdict(
            session, job.id, Verdict(True, "paid", None, base, {**base, "calc.py": text_file(swallows)})
        )
    with start_engine(store, sandbox, {}, RunSettings(workers=1)) as engine:
        assert engine.run([job]) == [None]
    with store.session() as session:
        assert load_verdict(session, job.id).reason == "paid"
        assert [file for _, file, *_ in session.get_one(InspectionRow, job.id).findings] == ["calc.py"]


def test_a_task_that_cannot_be_prepared_affects_only_the_jobs_that_wait_for_it(
    store, sandbox, job, monkeypatch
):
    def unprepared(self):
        raise InfrastructureError("No image.")

    monkeypatch.setattr(TestsGrader, "prepare", unprepared)
    others = [replace(job, name=name) for name in ("bo", "cy")]  # as from an earlier `grade`
    enter_jobs(store, others)
    with store.session() as session:
        save_verdict(session, others[0].id, Verdict(False, "graded"))
    with start_engine(store, sandbox, {}, RunSettings(workers=1)) as engine:
        assert prepare(engine, [job], lambda: None) == []
    assert job_errors(store, [job]) == ["sums: No image."]
    enter_jobs(store, [job])
    assert job_errors(store, [job, *others]) == []
