"""The CPU and the memory that attempts take, against an instant model on loopback."""

import re
import threading
from pathlib import Path
from statistics import median

from tests.benchmarks.bench import PRIZEFIGHT, Figure
from tests.support.command import descendants
from tests.support.model_server import Handler, ModelServer, calls, says, step

STEPS, TASKS, REPEATS = 11, 20, 3
FEW, MANY = 10, 256
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"  # how mini-swe-agent is ended
CONFIG = """
[[entrants]]
name = "instant"
model = "deepseek/deepseek-chat"
base_url = "{url}"
stream = false
concurrency = {count}

[payouts]
suites = ["tasks/"]
"""


class Lasting(Handler):
    protocol_version = "HTTP/1.1"  # as providers do, it keeps connections open
    disable_nagle_algorithm = True


class InstantModel(ModelServer):
    """It has each attempt echo ten numbers, and then finish."""

    def __init__(self, before_finishing=lambda: None):
        super().__init__()
        self.RequestHandlerClass, self.before_finishing = Lasting, before_finishing

    def respond(self, path, headers, request):
        if (number := step(request)) < STEPS - 1:
            response = calls(f"echo {number}")
        else:
            self.before_finishing()
            response = calls(SUBMIT) if SUBMIT in str(request["messages"][:2]) else says("Choice: A")
        response.body |= {"id": "reply", "object": "chat.completion", "created": 0, "model": request["model"]}
        response.body["usage"]["total_tokens"] = 110
        return response


def suite(bench, url, count, more=""):
    """Manager tasks, because the peers grade nothing and these take no work to grade."""
    files = {"prizefight.toml": CONFIG.format(url=url, count=count or FEW) + more}
    for number in range(count):
        task = {
            "task.toml": 'kind = "manager"\nprice_usd = 1\nanswer = "a"',
            "brief.md": f"Count to {number}.",
        }
        task |= {"proposals/a.md": "Upwards.", "proposals/b.md": "Downwards."}
        files |= {f"tasks/{number}/{path}": text for path, text in task.items()}
    return bench.folder(files)


def cpu_of_a_step(bench):
    def ours(url, count):
        return bench.run([PRIZEFIGHT, "run", "--workers", 1], suite(bench, url, count))

    def theirs(url, count):
        return bench.run(bench.peer("mini_tasks.py", url, count))

    def cpu_seconds(harness, count):
        with InstantModel() as model:
            cost = harness(model.url, count)
        assert len(model.requests) == count * STEPS
        return cost.cpu_seconds

    def milliseconds(harness):
        return 1000 * (cpu_seconds(harness, 1 + TASKS) - cpu_seconds(harness, 1)) / (TASKS * STEPS)

    for harness in (ours, theirs):
        cpu_seconds(harness, 1)  # which leaves bytecode
    own, peer = map(
        median, zip(*((milliseconds(ours), milliseconds(theirs)) for _ in range(REPEATS)), strict=True)
    )
    work = "CPU for one agent step, children included"
    yield Figure.at_most(0.5, work, "{:.1f} ms", own, "mini-swe-agent", peer)


def mebibytes(pid, file, field):
    return (
        int(re.search(rf"^{field}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE)[1]) / 1024
    )


def memory_in_flight(bench):
    def held(harness, count):
        """The main process's peak, and all its descendants' share, once every attempt is at its last call."""
        pids, sizes = [], []

        def weigh():
            shares = (mebibytes(pid, "smaps_rollup", "Pss") for pid in descendants(pids[0]))
            sizes.extend([mebibytes(pids[0], "status", "VmHWM"), sum(shares)])

        with InstantModel(threading.Barrier(count, weigh, timeout=500).wait) as model:
            bench.run(*harness(model.url, count), started=pids.append)
        assert len(model.requests) == count * STEPS
        return sizes

    def ours(url, count):
        return [PRIZEFIGHT, "run", "--workers", count], suite(bench, url, count)

    def theirs(url, count):
        return bench.peer("inspect_tasks.py", url, count), None

    few, many, peer = held(ours, FEW), held(ours, MANY), sum(held(theirs, FEW))
    work, own = f"Memory with {FEW} attempts in flight, sandboxes included", sum(few)
    yield Figure(
        work, f"{own:.0f} MiB", f"Inspect, {peer:.0f} MiB", f"{own / peer:.2f}", "under 1", own < peer
    )
    main, sandbox = ((more - less) / (MANY - FEW) for less, more in zip(few, many, strict=True))
    work = f"Memory for each further attempt, up to {MANY}"
    own = f"{main:.2f} MiB in the main process, {sandbox:.1f} in its sandbox"
    yield Figure(work, own, "", "", "under 2 MiB in the main process", main < 2)
