import pytest

from arena.errors import InfrastructureError
from arena.processes import CappedWorkers

WORKER = """
import os

def results(code):
    yield os.getpid()
    exec(code)
    yield "done"
"""


@pytest.fixture
def workers(tmp_path, monkeypatch):
    (tmp_path / "example.py").write_text(WORKER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    workers = CappedWorkers("example", "runs examples")
    yield workers
    workers.close()


def test_a_worker_is_reused(workers):
    pid, last = workers.run("pass", 10)
    assert (last, workers.run("pass", 10)) == ("done", [pid, "done"])


@pytest.mark.parametrize("code", ["while True: pass", "1 / 0"])
def test_a_worker_that_hangs_or_crashes_gives_its_earlier_results_and_is_replaced(workers, code):
    assert len(workers.run(code, 0.1)) == 1
    assert len(workers.run("pass", 10)) == 2


def test_a_killed_worker_is_not_the_fault_of_its_input(workers):
    with pytest.raises(InfrastructureError, match="runs examples was stopped"):
        workers.run("os.kill(os.getpid(), 9)", 10)
