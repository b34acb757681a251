"""The objective that any refereed game between bots makes.

A game is a folder here with `rules.py`, `referee.py`, `brief.md`, `starter/` and the baselines' `players/`.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Any

from arena.assignment import Script
from arena.files import File, Tree, read_folder, text_file, tree_id
from arena.identity import identify
from arena.sandbox.interface import GUEST_PATH, Sandbox, Spec, share_code
from arena.tournament.objective import Frame, Game
from objectives.kit.bot import Fault, Lost, play_game
from objectives.kit.player import LOAD_SECONDS
from objectives.kit.spar import MEMORY_MB, referee_of
from objectives.lodging import lodge
from objectives.seating import by_side, rotations

HERE = Path(__file__).parent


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
    def workshop(self) -> Spec:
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
