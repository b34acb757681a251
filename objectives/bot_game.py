"""The objective that any refereed game between bots makes.

A game is a folder here with `rules.py`, `referee.py`, `brief.md`, `starter/` and the baselines' `players/`.
"""

import atexit
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import Template
from threading import Lock
from typing import Any

from arena.agents.assignment import Script
from arena.errors import SandboxError
from arena.files.tree import File, Tree, read_folder, text_file, tree_id
from arena.guest.channel import encode
from arena.guest.connection import GuestConnection, GuestLost
from arena.guest.trees import pack
from arena.ids import identify
from arena.processes import own_core
from arena.sandbox.interface import GUEST_PATH, WORKSPACE, Sandbox, Spec, share_code
from arena.tournament.objective import Frame, Game
from objectives.kit.bot import HOST, Bot, Fault, Lost, play_game
from objectives.kit.player import LOAD_SECONDS
from objectives.kit.spar import MEMORY_MB, referee_of
from objectives.seating import by_side, rotations

HERE = Path(__file__).parent
BOT_SPEC = Spec(memory_mb=MEMORY_MB, disk_mb=512, processes=64, shared=share_code("objectives/kit"))
MAX_IDLE = 8
MAX_IDLE_BYTES = 16 * 2**20  # of one codebase, as a sandbox keeps its files in memory

_idle: dict[GuestConnection, Hashable] = {}  # with what each holds, the longest idle first
_lock = Lock()


@dataclass(frozen=True)
class BotGame:
    name: str
    version: int  # raise it when the referee decides anything differently
    players: range = range(2, 3)

    @property
    def folder(self) -> Path:
        return HERE / self.name.partition(":")[0]

    @cached_property
    def id(self) -> str:
        return identify(self.name, self.version, self.brief, tree_id(self.starter))

    @property
    def brief(self) -> str:
        return self.rules + self._fill("bots.md")

    @property
    def rules(self) -> str:
        return (self.folder / "brief.md").read_text("utf-8")

    @property
    def starter(self) -> Tree:
        return {
            **read_folder(self.folder / "starter"),
            "rules.py": File((self.folder / "rules.py").read_bytes()),
            "spar.py": text_file(self._fill("spar.py.txt")),
            "README.md": text_file(self.brief),
        }

    def _fill(self, template: str) -> str:
        return Template((HERE / "templates" / template).read_text("utf-8")).substitute(
            game=self.name,
            function=referee_of(self.name).FUNCTION,
            protocol=(HERE / "templates" / f"{referee_of(self.name).SPEAKS}.md").read_text("utf-8").strip(),
            players=self.players,
            guest_path=GUEST_PATH,
            load_seconds=LOAD_SECONDS,
            memory_mb=MEMORY_MB,
        )

    @property
    def edit_spec(self) -> Spec:
        game = f"objectives/{self.folder.name}"
        return Spec(shared=share_code("objectives/kit", f"{game}/rules.py", f"{game}/referee.py"))

    @property
    def extras(self) -> Mapping[str, Tree]:
        return {}

    @property
    def secrets(self) -> Sequence[Path]:
        return ()

    def seatings(self, players: int) -> int:
        return players

    def most_games(self, wanted: int) -> int:
        return wanted

    def scripts(self, round_number: int) -> Mapping[str, Script]:
        players = sorted((self.folder / "players").glob("*.py"))
        rewrites = [Script("cat > main.py", player.read_bytes()) for player in players]
        return {
            "reference": rewrites[-1],
            "rewriter": rewrites[min(round_number, len(rewrites)) - 1],
            "breaker": Script("echo 'def oops(:' >> main.py") if round_number == 2 else rewrites[0],
            "tuner": Script(
                f"PYTHONPATH={GUEST_PATH} python -Pm objectives.kit.tuner {self.name} {round_number}"
            ),
        }

    def check(self, sandbox: Sandbox, codebase: Tree) -> str | None:
        with lodge(sandbox, codebase) as bot:
            while True:
                try:
                    bot.begin(referee_of(self.name), seed=0)
                except Lost:
                    continue
                except Fault as fault:
                    return str(fault) or "main.py did not load"
                return None

    def play(self, sandbox: Sandbox, codebases: Sequence[Tree], seeds: Sequence[int]) -> list[list[Game]]:
        referee = referee_of(self.name)
        with ExitStack() as stack:
            bots = [stack.enter_context(lodge(sandbox, codebase)) for codebase in codebases]
            return [
                [
                    by_side(play_game(referee, [bots[side] for side in seats], seed), seats)
                    for seats in rotations(len(bots), seed)
                ]
                for seed in seeds
            ]

    def replay(self, record: Any) -> list[Frame]:
        return [Frame(*position) for position in referee_of(self.name).replay(record)]


@contextmanager
def lodge(sandbox: Sandbox, codebase: Tree) -> Iterator[Bot]:
    contents = sandbox, tree_id(codebase)
    with closing(Bot(lambda: _take(contents) or _start(sandbox, codebase), WORKSPACE)) as bot:
        yield bot
        size = sum(len(file.data) + 4096 for file in codebase.values())
        if size <= MAX_IDLE_BYTES and (link := bot.leave()):
            with _lock:
                _idle[link] = contents
            close_idle(keep=MAX_IDLE)


@atexit.register
def close_idle(keep: int = 0) -> None:
    with _lock:
        surplus = list(_idle)[: max(len(_idle) - keep, 0)]
        for link in surplus:
            del _idle[link]
    for link in surplus:
        link.close()


def _take(contents: Hashable) -> GuestConnection | None:
    with _lock:
        if (link := next((link for link, held in _idle.items() if held == contents), None)) is None:
            return None
        del _idle[link]
    with suppress(GuestLost):  # one that died while idle is not held against the bot
        link.ask(b"e")
        return link
    return None


def _start(sandbox: Sandbox, codebase: Tree) -> GuestConnection:
    link = sandbox.start(HOST, BOT_SPEC)
    try:
        if (core := own_core()) is not None:  # a game then stays there, as waking another core is dear
            link.ask(b"k", b"%d" % core)
        link.ask(b"p", encode(*pack(codebase)))
    except GuestLost as error:
        raise SandboxError(f"A bot's sandbox was lost: {error}") from None
    return link
