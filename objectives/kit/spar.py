"""Play your bot against another version of itself, under the tournament's own referee and clock."""

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import cast

from arena.sandbox.guest.link import Link
from objectives.kit.bot import HOST, Bot, Played, Referee, play_game

MEMORY_MB, PROCESSES = 1024, 256
OUTPUT = "/tmp/spar-output.txt"


def referee_of(game: str) -> Referee:
    return cast(Referee, import_module(f"objectives.{game}.referee"))


def _connect() -> Link:
    command = [
        sys.executable,
        "-P",
        "-m",
        "arena.sandbox.guest",
        HOST,
        str(MEMORY_MB * 2**20),
        str(PROCESSES),
    ]
    return Link(command, {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])})


def spar(game: str, mine: Path, other: Path, seeds: Sequence[int]) -> Iterator[tuple[int, Played]]:
    """Each game with my seat in it."""
    Path(OUTPUT).write_bytes(b"")
    me, rival = Bot(_connect, str(mine.resolve()), OUTPUT), Bot(_connect, str(other.resolve()))
    with closing(me), closing(rival):
        for seed in seeds:
            yield 0, play_game(referee_of(game), [me, rival], seed)
            yield 1, play_game(referee_of(game), [rival, me], seed)


def _report(game: str, mine: Path, other: Path, games: int, seed: int) -> None:
    tally: Counter[str] = Counter()
    faults: Counter[str] = Counter()
    with open("/tmp/spar-games.jsonl", "w") as log:
        for number, (seat, played) in enumerate(
            spar(game, mine, other, range(seed, seed + (games + 1) // 2)), 1
        ):
            result = {seat: "won", None: "drew"}.get(played.winner, "lost")
            tally[result] += 1
            faults.update(
                f"{'Your' if s == seat else 'The other'} bot: {f}" for s, f in enumerate(played.faults) if f
            )
            row = {"game": number, "you": "ab"[seat], "result": result, "ending": played.ending}
            print(json.dumps({**row, "record": played.record}), file=log)
    print(f"Against {other}: won {tally['won']}, lost {tally['lost']}, drew {tally['drew']}.")
    for fault, count in faults.most_common(3):
        print(f"In {count} games: {fault}")
    print(f"The games are in {log.name}, and what your bot printed is in {OUTPUT}.")


def _show(game: str, log: str, number: str, last: int) -> None:
    rows = (json.loads(line) for line in Path(log).read_text().splitlines())
    if (row := next((row for row in rows if str(row["game"]) == number), None)) is None:
        sys.exit(f"{log} has no game {number}.")
    for board, caption in referee_of(game).replay(row["record"])[-last:]:
        print(caption, *map(" ".join, board), "", sep="\n")
    print(f"You were {row['you']} and {row['result']}: {row['ending']}")


def main(game: str, mine: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "other", nargs="?", type=Path, help="a codebase's folder (default: your last round's)"
    )
    parser.add_argument("--games", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", nargs=2, metavar=("LOG", "GAME"), help="draw the end of a logged game")
    parser.add_argument("--last", type=int, default=6, help="how many positions --show draws")
    options = parser.parse_args()
    if options.show:
        _show(game, options.show[0], options.show[1], options.last)
    elif (other := options.other or Path("/logs/latest/code")).is_dir():
        _report(game, mine, other, options.games, options.seed)
    else:
        parser.error(f"{other} is not a folder")
