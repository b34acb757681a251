"""An objective with an outside referee, which gets the entrants and a seed, and prints scores."""

import math
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from arena.errors import InfrastructureError
from arena.files.tree import LINK, File, Tree
from arena.sandbox.interface import WORKSPACE, Sandbox
from arena.tournament.objective import Game
from objectives.folder.base import BuildFailed, CommandRunner, FolderObjective, RunOutput
from objectives.folder.players import play_programs
from objectives.kit.results import LETTERS, Played, highest
from objectives.seating import play_rotations

ENTRANTS = ".entrants"
MAX_REPLAY = 20_000  # characters of the engine's output that are kept
QUICK = 0.25  # a game that runs too long is an entrant's fault only if the starters need this share at most


class RefereeFailed(InfrastructureError):
    """The referee gave no scores."""

    players: Sequence[RunOutput] = ()


class RefereeHung(RefereeFailed):
    """The referee exceeded a limit of time or memory."""


@dataclass(frozen=True)
class Report:
    scores: list[float]  # by seat, as are the players
    log: str  # what the engine printed before the scores
    cpu_seconds: float
    players: Sequence[RunOutput]  # how each program ended. Files that are only read have an empty one


class RefereedObjective(FolderObjective):
    @property
    def players(self) -> range:
        return range(2, (self.settings.max_players or 2) + 1)

    def seatings(self, players: int) -> int:
        return players

    def check(self, sandbox: Sandbox, codebase: Tree) -> str | None:
        """A codebase that hangs the referee is found here, so that it does not hang every game of a round."""
        if (reason := super().check(sandbox, codebase)) or codebase == self.starter:
            return reason
        with closing(Engine(self, sandbox, [codebase, self.starter])) as engine:
            try:
                engine.ask([0, 1], seed=0)
            except RefereeHung as failure:
                engine.check_starters(failure, 2, seed=0)
                own = f" Its program {why}" if (why := failure.players[0].failure) else ""
                return f"It makes the referee hang or run out of memory, and the starter does not.{own}"
            except RefereeFailed:
                pass  # each game decides that for itself
        return None

    def play(self, sandbox: Sandbox, codebases: Sequence[Tree], seeds: Sequence[int]) -> list[list[Game]]:
        """If the engine fails, it also gets the starter, to find out whose fault that is."""
        with suppress(RefereeFailed), closing(Engine(self, sandbox, codebases)) as engine:
            return [play_rotations(len(codebases), seed, engine.play) for seed in seeds]
        with closing(Engine(self, sandbox, [*codebases, self.starter])) as engine:
            return [play_rotations(len(codebases), seed, engine.play_with_stand_in) for seed in seeds]


class Engine:
    """Plays games between these codebases. Where a starter stands in for one, it is the last of them."""

    def __init__(self, objective: RefereedObjective, sandbox: Sandbox, codebases: Sequence[Tree]) -> None:
        self._name, self._settings, self._starter = objective.name, objective.settings, len(codebases) - 1
        try:
            built = [objective.build(sandbox, codebase) for codebase in codebases]
        except BuildFailed as error:
            raise InfrastructureError(
                f"{self._name}: a build passed before, but now fails. {error}"
            ) from None
        files = dict(objective.contents.private)
        for side, codebase in enumerate([] if self._settings.player else built):
            # Symbolic links are removed, because one could lead the engine to a rival's files or its own.
            plain = {path: file for path, file in codebase.items() if file.mode != LINK} or {
                ".keep": File(b"")
            }
            files |= {f"{ENTRANTS}/{side}/{path}": file for path, file in plain.items()}
        self._runner, *self._players = (
            CommandRunner(sandbox, each, self._settings) for each in (files, *built)
        )

    def play(self, seats: list[int], seed: int) -> Played:
        return self._played(self.ask(seats, seed), "the referee gave it no score")

    def play_with_stand_in(self, seats: list[int], seed: int) -> Played:
        """A side that makes the engine fail among starters has no score, and a starter takes its seat."""
        try:
            return self.play(seats, seed)
        except RefereeFailed as failure:
            self.check_starters(failure, len(seats), seed)
            if not (culprits := [side for side in seats if self._fails_alone(side, seats, seed)]):
                raise
            report = self.ask([self._starter if side in culprits else side for side in seats], seed)
            scores = [
                math.nan if side in culprits else s for side, s in zip(seats, report.scores, strict=True)
            ]
            fault = "the referee could not play it, though it can play the starting codebase"
            return self._played(Report(scores, str(failure), 0, failure.players), fault)

    def check_starters(self, failure: RefereeFailed, seats: int, seed: int) -> None:
        """Raises RefereeFailed if no entrant can be blamed. A long game may be a good one."""
        control = self.ask([self._starter] * seats, seed)
        if isinstance(failure, RefereeHung) and control.cpu_seconds > QUICK * self._settings.seconds:
            raise failure

    def _fails_alone(self, suspect: int, seats: list[int], seed: int) -> bool:
        with suppress(RefereeFailed):
            self.ask([side if side == suspect else self._starter for side in seats], seed)
            return False
        return True

    def ask(self, seats: list[int], seed: int) -> Report:
        settings, seed = self._settings, seed % 2**31
        if settings.player:
            answer, *players = play_programs(self._runner, [self._players[s] for s in seats], settings, seed)
        else:
            folders = " ".join(f"{WORKSPACE}/{ENTRANTS}/{side}" for side in seats)
            answer = self._runner.run(f"{str(settings.referee).strip()} {folders} {seed}")
            players = [RunOutput() for _ in seats]
        log, _, last = answer.output.decode(errors="replace").strip().rpartition("\n")
        with suppress(ValueError):
            scores = [float(word) for word in last.strip("[] \r").replace(",", " ").split()]
            if len(scores) == len(seats) and not answer.fault:
                return Report(scores, log, answer.cpu_seconds, players)
        fault = answer.fault or f"ended with {last!r:.200}, not with a line of {len(seats)} scores"
        message = f"{self._name}: the referee {fault}, so the round was not scored.\n{answer.errors}".strip()
        failure = (RefereeHung if answer.over_limit else RefereeFailed)(message)
        failure.players = players
        raise failure

    def _played(self, report: Report, no_score: str) -> Played:
        """A program that exceeds a limit has no score. One that crashes keeps what the engine gave it."""
        sign, players = -1 if self._settings.better == "lower" else 1, report.players
        scores = [math.nan if run.over_limit else s for run, s in zip(players, report.scores, strict=True)]
        winner, points = highest([(0, 0.0) if math.isnan(score) else (1, sign * score) for score in scores])
        ending = ", ".join(f"{letter} {score:g}" for letter, score in zip(LETTERS, scores, strict=False))
        pages = [page.strip("\n") for page in report.log[-MAX_REPLAY:].split("\f") if page.strip()]
        record = {
            "private": [[f"The referee's output, page {n}", page] for n, page in enumerate(pages, start=1)],
            "frames": [["The scores", ending]],
        }
        faults = [
            run.failure or (no_score if math.isnan(score) else None)
            for run, score in zip(players, scores, strict=True)
        ]
        forfeits = [bool(fault) and seat != winner for seat, fault in enumerate(faults)]
        return Played(winner, 1, ending, faults, forfeits, record, points)

    def close(self) -> None:
        for runner in (self._runner, *self._players):
            runner.close()
