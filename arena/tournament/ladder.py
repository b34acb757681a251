"""On a ladder, an entrant takes its codebase from one fixed opponent to the next, for as long as it wins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from arena.entrant import Entrant
from arena.ids import derive_seed
from arena.store.database import Store
from arena.tournament.begun import BegunMatches
from arena.tournament.cross_play import MAX_GAMES, CrossMatch
from arena.tournament.formats import Adaptive
from arena.tournament.match import Match, Rung, Terms
from arena.tournament.objective import Objective
from arena.tournament.sides import Opponent
from arena.tournament.stored_matches import AnyMatch, enter_matches

SPREAD = 24  # how many of the rated opponents a climb's last codebase plays


@dataclass(frozen=True)
class Ladder(Adaptive):
    opponents: list[Opponent]

    def waves(self, store: Store) -> Iterator[list[AnyMatch]]:
        from arena.tournament.outcomes import match_results

        tried: set[str] = set()  # a match that met a fault waits for the next run, while others continue
        reached: list[AnyMatch] = [match for match in self.matches if match.after is None]
        while True:
            # A stored match may have had other rounds, so it is entered before its result is read.
            wave = [match for match in enter_matches(store, reached) if match.id not in tried]
            finished = match_results(store).filter(side=0, current=True).drop_nulls("result")
            further = self._reached(dict(finished.select("match_id", "result").iter_rows()))
            if len(further) > len(reached):
                reached = further
            elif wave:
                tried.update(match.id for match in wave)
                yield wave
            else:
                return

    def _reached(self, results: dict[str, str]) -> list[AnyMatch]:
        climbed = [m for m in self.matches if m.after is None or results.get(m.after.match_id) == "win"]
        last = results.keys() - {match.after.match_id for match in climbed if match.after}
        return [*climbed, *(each for match in climbed if match.id in last for each in self._rating(match))]

    def _rating(self, match: Match) -> Iterator[CrossMatch]:
        """Lists the cross-play that rates a climb, against opponents that are evenly spread by rank."""
        rated = [opponent for opponent in self.opponents if opponent.rating is not None]
        terms = replace(match.terms, rounds=1, games=min(match.terms.games, MAX_GAMES))
        count = min(SPREAD, len(rated))
        for opponent in (rated[(2 * step + 1) * len(rated) // (2 * count)] for step in range(count)):
            sides, seed = (match.runs[0], opponent), derive_seed(match.seed(0), opponent.id)
            yield CrossMatch(match.objective, sides, match.number, match.terms.rounds, terms, seed)


def ladder_matches(
    objective: Objective,
    entrants: Sequence[Entrant],
    opponents: list[Opponent],
    count: int,
    terms: Terms,
    begun: BegunMatches,
) -> Iterator[Match]:
    for number in range(1, count + 1):
        for entrant in entrants:
            below = None
            for rung, opponent in enumerate(opponents, start=1):
                yield (match := begun.continued(Match(objective, (entrant,), number, terms, opponent, below)))
                below = Rung(match.id, rung, match.first_rounds)
