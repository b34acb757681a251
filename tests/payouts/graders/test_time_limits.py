"""Work fails for lack of time only if that is its own doing."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena.errors import InfrastructureError
from arena.files.tree import text_file
from arena.processes import available_cores
from arena.sandbox.shell import Shell
from payouts.graders.interface import Submission
from payouts.graders.registry import grader_for
from payouts.tasks.suite import find_suite
from tests.support.command import descendants, wait_until
from tests.support.counting import Counting
from tests.support.tasks import FIXED, HIDDEN, freelance

SPIN = "python -c 'import time\nwhile time.process_time() < 0.3: pass'"
SLEEPS = "import os, time\ntime.sleep(100 * (os.environ['RUN'] in {}))\n"
LATE = "def test_quick():\n    import os\n    assert os.environ['RUN'] not in {}, 'It timed out.'\n"


def graded(folder, sandbox, more):
    """Grades the solution. Runs 1 to 3 of the tests prepare the task."""
    task = freelance(folder / "t", "test_minutes = 0.05", **{"hidden/tests/test_signs.py": HIDDEN + more})
    grader = grader_for(find_suite(str(task.parent)).tasks[0], Counting(sandbox), None)
    return grader.grade(Submission({**grader.given, "calc.py": text_file(FIXED)}), grader.prepare())


@pytest.mark.slow
@pytest.mark.parametrize("trouble", [SLEEPS, LATE])
def test_a_time_out_counts_only_if_it_happens_again(tmp_path, sandbox, trouble):
    assert graded(tmp_path, sandbox, trouble.format(["4"])).passed


@pytest.mark.slow
def test_work_stays_ungraded_if_the_solution_runs_out_of_time_too(tmp_path, sandbox):
    with pytest.raises(InfrastructureError, match="its own solution runs out of time too"):
        graded(tmp_path, sandbox, SLEEPS.format([*"4567"]))


def test_waiting_for_a_core_does_not_use_up_the_time(sandbox):
    rival, core = Shell(sandbox), min(os.sched_getaffinity(0))
    with rival, Shell(sandbox) as shell:
        rival.run(
            f"for n in $(seq 7); do timeout 20 taskset -c {core} sh -c 'while :; do :; done' & done", 60
        )
        assert shell.run(f"taskset -c {core} nice -n 3 {SPIN}", 0.5).killed_for == "time"
        assert shell.run_fairly(f"taskset -c {core} {SPIN}", 1).killed_for is None
        assert shell.run_fairly("sleep 100", 0.2).killed_for == "time"


def test_a_suspended_machine_does_not_use_up_the_time(sandbox):
    others = descendants(os.getpid())
    with Shell(sandbox) as shell:
        started = descendants(os.getpid()) - others

        def suspend():
            pids = started | wait_until(lambda: descendants(os.getpid()) - others - started)
            for each in (signal.SIGSTOP, signal.SIGCONT):
                for pid in pids & descendants(os.getpid()):
                    os.kill(pid, each)
                time.sleep(3 * (each == signal.SIGSTOP))

        (thread := threading.Thread(target=suspend)).start()
        began = time.monotonic()
        result = shell.run("for n in 1 2 3 4 5; do sleep 0.1; done", 2.5)
        took = time.monotonic() - began
        thread.join()
    assert result.killed_for is None and result.seconds < 2.5 < took


def test_no_more_commands_decide_results_at_once_than_there_are_cores(sandbox):
    def span(_):
        with Shell(sandbox) as shell:
            return [*map(float, shell.run_fairly("date +%s.%N; sleep 0.2; date +%s.%N", 60).output.split())]

    with ThreadPoolExecutor(wide := available_cores() + 3) as pool:
        spans = [*pool.map(span, range(wide))]
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) <= available_cores()
