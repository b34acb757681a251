"""In cross-play, a stored run's last codebase plays one round against another. That calls no model."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from arena.errors import UserError
from arena.files.tree import tree_id
from arena.ids import derive_seed, identify
from arena.run.attempt import Work
from arena.run.engine import Engine, set_error
from arena.stats.league import cross_pairs
from arena.store.database import Store
from arena.store.tables import MatchRow
from arena.tournament.match import Match, Terms, pin_objective
from arena.tournament.objective import Objective
from arena.tournament.round import RoundRunner
from arena.tournament.sides import Opponent, StoredRun
from arena.tournament.stored_rounds import save_round

MAX_GAMES = 100  # each run has many such results, so each may be less exact than a live round


@dataclass(frozen=True)
class CrossMatch:
    objective: Objective
    sides: tuple[StoredRun, StoredRun | Opponent]  # games against an opponent rate the run
    number: int
    after_round: int  # the codebases are those after this round, so that both have had as many
    terms: Terms
    seed: int

    @cached_property
    def id(self) -> str:
        sides = [(s.id, s.rating) if isinstance(s, Opponent) else (s.match_id, s.side) for s in self.sides]
        return identify("cross", sides, self.after_round)

    @property
    def rating(self) -> float | None:
        return rival.rating if isinstance(rival := self.sides[1], Opponent) else None

    @property
    def work(self) -> list[Work]:
        return []

    @property
    def row(self) -> MatchRow:
        return MatchRow(
            id=self.id,
            objective_id=self.objective.id,
            number=self.number,
            rounds=1,
            terms=self.terms.definition,
            cross_play=True,
            rating=self.rating,
        )

    def run(self, engine: Engine) -> None:
        pin_objective(engine.store, self.objective)
        codebases = [side.codebase(engine, self.objective, self.after_round) for side in self.sides]
        runner = RoundRunner(engine.sandbox, engine.games, engine.cores)
        # A rating uses the share of wins, which stopping early would bias.
        result = runner.play_round(
            self.objective, codebases, self.seed, self.terms.games, self.rating is None
        )
        if self.rating is not None and (reason := result.invalid[1]):
            raise UserError(f"The opponent {self.sides[1].name} can't compete. Fix this first:\n{reason}")
        engine.store.call(save_round, self.id, 1, result, [*map(tree_id, codebases)], engine.sandbox.name)

    def set_error(self, store: Store, error: str | None) -> None:
        set_error(store, MatchRow, self.id, error)


def cross_matches(
    matches: Sequence[Match], finished: Mapping[str, int], per_run: int
) -> Iterator[CrossMatch]:
    """Lists the cross-play among the runs of these matches. `finished` has the rounds of those that are."""
    by_objective = defaultdict[str, list[tuple[StoredRun, Match]]](list)
    for match in matches:
        by_objective[match.objective.id] += [(run, match) for run in match.runs]
    for runs in by_objective.values():
        objective, terms = runs[0][1].objective, runs[0][1].terms
        terms = replace(terms, rounds=1, games=min(terms.games, MAX_GAMES), stop_when_decided=False)
        live = {frozenset((*match.runs, match.opponent)) for _, match in runs}
        pairs = cross_pairs([(run.id, run.match_id) for run, _ in runs], per_run)
        for number, pair in enumerate(pairs, start=1):
            (first, one), (second, other) = (runs[each] for each in pair)
            if {one.id, other.id} <= finished.keys() and frozenset((first, second)) not in live:
                seed = derive_seed(one.seed(0), first.side, other.seed(0), second.side)
                after_round = min(finished[one.id], finished[other.id])
                yield CrossMatch(objective, (first, second), number, after_round, terms, seed)
