"""Turns a game between bots into an objective.

A game is a folder here with `rules.py`, `referee.py`, `brief.md`, `starter/` and the baselines' `players/`.
Its ladder is the starter, the first of those players, and then the numbered bots in `ladder/`.
"""

import atexit
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from string import Template
from typing import Any, ClassVar

from arena.agents.assignment import Script
from arena.errors import InfrastructureError
from arena.files.tree import File, Tree, overlay, read_folder, text_file, tree_id, tree_size
from arena.ids import identify
from arena.processes import own_core
from arena.sandbox.interface import GUEST_PATH, WORKSPACE, Sandbox, Spec, share_code
from arena.sandbox.pool import SandboxPool, start_guest
from arena.tournament.objective import Frame, Game
from objectives.kit.bot import HOST, Bot, BotSandboxLost, play_game
from objectives.kit.faults import LOAD_SECONDS, PACKAGES, Fault
from objectives.kit.results import Played
from objectives.kit.spar import MEMORY_MB, referee_of
from objectives.packages import install, listed_packages
from objectives.seating import play_rotations

HERE = Path(__file__).parent
BOT_SPEC = Spec(memory_mb=MEMORY_MB, disk_mb=512, processes=64, shared=share_code("objectives/kit"))
MAX_IDLE_BYTES = 16 * 2**20  # a larger codebase is not kept idle, because its files are in memory

_pool = SandboxPool(max_idle=8)
atexit.register(_pool.close)


@dataclass(frozen=True)
class BotGame:
    name: str
    version: int  # raise it when the referee decides anything differently
    players: range = range(2, 3)
    extras: ClassVar[Mapping[str, Tree]] = {}
    secrets: ClassVar[Sequence[Path]] = ()

    @property
    def folder(self) -> Path:
        return HERE / self.name.partition(":")[0]

    @cached_property
    def id(self) -> str:
        """Stored matches depend on it, so new advice for entrants goes in the round's prompt."""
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
            protocol=(HERE / "templates" / f"{referee_of(self.name).PROTOCOL}.md").read_text("utf-8").strip(),
            players=self.players,
            guest_path=GUEST_PATH,
            load_seconds=LOAD_SECONDS,
            memory_mb=MEMORY_MB,
        )

    @property
    def edit_spec(self) -> Spec:
        game = f"objectives/{self.folder.name}"
        return Spec(shared=share_code("objectives/kit", f"{game}/rules.py", f"{game}/referee.py"))

    def seatings(self, players: int) -> int:
        return players

    def max_games(self, wanted: int) -> int:
        return wanted

    def scripts(self, round_number: int) -> Mapping[str, Script]:
        players = sorted((self.folder / "players").glob("*.py"))
        rewrites = [Script("cat > main.py", player.read_bytes()) for player in players]
        tune = f"PYTHONPATH={GUEST_PATH} python -Pm objectives.kit.tuner {self.name} {round_number}"
        return {
            "reference": rewrites[-1],
            "rewriter": rewrites[min(round_number, len(rewrites)) - 1],
            "breaker": Script("echo 'def oops(:' >> main.py") if round_number == 2 else rewrites[0],
            "tuner": Script(tune),
        }

    @property
    def ladder(self) -> Mapping[str, Tree]:
        if not (self.folder / "ladder").is_dir():
            return {}
        mains = [min(self.folder.glob("players/*.py")), *sorted(self.folder.glob("ladder/[0-9]*.py"))]
        bots = {"0-starter": self.folder / "starter/main.py"} | {p.stem.replace("_", "-"): p for p in mains}

        def codebase(main: Path) -> Tree:
            files = {
                "main.py": main,
                "search.py": main.with_name("search.py"),
                "rules.py": self.folder / "rules.py",
            }
            return {name: File(path.read_bytes()) for name, path in files.items() if path.exists()}

        return {name: codebase(main) for name, main in bots.items()}

    def with_packages(self, sandbox: Sandbox, codebase: Tree) -> Tree:
        if not (names := listed_packages(codebase)) or not self.check(sandbox, codebase):
            return codebase
        packages, complaints = install(sandbox, names)
        complete = overlay(codebase, {f"{PACKAGES}/{path}": file for path, file in packages.items()})
        if complaints and (reason := self.check(sandbox, complete)):
            raise InfrastructureError(f"A bot's packages could not all be installed.\n{complaints}\n{reason}")
        return complete

    def check(self, sandbox: Sandbox, codebase: Tree) -> str | None:
        with ExitStack() as stack:
            bot = _open_bot(stack, sandbox, codebase)
            while True:
                try:
                    bot.begin(referee_of(self.name), seed=0)
                    return None
                except BotSandboxLost:
                    continue
                except Fault as fault:
                    return str(fault) or "main.py did not load"

    def play(self, sandbox: Sandbox, codebases: Sequence[Tree], seeds: Sequence[int]) -> list[list[Game]]:
        def play_one(seats: list[int], seed: int) -> Played:
            return play_game(referee_of(self.name), [bots[side] for side in seats], seed)

        with ExitStack() as stack:
            bots = [_open_bot(stack, sandbox, codebase) for codebase in codebases]
            return [play_rotations(len(bots), seed, play_one) for seed in seeds]

    def replay(self, record: Any) -> list[Frame]:
        return [Frame(*position) for position in referee_of(self.name).replay(record)]


def _open_bot(stack: ExitStack, sandbox: Sandbox, codebase: Tree) -> Bot:
    """The bot takes its sandboxes from the pool, and they go back when the stack closes."""
    key = (sandbox, tree_id(codebase)) if tree_size(codebase) <= MAX_IDLE_BYTES else None
    start = partial(start_guest, sandbox, HOST, BOT_SPEC, codebase, core=own_core())
    return Bot(lambda: stack.enter_context(_pool.acquire(key, start)), WORKSPACE)
