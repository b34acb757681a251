import os
import sys
import time

import pytest

from arena.files.tree import text_file
from arena.processes import available_cores, own_core, process_pool
from objectives.gomoku import gomoku

pytestmark = pytest.mark.skipif(
    available_cores() < 2 or sys.platform != "linux", reason="it needs Linux and two cores"
)


def core_after_meeting(meeting):
    """Neither worker goes on until both have come, so each takes one turn."""
    (meeting / str(os.getpid())).touch()
    while len(list(meeting.iterdir())) < 2:
        time.sleep(0.01)
    return own_core()


@pytest.fixture
def two_cores():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, two := sorted(cores)[:2])
    yield two
    os.sched_setaffinity(0, cores)


def test_each_worker_has_a_core_of_its_own(tmp_path, two_cores):
    with process_pool(2) as pool:
        assert sorted(pool.map(core_after_meeting, [tmp_path] * 2)) == two_cores


def test_a_pool_that_leaves_cores_free_keeps_to_none(two_cores):
    with process_pool(1) as pool:
        assert pool.submit(own_core).result() is None


def test_a_bots_clock_keeps_to_one_core_and_the_bot_does_not(sandbox, two_cores):
    if sandbox.installation.image:
        pytest.skip("an engine decides a container's cores")
    counts = "import os\nraise ValueError([len(os.sched_getaffinity(pid)) for pid in (1, 0)])"
    with process_pool(2) as pool:
        reason = pool.submit(gomoku.check, sandbox, {"main.py": text_file(counts)}).result()
    assert reason.endswith("ValueError: [1, 2]")
