"""The objective that an outside engine makes: it gets the entrants' folders and a seed, and prints scores."""

import math
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from arena.errors import InfrastructureError
from arena.files import LINK, File, Tree
from arena.sandbox.interface import WORKSPACE, Sandbox
from arena.tournament.objective import Game
from objectives.folder.base import FolderObjective, Unbuilt
from objectives.folder.runner import Answer, Runner
from objectives.kit.results import LETTERS, Played, highest
from objectives.seating import by_side, rotations

ENTRANTS = ".entrants"
MAX_REPLAY = 20_000  # characters of the engine's output that are kept


@dataclass(frozen=True)
class Refereed(FolderObjective):
    @property
    def players(self) -> range:
        return range(2, (self.settings.max_players or 2) + 1)

    def seatings(self, players: int) -> int:
        return players

    def play(self, sandbox: Sandbox, codebases: Sequence[Tree], seeds: Sequence[int]) -> list[list[Game]]:
        files = dict(self.contents.private)
        for side, codebase in enumerate(codebases):
            try:
                built = self.built(sandbox, codebase)
            except Unbuilt as error:
                raise InfrastructureError(f"{self.name}: a build that had passed did not. {error}") from None
            # No links: one could lead the engine to a rival's files, or to its own.
            plain = {path: file for path, file in built.items() if file.mode != LINK} or {".keep": File(b"")}
            files |= {f"{ENTRANTS}/{side}/{path}": file for path, file in plain.items()}
        with closing(Runner(sandbox, files, self.settings)) as engine:
            return [
                [by_side(self._game(engine, seats, seed), seats) for seats in rotations(len(codebases), seed)]
                for seed in seeds
            ]

    def _game(self, engine: Runner, seats: list[int], seed: int) -> Played:
        folders = " ".join(f"{WORKSPACE}/{ENTRANTS}/{side}" for side in seats)
        answer = engine.run(f"{str(self.settings.referee).strip()} {folders} {seed % 2**31}")
        log, _, last = answer.output.decode(errors="replace").strip().rpartition("\n")
        scores = self._scores(answer, last, len(seats))
        sign, forfeits = -1 if self.settings.better == "lower" else 1, [math.isnan(s) for s in scores]
        winner, points = highest([-math.inf if math.isnan(score) else sign * score for score in scores])
        ending = ", ".join(f"{letter} {score:g}" for letter, score in zip(LETTERS, scores, strict=False))
        pages = [page.strip("\n") for page in log[-MAX_REPLAY:].split("\f") if page.strip()]
        record = {
            "private": [[f"The referee's output, page {n}", page] for n, page in enumerate(pages, start=1)],
            "frames": [["The scores", ending]],
        }
        faults = ["the referee gave it no score" if forfeit else None for forfeit in forfeits]
        return Played(winner, 1, ending, faults, forfeits, record, points)

    def _scores(self, answer: Answer, line: str, count: int) -> list[float]:
        fault = answer.fault
        if not fault:
            with suppress(ValueError):
                scores = [float(word) for word in line.strip("[] \r").replace(",", " ").split()]
                if len(scores) == count:
                    return scores
            fault = f"ended with {line!r:.200}, not with a line of {count} scores"
        raise InfrastructureError(
            f"{self.name}: the referee {fault}, so the round was not scored.\n{answer.errors}".strip()
        )
