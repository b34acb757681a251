"""What games cost, with every bot in a sandbox of its own."""

import json
import os
from pathlib import Path
from statistics import fmean, median

from arena.files.tree import text_file
from arena.processes import available_cores, process_pool
from arena.sandbox.backends.registry import choose_sandbox
from arena.tournament.round import RoundRunner
from objectives.gomoku import gomoku
from tests.benchmarks.bench import PRIZEFIGHT, Figure, clock

OFFICIAL_MICROSECONDS = (
    1500  # measured once, as docs/internals/benchmarks.md describes: the engine is not on PyPI
)
ROUNDS, MOVE_GAMES, CORE_GAMES, REPEATS = 50, 1000, 2000, 3
# A bot that throws 40% of its games to its twin, and wins half of the rest, wins 30%.
THROWS = """
if random.random() < 0.4:
    def get_move(board, color):
        return random.choice([(r, c) for r in range(SIZE) for c in range(SIZE) if not board[r][c]])
"""


def play_snakes(bench, games, cores=None):
    bot = bench.folder({"main.py": Path(__file__).with_name("safe_snake.py").read_text()})
    pinned = ["taskset", "-c", ",".join(map(str, cores))] if cores else []
    command = [
        PRIZEFIGHT,
        "play",
        "battlesnake",
        bot,
        bot,
        "--games",
        games,
        "--all-games",
        "--format",
        "json",
    ]
    cost = bench.run([*pinned, *command])
    result = json.loads(cost.output)
    assert (result["games"], result["forfeits"]) == (games, [0, 0])
    return cost, result["moves"]


def cpu_of_a_move(bench):
    runs = (play_snakes(bench, MOVE_GAMES) for _ in range(REPEATS))
    own = median(10**6 * cost.cpu_seconds / moves for cost, moves in runs)
    yield Figure(
        "CPU for one Battlesnake move, bots included",
        f"{own:.0f} µs",
        f"official engine with Flask bots, {OFFICIAL_MICROSECONDS:,} µs (recorded)",
        f"{own / OFFICIAL_MICROSECONDS:.3f}",
        "at most 1/8",
        own <= OFFICIAL_MICROSECONDS / 8,
    )


def deciding_a_round(bench):
    def timed_round(round_runner, seed, stop_early):
        # The comment makes each round's codebases new, so that it pays for their checks and sandboxes.
        source = gomoku.scripts(1)["reference"].stdin.decode() + f"# {seed}\n"
        codebases = [{**gomoku.starter, "main.py": text_file(text)} for text in (source, source + THROWS)]
        with clock() as cost:
            result = round_runner.play_round(gomoku, codebases, seed, 1000, stop_early)
        assert result.winner == 0
        return cost.seconds, result

    with process_pool(cores := available_cores()) as pool:
        round_runner = RoundRunner(choose_sandbox(), pool, cores)
        early = [timed_round(round_runner, seed, stop_early=True) for seed in range(ROUNDS)]
        peer, whole = timed_round(round_runner, ROUNDS, stop_early=False)
    own, games = fmean(seconds for seconds, _ in early), fmean(len(result.games) for _, result in early)
    share = round(100 * whole.wins[0] / sum(whole.wins))
    yield Figure(
        f"Time to decide a Gomoku round between bots that win {share}:{100 - share}",
        f"{own:.1f} s, {games:.0f} games",
        f"1,000 fixed games, {peer:.1f} s",
        f"{own / peer:.3f}",
        "at most 1/10",
        own <= peer / 10,
    )


def using_two_cores(bench):
    first, second, *_ = sorted(os.sched_getaffinity(0))
    pairs = [
        [play_snakes(bench, CORE_GAMES, cores)[0].seconds for cores in ([first], [first, second])]
        for _ in range(REPEATS)
    ]
    one, two = map(median, zip(*pairs, strict=True))
    work = f"Time for {CORE_GAMES:,} Battlesnake games on two cores"
    yield Figure(
        work,
        f"{two:.1f} s",
        f"one core, {one:.1f} s",
        f"{one / two:.2f} times faster",
        "1.7 times",
        one / two >= 1.7,
    )
