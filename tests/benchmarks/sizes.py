"""How CPU and memory grow with the size of a repository, and with the length of an attempt."""

import json
import random
import subprocess
import sys
from contextlib import contextmanager
from statistics import median

from tests.benchmarks.attempts import InstantModel, suite
from tests.benchmarks.bench import PRIZEFIGHT, Figure
from tests.support.model_server import calls, says, step

FEW, MANY, WORKERS, REPEATS = 4, 20, 4, 3
WORK = ["ls", "cat total.py", "sed -i s/-/+/ total.py", "git status --short", "python -m pytest -q tests"]
TEST = "from total import total\n\n\ndef test_total():\n    assert total(2, {}) == {}\n"
TASK = {
    "task.toml": 'kind = "freelance"\nprice_usd = 1\ngit = "../../repo"\ncommit = "{commit}"',
    "brief.md": "Make total add.",
    "hidden/tests/test_adds.py": TEST.format(1, 3),
    "solution.patch": "--- a/total.py\n+++ b/total.py\n@@ -1 +1 @@\n-total = lambda a, b: a - b\n"
    "+total = lambda a, b: a + b\n",
}


# A process starts with its parent's peak, so a small one starts the command.
WEIGH = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"""


def weighed_run(bench, folder):
    """Returns the CPU seconds, the peak MiB of the largest process, and the earnings."""
    command = [sys.executable, "-c", WEIGH, PRIZEFIGHT, "run", "--workers", WORKERS, "--format", "json"]
    earnings, _, peak = (cost := bench.run(command, folder)).output.strip().rpartition("\n")
    return cost.cpu_seconds, float(peak), json.loads(earnings)[0]


@contextmanager
def model_that_runs(commands):
    with InstantModel() as model:
        model.respond = lambda path, headers, request: (
            calls(commands[step(request)]) if step(request) < len(commands) else says("Choice: A")
        )
        yield model


def repository(bench, files):
    """Each file has 20 kB of Python."""
    chance, texts = random.Random(0), {"total.py": "total = lambda a, b: a - b\n"}
    for number in range(files):
        lines = (f"value_{line:03} = '{chance.randbytes(12).hex()}'\n" for line in range(513))
        texts[f"part{number // 50}/module{number}.py"] = "".join(lines)
    texts["tests/test_zero.py"] = TEST.format(0, 2)
    folder = bench.folder({f"repo/{path}": text for path, text in texts.items()}) / "repo"
    script = "git init -q; git add -A; git -c user.name=a -c user.email=a@localhost commit -qm a"
    return folder, subprocess.check_output(f"{script}; git rev-parse HEAD", shell=True, cwd=folder, text=True)


def size_of_a_repository(bench):
    def run(repo, commit, attempts):
        folder = suite(bench, model.url, 0, f"attempts = {attempts}")
        (folder / "repo").symlink_to(repo)
        for path, text in TASK.items():
            (file := folder / "tasks/total" / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text.replace("{commit}", commit.strip()))
        *cost, earnings = weighed_run(bench, folder)
        assert earnings["mergeable_usd"] == 1
        return cost

    def measure(files):
        repo = repository(bench, files)
        pairs = [(run(*repo, FEW), run(*repo, MANY)) for _ in range(REPEATS)]
        each = median((many[0] - few[0]) / (MANY - FEW) for few, many in pairs)
        return each, median(many[1] for _, many in pairs), pairs[0][0][0] - FEW * each

    with model_that_runs(WORK) as model:
        large, small = measure(5000), measure(50)
    work = "CPU for an attempt and its grading, on a repository of 100 MB"
    yield Figure.at_most(2, work, "{:.2f} s", large[0], "on 1 MB", small[0])
    yield Figure.at_most(
        2, f"Peak memory for that, with {WORKERS} workers", "{:.0f} MiB", large[1], "on 1 MB", small[1]
    )
    yield Figure(
        "CPU to start that run and prepare its task", f"{large[2]:.1f} s", f"on 1 MB, {small[2]:.1f} s"
    )


def length_of_an_attempt(bench):
    def peak(steps):
        commands = [f"seq {1000 * number} {1000 * number + 300}" for number in range(steps - 1)]
        with model_that_runs(commands) as model:
            folder = suite(bench, model.url, WORKERS, f"[limits]\nsteps = {steps}")
            return weighed_run(bench, folder)[1]

    work = f"Peak memory with {WORKERS} attempts of 400 steps"
    yield Figure.at_most(1.25, work, "{:.0f} MiB", peak(400), "of 10 steps", peak(10))
