"""In a match, entrants edit their own codebases and the codebases compete, round after round."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from sqlmodel import col, update

from arena.agents.assignment import Assignment
from arena.entrant import Entrant, Limits
from arena.errors import UserError
from arena.files.tree import Tree, tree_id
from arena.ids import derive_seed, identify
from arena.run.attempt import Work
from arena.run.engine import Engine, set_error
from arena.sandbox.backends.task_image import ImageSandbox
from arena.stats.stopping import rounds_to_play
from arena.store.cache import pin_image
from arena.store.database import Store
from arena.store.snapshots import load_snapshot
from arena.store.tables import MatchRow, RoundRow
from arena.templates import render_replaceable
from arena.tournament.feedback import Logs
from arena.tournament.objective import Objective
from arena.tournament.round import Round, RoundRunner
from arena.tournament.sides import Opponent, StoredRun
from arena.tournament.stored_rounds import load_round, save_round

BRIEF = Path(__file__).parent / "prompts" / "round.md"
HISTORY = Path(__file__).with_name("history.sh")
WARM_UP_GAMES = 4
EXTRA_WARM_UPS = 5  # extra warm-ups for a codebase that forfeited every game of its first


@dataclass(frozen=True)
class Terms:
    seed: int
    rounds: int
    games: int
    limits: Limits
    transparent: bool = False
    fresh: str | None = None  # the name of a run that makes its own attempts
    stop_when_decided: bool = False  # this changes no round that is played, so it is not part of any id

    @property
    def definition(self) -> dict[str, Any]:
        keys = {**vars(self), "limits": self.limits.definition, "stop_when_decided": None}
        return {name: value for name, value in keys.items() if value is not None}


class Rung(NamedTuple):
    """Names a match on a ladder."""

    match_id: str
    number: int
    first_rounds: int | None


@dataclass(frozen=True)
class Match:
    objective: Objective
    entrants: tuple[Entrant, ...]  # by side
    number: int
    terms: Terms
    opponent: Opponent | StoredRun | None = None  # on a ladder or in a league; it takes the last side
    after: Rung | None = None  # the rung below, whose last codebases this match starts from
    first_rounds: int | None = None  # how many rounds it was to have when it began, if that differs
    turn: int | None = None  # its place in the order in which a league or `find_best` chose matches

    @property
    def sides(self) -> tuple[Entrant | Opponent | StoredRun, ...]:
        return (*self.entrants, self.opponent) if self.opponent else self.entrants

    @property
    def rung(self) -> int | None:
        below = self.after.number if self.after else 0
        return below + 1 if isinstance(self.opponent, Opponent) else None

    @cached_property
    def id(self) -> str:
        sides, after = [side.id for side in self.sides], self.after and self.after.match_id
        # The rung below leaves other codebases if its number of rounds has changed.
        start = [after, self.terms.rounds] if self.after and self.after.first_rounds else after
        start = self.opponent.match_id if isinstance(self.opponent, StoredRun) else start
        return identify(self.objective.id, sides, self.number, self.first_terms, start)

    @property
    def runs(self) -> list[StoredRun]:
        """Lists the runs that it stores, once it is finished."""
        return [
            StoredRun(entrant.id, entrant.name, self.id, side) for side, entrant in enumerate(self.entrants)
        ]

    def seed(self, number: int) -> int:
        """Returns a round's seed. It uses names, so the games stay the same if, say, an address changes."""
        names = [each.first_name for each in self.entrants] + ([self.opponent.id] if self.opponent else [])
        return derive_seed(self.terms.seed, self.objective.name, names, self.number, number)

    @property
    def first_terms(self) -> dict[str, Any]:
        return self.terms.definition | {"rounds": self.first_rounds or self.terms.rounds}

    def run(self, engine: Engine) -> None:
        """Plays the match. Stored attempts and rounds are read back, so this also resumes it."""
        pin_objective(engine.store, self.objective)
        starter, fixed, places = self.objective.starter, self._opposing(engine, 0), []
        codebases = self._carried(engine.store, self.after) if self.after else [starter] * len(self.entrants)
        logs = [Logs(self.objective, side) for side in range(len(self.entrants))]
        warm_up = self._play(engine, 0, codebases + fixed)
        for log, codebase in zip(logs, codebases, strict=True):
            log.add(warm_up, codebase, attempt=None)

        for number in range(1, self.terms.rounds + 1):
            attempts = engine.attempt_all(
                (self._work(number, entrant), self._assignment(number, side, codebases + fixed, starter, log))
                for side, (entrant, log) in enumerate(zip(self.entrants, logs, strict=True))
            )
            codebases, fixed = [attempt.files for attempt in attempts], self._opposing(engine, number)
            result = self._play(engine, number, codebases + fixed)
            for log, attempt in zip(logs, attempts, strict=True):
                log.add(result, attempt.files, attempt)
            places.append(result.places)
            if self.terms.stop_when_decided and rounds_to_play(places, self.terms.rounds) == number:
                engine.store.write(update(MatchRow).where(col(MatchRow.id) == self.id).values(rounds=number))
                return

    def _opposing(self, engine: Engine, number: int) -> list[Tree]:
        """Returns the codebase with which the opponent plays this round, if there is an opponent."""
        return [self.opponent.codebase(engine, self.objective, number)] if self.opponent else []

    @property
    def work(self) -> list[Work]:
        rounds = range(1, self.terms.rounds + 1)
        return [self._work(number, entrant) for number in rounds for entrant in self.entrants]

    def _work(self, number: int, entrant: Entrant) -> Work:
        return Work(identify(self.id, number, entrant.id), entrant, self.id, number)

    def _carried(self, store: Store, below: Rung) -> list[Tree]:
        with store.session() as session:
            snapshots = session.get_one(RoundRow, (below.match_id, self.terms.rounds)).snapshots
            return [load_snapshot(session, id) for id in snapshots[: len(self.entrants)]]

    def _assignment(
        self, number: int, side: int, codebases: list[Tree], starter: Tree, logs: Logs
    ) -> Assignment:
        rivals = codebases[:side] + codebases[side + 1 :]
        brief = render_replaceable(
            BRIEF,
            number=number,
            terms=self.terms,
            games=self.objective.max_games(self.terms.games),
            rivals=len(rivals),
            fixed=self.rung is not None,
            rules=self.objective.brief,
            history=logs.headlines,
        )
        extras = {"/logs": logs.files, **self.objective.extras}
        if self.terms.transparent:
            numbered = enumerate(rivals, start=1)
            extras["/rivals"] = {f"{n}/{path}": file for n, rival in numbered for path, file in rival.items()}
        spec, scripts = self.objective.edit_spec, self.objective.scripts(number)
        prepare = None if self.entrants[side].baseline else HISTORY.read_text("utf-8")
        return Assignment(
            brief, codebases[side], starter, extras, spec=spec, prepare=prepare, scripts=scripts
        )

    def _play(self, engine: Engine, number: int, codebases: Sequence[Tree]) -> Round:
        if stored := engine.store.call(load_round, self.id, number):
            return stored
        engine.cancel.check()
        games = self.terms.games if number else min(WARM_UP_GAMES, self.terms.games)
        round_runner = RoundRunner(engine.sandbox, engine.games, engine.cores)
        result = round_runner.play_round(self.objective, codebases, self.seed(number), games)
        if number == 0:
            self._check_warm_up(round_runner, result, codebases)
        scores = round_runner.scores(self.objective, result, self.seed(number)) if number else None
        with engine.store.session() as session:
            snapshots = [*map(tree_id, codebases)]
            save_round(session, self.id, number, result, snapshots, engine.sandbox.name, scores)
            # If a cluster has run this match twice, the round that was stored first counts.
            return load_round(session, self.id, number) or result

    def _check_warm_up(self, round_runner: RoundRunner, warm_up: Round, codebases: Sequence[Tree]) -> None:
        """Raises UserError if the starter or the opponent can't play, before any money is spent."""
        to_check = {} if self.after else {0: "its starting codebase"}
        if isinstance(self.opponent, Opponent):
            to_check[len(self.entrants)] = f"the opponent {self.opponent.name}"
        for side, who in to_check.items():
            reason = warm_up.invalid[side]
            rounds = chain([warm_up], self._extra_warm_ups(round_runner, codebases[-1]))
            if all(round.games and all(game.forfeits[side] for game in round.games) for round in rounds):
                reason = warm_up.games[0].faults[side]
            if reason:
                raise UserError(f"{self.objective.name}: {who} can't compete. Fix this first:\n{reason}")

    def _extra_warm_ups(self, round_runner: RoundRunner, opponent: Tree) -> Iterator[Round]:
        """Yields more warm-ups, because a codebase that fails only sometimes can be unlucky in one.

        The seeds are the same for every match, so that one unlucky match can't stop the run.
        """
        codebases = [
            opponent if isinstance(side, Opponent) else self.objective.starter for side in self.sides
        ]
        for number in range(EXTRA_WARM_UPS):
            seed = derive_seed("vet", number)
            yield round_runner.play_round(self.objective, codebases, seed, WARM_UP_GAMES)

    @property
    def row(self) -> MatchRow:
        return MatchRow(
            id=self.id,
            objective_id=self.objective.id,
            number=self.number,
            rounds=self.terms.rounds,
            terms=self.first_terms,
            rung=self.rung,
            turn=self.turn,
        )

    def set_error(self, store: Store, error: str | None) -> None:
        set_error(store, MatchRow, self.id, error)


def pin_objective(store: Store, objective: Objective) -> None:
    if isinstance(sandbox := objective.edit_spec.sandbox, ImageSandbox):
        pin_image(store, objective.id, sandbox.image)
