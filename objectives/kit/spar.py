"""Play your bot against another version of itself, under the tournament's own referee and clock."""

import argparse
import json
import math
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from importlib import import_module
from pathlib import Path
from typing import cast

from arena.guest.connection import GuestConnection
from objectives.kit.bot import HOST, Bot, Referee, play_game
from objectives.kit.results import LETTERS, Played

MEMORY_MB, PROCESSES = 1024, 256
FAULTS = 3  # how many kinds of fault are printed
OUTPUT = "/tmp/spar-output.txt"


def referee_of(game: str) -> Referee:
    """Returns the referee of a bundled game, or of FAMILY:NAME."""
    family, _, name = game.partition(":")
    module = import_module(f"objectives.{family}.referee")
    return cast(Referee, module.referee_of(name) if name else module)


def spar(
    game: str, mine: Path, other: Path, seeds: Sequence[int], players: int = 2
) -> Iterator[tuple[int, Played]]:
    """Yields each game, together with the seat that `mine` had in it."""
    Path(OUTPUT).write_bytes(b"")
    command = [sys.executable, "-Pm", "arena.guest", HOST, str(MEMORY_MB * 2**20), str(PROCESSES)]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    with ExitStack() as stack:

        def connect() -> GuestConnection:
            return stack.enter_context(closing(GuestConnection(command, environment)))

        me = Bot(connect, str(mine.resolve()), OUTPUT)
        rivals = [Bot(connect, str(other.resolve())) for _ in range(players - 1)]
        for seed in seeds:
            for seat in range(players):
                yield seat, play_game(referee_of(game), [*rivals[:seat], me, *rivals[seat:]], seed)


def _report(game: str, mine: Path, other: Path, seeds: range, players: int, seconds: float) -> None:
    """Prints each result as it comes, so that nothing is lost if the command is cut off."""
    deadline = time.monotonic() + seconds
    tally: Counter[str] = Counter()
    faults: Counter[str] = Counter()
    points = 0.0
    with open("/tmp/spar-games.jsonl", "w") as log:
        for number, (seat, played) in enumerate(spar(game, mine, other, seeds, players), start=1):
            result = {seat: "won", None: "drew"}.get(played.winner, "lost")
            tally[result] += 1
            points += played.points[seat] if played.points else {"won": 1, "drew": 0, "lost": -1}[result]
            for each, fault in enumerate(played.faults):
                if fault:
                    faults[text := f"{'Your' if each == seat else 'The other'} bot: {fault}"] += 1
                    if faults[text] == 1 and len(faults) <= FAULTS:
                        print(text)
            row = {"game": number, "you": LETTERS[seat], "result": result, "ending": played.ending}
            print(json.dumps({**row, "record": played.record}), file=log, flush=True)
            record = f"won {tally['won']}, lost {tally['lost']}, drew {tally['drew']}"
            if number <= 10 or number % 10 ** int(math.log10(number)) == 0:
                print(f"After game {number}: {record}.", flush=True)
            if number % players == 0 and time.monotonic() > deadline:
                print(f"The {seconds:g} s are up, after {number} games. --seconds allows more.")
                break
    print(f"Against {other}: {record}, for {points:+.3g} points.")
    for fault, count in faults.most_common(FAULTS):
        print(f"In {count} games: {fault.splitlines()[0]}")
    print(f"The games are in {log.name}, and what your bot printed is in {OUTPUT}.")


def _show(game: str, log: str, number: str, last: int) -> None:
    rows = (json.loads(line) for line in Path(log).read_text().splitlines())
    row = next((row for row in rows if str(row["game"]) == number), None)
    if row is None:
        sys.exit(f"{log} has no game {number}.")
    for board, caption, *text in referee_of(game).replay(row["record"])[-last:]:
        print(caption, *(board if text else map(" ".join, board)), "", sep="\n")
    print(f"You were {row['you']} and {row['result']}: {row['ending']}")


def main(game: str, mine: Path, players: range) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "other", nargs="?", type=Path, help="a codebase's folder (default: your last round's)"
    )
    parser.add_argument("--games", type=int, default=40)
    parser.add_argument("--seconds", type=float, default=60, help="start no new opening after this long")
    parser.add_argument("--players", type=int, choices=players, default=players[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", nargs=2, metavar=("LOG", "GAME"), help="draw the end of a logged game")
    parser.add_argument("--last", type=int, default=6, help="how many positions --show draws")
    options = parser.parse_args()
    other = options.other or Path("/logs/latest/code")
    if options.show:
        _show(game, options.show[0], options.show[1], options.last)
    elif other.is_dir():
        seeds = range(options.seed, options.seed + max(1, math.ceil(options.games / options.players)))
        _report(game, mine, other, seeds, options.players, options.seconds)
    else:
        parser.error(f"{other} is not a folder")
