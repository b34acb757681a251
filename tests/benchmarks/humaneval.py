"""The CPU that `grade` takes on HumanEval, against the official harness."""

import json
from statistics import median

from arena.files.rows import read_values
from tests.benchmarks.bench import PRIZEFIGHT, Figure

REPEATS, SAMPLES = 3, 10
# Its limit is on the clock, so at 3 seconds a busy machine makes it fail right answers.
OFFICIAL = """from human_eval.evaluation import evaluate_functional_correctness as evaluate
print(evaluate("samples.jsonl", [1], timeout=60)["pass@1"])"""


def samples(source):
    """Half of each task's samples are right. No two are the same."""
    for _, row in read_values(source, "task_id"):
        for number in range(SAMPLES):
            body = row["canonical_solution"] if number % 2 else "    return\n"
            yield json.dumps({"task_id": row["task_id"], "completion": f"    sample = {number}\n{body}"})


def cpu_of_grading(bench):
    """Prizefight starts with no database each time, so it also pays for proving each task."""
    [source] = bench.peers.parent.glob("lib/*/site-packages/human_eval/data/HumanEval.jsonl.gz")
    folder = bench.folder({"samples.jsonl": "\n".join(samples(source))})
    bench.run([PRIZEFIGHT, "tasks", "import", "humaneval", source, "suite"], folder)

    def compare():
        grade = "grade", folder / "suite", folder / "samples.jsonl", "--as", "model", "--format", "json"
        ours = bench.run([PRIZEFIGHT, *grade])
        theirs = bench.run([bench.peers / "python", "-c", OFFICIAL], folder)
        assert abs(json.loads(ours.output)[0]["pass_rate"] - float(theirs.output.split()[-1])) < 1e-6
        return ours.cpu_seconds, theirs.cpu_seconds

    own, peer = map(median, zip(*(compare() for _ in range(REPEATS)), strict=True))
    work = f"CPU to grade HumanEval, with {SAMPLES} samples a task"
    yield Figure.at_most(0.5, work, "{:.1f} s", own, "`human-eval`", peer)
