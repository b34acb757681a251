"""An objective with an outside referee, which gets the entrants' folders and a seed, and prints scores."""

import math
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial

from arena.errors import InfrastructureError
from arena.files.tree import LINK, File, Tree
from arena.sandbox.interface import WORKSPACE, Sandbox
from arena.tournament.objective import Game
from objectives.folder.base import BuildFailed, CommandRunner, FolderObjective
from objectives.kit.results import LETTERS, Played, highest
from objectives.seating import play_rotations

ENTRANTS = ".entrants"
MAX_REPLAY = 20_000  # characters of the engine's output that are kept


class RefereeCrashed(InfrastructureError):
    """The referee gave no scores, and no limit of time or memory was the cause."""


class RefereedObjective(FolderObjective):
    @property
    def players(self) -> range:
        return range(2, (self.settings.max_players or 2) + 1)

    def seatings(self, players: int) -> int:
        return players

    def play(self, sandbox: Sandbox, codebases: Sequence[Tree], seeds: Sequence[int]) -> list[list[Game]]:
        try:
            return self._play(sandbox, codebases, seeds, stand_in=False)
        except RefereeCrashed:
            return self._play(sandbox, codebases, seeds, stand_in=True)

    def _play(
        self, sandbox: Sandbox, codebases: Sequence[Tree], seeds: Sequence[int], stand_in: bool
    ) -> list[list[Game]]:
        """If `stand_in` is set, the engine also gets the starter, to find out whose files crash it."""
        files = dict(self.contents.private)
        for side, codebase in enumerate([*codebases, self.starter] if stand_in else codebases):
            try:
                built = self.build(sandbox, codebase)
            except BuildFailed as error:
                problem = f"{self.name}: a build passed before, but now fails."
                raise InfrastructureError(f"{problem} {error}") from None
            # Symbolic links are removed, because one could lead the engine to a rival's files or its own.
            plain = {path: file for path, file in built.items() if file.mode != LINK} or {".keep": File(b"")}
            files |= {f"{ENTRANTS}/{side}/{path}": file for path, file in plain.items()}
        with closing(CommandRunner(sandbox, files, self.settings)) as engine:
            play_one = partial(self._game, engine, stand_in)
            return [play_rotations(len(codebases), seed, play_one) for seed in seeds]

    def _game(self, engine: CommandRunner, stand_in: bool, seats: list[int], seed: int) -> Played:
        try:
            scores, log = self._ask(engine, seats, seed)
            fault = "the referee gave it no score"
        except RefereeCrashed as crash:
            if not stand_in:
                raise
            scores, log = self._without_culprits(engine, seats, seed, crash), str(crash)
            fault = "the referee could not play it, though it can play the starting codebase"
        sign, forfeits = -1 if self.settings.better == "lower" else 1, [math.isnan(s) for s in scores]
        winner, points = highest([(0, 0.0) if math.isnan(score) else (1, sign * score) for score in scores])
        ending = ", ".join(f"{letter} {score:g}" for letter, score in zip(LETTERS, scores, strict=False))
        pages = [page.strip("\n") for page in log[-MAX_REPLAY:].split("\f") if page.strip()]
        record = {
            "private": [[f"The referee's output, page {n}", page] for n, page in enumerate(pages, start=1)],
            "frames": [["The scores", ending]],
        }
        faults = [fault if forfeit else None for forfeit in forfeits]
        return Played(winner, 1, ending, faults, forfeits, record, points)

    def _without_culprits(
        self, engine: CommandRunner, seats: list[int], seed: int, crash: RefereeCrashed
    ) -> list[float]:
        """A side that crashes the engine among starters has no score, and a starter takes its seat."""
        starter, culprits = len(seats), set(seats)
        self._ask(engine, [starter for _ in seats], seed)
        for suspect in seats:
            with suppress(RefereeCrashed):
                self._ask(engine, [side if side == suspect else starter for side in seats], seed)
                culprits.remove(suspect)
        if not culprits:
            raise crash
        scores, _ = self._ask(engine, [starter if side in culprits else side for side in seats], seed)
        return [math.nan if side in culprits else score for side, score in zip(seats, scores, strict=True)]

    def _ask(self, engine: CommandRunner, seats: list[int], seed: int) -> tuple[list[float], str]:
        """Returns the scores, and what the engine printed before them."""
        folders = " ".join(f"{WORKSPACE}/{ENTRANTS}/{side}" for side in seats)
        answer = engine.run(f"{str(self.settings.referee).strip()} {folders} {seed % 2**31}")
        log, _, last = answer.output.decode(errors="replace").strip().rpartition("\n")
        with suppress(ValueError):
            scores = [float(word) for word in last.strip("[] \r").replace(",", " ").split()]
            if len(scores) == len(seats) and not answer.fault:
                return scores, log
        fault = answer.fault or f"ended with {last!r:.200}, not with a line of {len(seats)} scores"
        # A long game may be a good one, so nobody loses when the referee exceeds a limit.
        kind = RefereeCrashed if fault.startswith(("ended", "exited", "was killed")) else InfrastructureError
        raise kind(f"{self.name}: the referee {fault}, so the round was not scored.\n{answer.errors}".strip())
