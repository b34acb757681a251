"""A match: entrants edit their own codebases and the codebases compete, round after round."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from arena.agents.assignment import Assignment
from arena.entrant import Entrant, Limits
from arena.errors import UserError
from arena.files.tree import Tree, tree_id
from arena.ids import derive_seed, identify
from arena.run.attempt import Work
from arena.run.engine import Engine
from arena.run.units import set_error
from arena.sandbox.backends.task_image import ImageSandbox
from arena.store.cache import pin_image
from arena.store.database import Store
from arena.store.snapshots import load_snapshot
from arena.store.tables import MatchRow, RoundRow
from arena.templates import render
from arena.tournament.feedback import Logs
from arena.tournament.objective import Objective
from arena.tournament.opponents import Opponent
from arena.tournament.round import Round, RoundRunner, load_round, save_round

BRIEF = Path(__file__).parent / "prompts" / "brief.md"
WARM_UP_GAMES = 4
SECOND_CHANCES = 5  # warm-ups for a codebase that forfeited all of its first


@dataclass(frozen=True)
class Terms:
    seed: int
    rounds: int
    games: int
    limits: Limits
    transparent: bool = False

    @property
    def definition(self) -> dict[str, Any]:
        return {**vars(self), "limits": self.limits.definition}


@dataclass(frozen=True)
class Match:
    objective: Objective
    entrants: tuple[Entrant, ...]  # by side
    number: int
    terms: Terms
    opponent: Opponent | None = None  # on a ladder; it takes the last side
    after: "Match | None" = None  # the rung below, whose last codebases this match starts from

    @property
    def sides(self) -> tuple[Entrant | Opponent, ...]:
        return (*self.entrants, self.opponent) if self.opponent else self.entrants

    @property
    def rung(self) -> int | None:
        below = self.after and self.after.rung
        return (below or 0) + 1 if self.opponent else None

    @cached_property
    def id(self) -> str:
        sides, after = [side.id for side in self.sides], self.after and self.after.id
        return identify(self.objective.id, sides, self.number, self.terms.definition, after)

    def run(self, engine: Engine) -> None:
        """Stored attempts and rounds are read back, so this also resumes."""
        if isinstance(own := self.objective.edit_spec.sandbox, ImageSandbox):
            pin_image(engine.store, self.objective.id, own.image)
        starter, fixed = self.objective.starter, [self.opponent.files] if self.opponent else []
        codebases = self.after._last_codebases(engine.store) if self.after else [starter] * len(self.entrants)
        logs = [Logs(self.objective, side) for side in range(len(self.entrants))]
        warm_up = self._play(engine, 0, codebases + fixed)
        for log, codebase in zip(logs, codebases, strict=True):
            log.add(warm_up, codebase, attempt=None)

        for number in range(1, self.terms.rounds + 1):
            attempts = engine.attempt_all(
                (self._work(number, entrant), self._assignment(number, side, codebases + fixed, starter, log))
                for side, (entrant, log) in enumerate(zip(self.entrants, logs, strict=True))
            )
            codebases = [attempt.files for attempt in attempts]
            result = self._play(engine, number, codebases + fixed)
            for log, attempt in zip(logs, attempts, strict=True):
                log.add(result, attempt.files, attempt)

    @property
    def work(self) -> list[Work]:
        return [
            self._work(number + 1, entrant)
            for number in range(self.terms.rounds)
            for entrant in self.entrants
        ]

    def _work(self, number: int, entrant: Entrant) -> Work:
        return Work(identify(self.id, number, entrant.id), entrant, self.id, number)

    def _last_codebases(self, store: Store) -> list[Tree]:
        with store.session() as session:
            snapshots = session.get_one(RoundRow, (self.id, self.terms.rounds)).snapshots
            return [load_snapshot(session, id) for id in snapshots[: len(self.entrants)]]

    def _assignment(
        self, number: int, side: int, codebases: list[Tree], starter: Tree, logs: Logs
    ) -> Assignment:
        rivals = codebases[:side] + codebases[side + 1 :]
        brief = render(
            BRIEF,
            number=number,
            terms=self.terms,
            games=self.objective.most_games(self.terms.games),
            rivals=len(rivals),
            fixed=self.opponent is not None,
            rules=self.objective.brief,
            history=logs.headlines,
        )
        extras = {"/logs": logs.files, **self.objective.extras}
        if self.terms.transparent:
            extras["/rivals"] = {
                f"{n}/{path}": file for n, rival in enumerate(rivals, start=1) for path, file in rival.items()
            }
        return Assignment(
            brief,
            files=codebases[side],
            base=starter,
            extras=extras,
            spec=self.objective.edit_spec,
            scripts=self.objective.scripts(number),
        )

    def _play(self, engine: Engine, number: int, codebases: Sequence[Tree]) -> Round:
        with engine.store.session() as session:
            if stored := load_round(session, self.id, number):
                return stored
        engine.cancel.check()
        games = self.terms.games if number else min(WARM_UP_GAMES, self.terms.games)
        # Names, not ids: the same seed and code give the same games after a server has moved, say.
        names = [entrant.name for entrant in self.entrants] + ([self.opponent.id] if self.opponent else [])
        seed = derive_seed(self.terms.seed, self.objective.name, names, self.number, number)
        round_runner = RoundRunner(engine.sandbox, engine.games, engine.cores)
        result = round_runner.play_round(self.objective, codebases, seed, games)
        if number == 0:
            self._vet(round_runner, result)
        with engine.store.session() as session:
            save_round(session, self.id, number, result, [*map(tree_id, codebases)], engine.sandbox.name)
            # Where a cluster has run this match twice, the round that was stored first is the one.
            return load_round(session, self.id, number) or result

    def _vet(self, round_runner: RoundRunner, warm_up: Round) -> None:
        """A starter or an opponent that can't play is the user's to mend, before any money is spent on it."""
        suspects = {} if self.after else {0: "its starting codebase"}
        if self.opponent:
            suspects[len(self.entrants)] = f"the opponent {self.opponent.name}"
        for side, who in suspects.items():
            reason = warm_up.invalid[side]
            if all(_always_forfeits(round, side) for round in chain([warm_up], self._retries(round_runner))):
                reason = warm_up.games[0].faults[side]
            if reason:
                raise UserError(f"{self.objective.name}: {who} can't compete. Mend this first:\n{reason}")

    def _retries(self, round_runner: RoundRunner) -> Iterator[Round]:
        """Among many matches, a codebase that fails only some cases will have a bad warm-up. These seeds are
        the same for all of them, so that no one match stops the run by its bad luck."""
        fixed = [self.opponent.files] if self.opponent else []
        codebases = [self.objective.starter] * len(self.entrants) + fixed
        for number in range(SECOND_CHANCES):
            yield round_runner.play_round(
                self.objective, codebases, derive_seed("vet", number), WARM_UP_GAMES
            )

    @property
    def row(self) -> MatchRow:
        return MatchRow(
            id=self.id,
            objective_id=self.objective.id,
            number=self.number,
            rounds=self.terms.rounds,
            terms=self.terms.definition,
            rung=self.rung,
        )

    def set_error(self, store: Store, error: str | None) -> None:
        set_error(store, MatchRow, self.id, error)


def _always_forfeits(round: Round, side: int) -> bool:
    return bool(round.games) and all(game.forfeits[side] for game in round.games)
