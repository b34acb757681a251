"""Plays only the matches that best settle who is first, with the cross-play of a league."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from arena.entrant import Entrant
from arena.ids import derive_seed
from arena.store.database import Store
from arena.tournament.begun import BegunMatches
from arena.tournament.formats import Adaptive
from arena.tournament.league import play_with_cross_play
from arena.tournament.match import Match, Terms
from arena.tournament.objective import Objective
from arena.tournament.stored_matches import AnyMatch

if TYPE_CHECKING:
    from arena.stats.ratings import Tally


@dataclass(frozen=True)
class FindBest(Adaptive):
    """Chooses matches as it goes. `matches` holds the stored ones, then placeholders for those to choose."""

    objectives: Sequence[Objective]
    entrants: dict[str, Entrant]  # by their first names, so that a new name changes no choice
    terms: Terms
    confidence: float
    cross_play: int

    def waves(self, store: Store) -> Iterator[list[AnyMatch]]:
        """Chooses each wave only from the waves before it, so a resumed run makes the same choices."""
        from arena.stats.find_best import leader, next_pairs

        begun = store.call(BegunMatches.load)
        stored = chosen_before(begun, self.objectives, [*self.entrants.values()], self.terms)
        chosen = begun.with_turns(stored[: len(self.matches)])
        while True:
            yield from play_with_cross_play(store, chosen, self.cross_play, self.confidence)
            if (results := self._tally(store)) is None or len(chosen) == len(self.matches):
                return
            unrated = self.entrants.keys() - {name for outcome in results for name in outcome[:2]}
            if not unrated and leader(results)[1] >= self.confidence:
                return
            for pair in next_pairs(list(self.entrants), results)[: len(self.matches) - len(chosen)]:
                chosen.append(self._next_match(*pair, chosen))
            chosen = begun.with_turns(chosen)

    def _tally(self, store: Store) -> "Tally | None":
        """Returns the current results, or None if a fault has left some of them unfinished."""
        import polars as pl

        from arena.tournament.outcomes import match_results, tally

        names = {entrant.id: name for name, entrant in self.entrants.items()}
        current = match_results(store).filter("current")
        results = current.with_columns(entrant=pl.col("entrant_id").replace(names))
        return None if results["result"].has_nulls() else tally(results)

    def _next_match(self, first: str, second: str, chosen: Sequence[Match]) -> Match:
        """A pair takes the objectives in turn, and pairs do not all begin with the same one."""
        pair = self.entrants[first], self.entrants[second]
        own = [match for match in chosen if [side.id for side in match.sides] == [each.id for each in pair]]
        met = Counter(match.objective.id for match in own)
        start = derive_seed(first, second) % len(self.objectives)
        objective = min([*self.objectives[start:], *self.objectives[:start]], key=lambda each: met[each.id])
        number = max((match.number for match in own if match.objective is objective), default=0) + 1
        return Match(objective, pair, number, self.terms)


def chosen_before(
    begun: BegunMatches, objectives: Sequence[Objective], entrants: Sequence[Entrant], terms: Terms
) -> list[Match]:
    """Lists the stored matches among these entrants that an earlier run has chosen or has paid for."""
    ids = {entrant.id for entrant in entrants}
    stored = (
        match for objective in objectives for match in begun.one_against_one(objective, entrants, terms)
    )
    own = (match for match in stored if not match.opponent and all(side.id in ids for side in match.sides))
    usable = (match for match in own if match.turn or match.id in begun.reached)
    return sorted(usable, key=lambda match: (not match.turn, match.turn, match.number))
