"""A match: entrants edit their own codebases and the codebases compete, round after round."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sqlmodel import col, update

from arena.assignment import Assignment
from arena.attempt import Work
from arena.engine import Engine
from arena.entrant import Entrant, Limits
from arena.files import Tree, tree_id
from arena.identity import derive_seed, identify
from arena.store.database import Store
from arena.store.rounds import load_round, save_round
from arena.store.tables import MatchRow
from arena.templates import render
from arena.tournament.feedback import Logs
from arena.tournament.objective import Objective
from arena.tournament.round import Round

BRIEF = Path(__file__).parent / "prompts" / "brief.md"
WARM_UP_GAMES = 4


@dataclass(frozen=True)
class Terms:
    seed: int
    rounds: int
    games: int
    limits: Limits

    @property
    def definition(self) -> dict[str, Any]:
        return {**vars(self), "limits": self.limits.definition}


@dataclass(frozen=True)
class Match:
    objective: Objective
    entrants: tuple[Entrant, ...]  # by side
    number: int
    terms: Terms

    @cached_property
    def id(self) -> str:
        return identify(self.objective.id, [e.id for e in self.entrants], self.number, self.terms.definition)

    def run(self, engine: Engine) -> None:
        """Stored attempts and rounds are read back, so this also resumes."""
        starter = self.objective.starter
        codebases = [starter for _ in self.entrants]
        logs = [Logs(self.objective, side) for side in range(len(self.entrants))]
        warm_up = self._play(engine, 0, codebases)
        for log in logs:
            log.add(warm_up, starter, attempt=None)

        for number in range(1, self.terms.rounds + 1):
            attempts = engine.attempt_all(
                (self._work(number, entrant), self._assignment(number, codebase, starter, log))
                for entrant, codebase, log in zip(self.entrants, codebases, logs, strict=True)
            )
            codebases = [attempt.files for attempt in attempts]
            result = self._play(engine, number, codebases)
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

    def _assignment(self, number: int, codebase: Tree, starter: Tree, logs: Logs) -> Assignment:
        brief = render(
            BRIEF, number=number, terms=self.terms, rules=self.objective.brief, history=logs.headlines
        )
        return Assignment(
            brief,
            files=codebase,
            base=starter,
            extras={"/logs": logs.files},
            spec=self.objective.workshop,
            scripts=self.objective.scripts(number),
        )

    def _play(self, engine: Engine, number: int, codebases: Sequence[Tree]) -> Round:
        with engine.store.session() as session:
            if stored := load_round(session, self.id, number):
                return stored
        engine.halt.check()
        games = self.terms.games if number else min(WARM_UP_GAMES, self.terms.games)
        # Names, not ids: the same seed and code give the same games after a server has moved, say.
        names = [entrant.name for entrant in self.entrants]
        seed = derive_seed(self.terms.seed, self.objective.name, names, self.number, number)
        result = engine.venue.play_round(self.objective, codebases, seed, games)
        with engine.store.session() as session:
            save_round(
                session, self.id, number, result, [*map(tree_id, codebases)], engine.venue.sandbox.name
            )
        return result

    @property
    def row(self) -> MatchRow:
        return MatchRow(
            id=self.id,
            objective_id=self.objective.id,
            number=self.number,
            rounds=self.terms.rounds,
            terms=self.terms.definition,
        )

    def note_trouble(self, store: Store, trouble: str | None) -> None:
        with store.session() as session:
            session.exec(update(MatchRow).where(col(MatchRow.id) == self.id).values(trouble=trouble))
