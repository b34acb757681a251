import os
import time

import pytest

from arena.processes import available_cores, on_own_core, process_pool

pytestmark = pytest.mark.skipif(
    available_cores() < 2 or not hasattr(os, "sched_getaffinity"), reason="it needs Linux and two cores"
)


def cores_seen(meeting, workers):
    """No worker goes on until all have come, so each takes one turn."""
    (meeting / str(os.getpid())).touch()
    while len(list(meeting.iterdir())) < workers:
        time.sleep(0.01)
    with on_own_core():
        during = os.sched_getaffinity(0)
    return during, os.sched_getaffinity(0)


@pytest.fixture
def two_cores():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, two := sorted(cores)[:2])
    yield two
    os.sched_setaffinity(0, cores)


def test_each_worker_has_a_core_of_its_own_for_games_and_all_of_them_otherwise(tmp_path, two_cores):
    with process_pool(2) as pool:
        during, after = zip(*pool.map(cores_seen, [tmp_path] * 2, [2] * 2), strict=True)
    assert sorted(map(list, during)) == [[core] for core in two_cores]
    assert after == ({*two_cores},) * 2


def test_a_pool_that_leaves_cores_free_keeps_to_none(tmp_path, two_cores):
    with process_pool(1) as pool:
        assert pool.submit(cores_seen, tmp_path, 1).result() == ({*two_cores},) * 2
