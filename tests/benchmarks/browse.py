"""Times the real `prizefight browse` on a pseudo-terminal, over 100,000 stored attempts and over 100.

    python -m tests.benchmarks.browse FOLDER [RUNS]

The stores are made in FOLDER the first time. Each figure is the median of the runs, from the key to the
arrival of the text that it leads to. On a busy machine only the CPU times, and so the ratios, mean much.
"""

import fcntl
import os
import pty
import random
import select
import struct
import subprocess
import sys
import termios
import time
from itertools import combinations
from pathlib import Path
from statistics import median

from sqlalchemy import insert

from arena.results.edits import record_edits
from arena.store.database import Store
from arena.store.tables import AttemptRow, ChargeRow, JobRow, RoundRow, TaskRow, VerdictRow
from tests.tui.stock import Stock, entrant

NAMES = [f"model-{number}" for number in range(8)]
ROUNDS, CALLS = 15, 10  # of a match, and of an attempt
COLUMNS, LINES = 200, 50
STEPS = [  # what is done, its keys, and text that only its answer holds
    ("the first screen", "", "Mergeable"),
    ("the standings", "2", "chance of being the best"),
    ("down a row", "j", "2 of "),
    ("an entrant's matches", "\r", "Against"),
    ("down a row, with its causes", "j", "2 of "),
    ("a match", "\r", "by round"),
    ("a round", "\r", "Forfeits"),
    ("its diff", "2", "@@"),
    ("its transcript", "3", "Reasoning"),
    ("its games", "4", "Ending"),
    ("a replay", "\r", "paused"),
    ("a step", "l", "2 of "),
    ("back", "\x7f", "Ending"),
    (None, "\x7f", "by round"),
    (None, "\x7f", "Against"),
    (None, "\x7f", "TrueSkill"),
    ("the matrix", "v", "drew and lost"),
    ("one objective", "o", "battlesnake"),
    ("the history", "v", "After the last"),
    ("the code's health", "v", "Erosion"),
    ("the earnings", "3", "On similar tasks"),
    ("the grid of tasks", "4", "Price"),
    ("its last row", "G", "last-task"),
    ("a task", "\r", "turn green"),
    (None, "\x7f", "Price"),
    ("the live tab", "6", "No run is going"),
    ("the losses", "5", "Dollars lost"),
    ("the trends", "v", "Comebacks"),
    ("the trends by round", "v", "by round"),
    ("the scorecard", "v", "Nudges"),
]


def fill(store, lineups, tasks):
    """One match and one job are stored as a run would store them, and the rest are copies of their rows."""
    stock, chance = Stock(store), random.Random(1)
    first, *matches = stock.schedule(*lineups, rounds=ROUNDS)
    stock.finish(first, 0)
    job_id = stock.job(NAMES[0], "first-task", 250, False)
    with store.session() as session:
        job, played = session.get(JobRow, job_id), session.get(RoundRow, (first.id, 1))
        task, verdict = session.get(TaskRow, job.task_id), session.get(VerdictRow, job_id)
        tries = [
            session.get(AttemptRow, 2 * number + 1).model_dump(exclude={"id"}) for number in range(ROUNDS)
        ]
        rounds = [played.model_dump(), played.model_dump() | {"winner": 1, "wins": [0, 4], "places": [1, 0]}]
        rows = {table: [] for table in (TaskRow, JobRow, VerdictRow, RoundRow, AttemptRow)}
        for match in matches:
            for number, tried in enumerate(tries, start=1):
                rows[RoundRow].append(
                    rounds[chance.random() < 0.45] | {"match_id": match.id, "number": number}
                )
                rows[AttemptRow] += [
                    tried | {"work_id": f"{match.id}{number}{side}", "entrant_id": id, "match_id": match.id}
                    for side, id in enumerate(who.id for who in match.entrants)
                ]
        entrants = [entrant(name).id for name in sorted({name for lineup in lineups for name in lineup[:2]})]
        for number in range(tasks):
            name = "last-task" if number == tasks - 1 else f"job-{number}"
            rows[TaskRow].append(task.model_dump() | {"id": name, "name": name})
            for who in entrants:
                id = f"{name}{who}"
                rows[JobRow].append(job.model_dump() | {"id": id, "task_id": name, "entrant_id": who})
                rows[VerdictRow].append(
                    verdict.model_dump() | {"job_id": id, "passed": chance.random() < 0.4}
                )
                rows[AttemptRow].append(tries[0] | {"work_id": id, "entrant_id": who, "match_id": None})
        for table, values in rows.items():
            session.connection().execute(insert(table), values)
        stored = 2 * ROUNDS + 1
        for start in range(stored + 1, stored + 1 + len(rows[AttemptRow]), 5000):
            ids = range(start, min(start + 5000, stored + 1 + len(rows[AttemptRow])))
            charge = {"nanos": 10**7, "input_tokens": 9000, "output_tokens": 300}
            session.connection().execute(
                insert(ChargeRow), [charge | {"attempt_id": id} for id in ids] * CALLS
            )
            session.connection().exec_driver_sql(
                "INSERT INTO event (attempt_id, number, data) SELECT attempt.id, number, data "
                "FROM attempt, event WHERE attempt_id = 1 AND attempt.id BETWEEN ? AND ?",
                (ids[0], ids[-1]),
            )
    record_edits(store)
    print(f"{store.folder}: {stored + len(rows[AttemptRow]):,} attempts", file=sys.stderr)


def cpu_seconds(pid):
    return (
        sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
    )


def answer(terminal, pid, keys, text):
    """The seconds until anything was drawn and until the text was, and the CPU time that the latter took."""
    seen, first, started, cpu = b"", None, time.perf_counter(), cpu_seconds(pid)
    os.write(terminal, keys.encode())
    while text.encode() not in seen:
        assert select.select([terminal], [], [], 60)[0], f"{text!r} never came: {seen[-300:]!r}"
        seen += os.read(terminal, 2**16)
        first = first or time.perf_counter()
    took = first - started, time.perf_counter() - started, cpu_seconds(pid) - cpu
    while select.select([terminal], [], [], 0.4)[0]:
        os.read(terminal, 2**16)
    return took


def tour(folder):
    terminal, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", LINES, COLUMNS, 0, 0))
    environment = {**os.environ, "PRIZEFIGHT_DATA": str(folder), "TERM": "xterm-256color"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed copy is compiled
    command = [sys.executable, "-P", "-m", "tui.cli", "browse"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as browser:
        try:
            return {name: answer(terminal, browser.pid, keys, text) for name, keys, text in STEPS}
        finally:
            browser.kill()


def main(folder, count=5):
    pairs = [(*pair, game) for game in ("battlesnake", "gomoku") for pair in combinations(NAMES, 2)]
    sizes = {"large": (pairs * 48, 2420), "small": ([pairs[0], pairs[0], pairs[28]], 5)}
    for size, contents in sizes.items():
        if not (folder / size).exists():
            fill(Store(folder / size), *contents)
    runs = [{size: tour(folder / size) for size in sizes} for _ in range(count)]
    print(f"{'ms':30}{'answered':>10}{'complete':>10}{'CPU':>10}{'with 100':>10}{'ratio':>7}")
    for name in filter(None, runs[0]["large"]):
        (first, whole, cpu), (*_, small) = (
            [1000 * median(run[size][name][part] for run in runs) for part in range(3)] for size in sizes
        )
        print(f"{name:30}{first:10.0f}{whole:10.0f}{cpu:10.0f}{small:10.0f}{cpu / small:7.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
