"""Finds the stored matches that a plan can use, although `rounds` or the list of entrants has changed."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

from sqlmodel import Session, col, func, select

from arena.entrant import Entrant
from arena.stats.stopping import rounds_to_play
from arena.store.attempts import stored_entrants
from arena.store.tables import AttemptRow, EntrantRow, MatchRow, MemberRow, NamedRunRow, SideRow
from arena.tournament.match import Match, Terms
from arena.tournament.objective import Objective
from arena.tournament.sides import StoredRun
from arena.tournament.stored_matches import stored_places


@dataclass(frozen=True)
class BegunMatches:
    rows: Sequence[MatchRow] = ()  # in the order in which they were planned
    sides: Mapping[str, list[SideRow]] = field(default_factory=dict)  # these three are by match
    reached: Mapping[str, int] = field(default_factory=dict)  # the last round that has an attempt
    places: Mapping[str, list[list[int]]] = field(default_factory=dict)  # the result of each round so far
    entrants: Mapping[str, EntrantRow] = field(default_factory=dict)
    own: Collection[tuple[str, int | None]] = ()  # the id and rounds of each match in an unmerged run

    @classmethod
    def load(cls, session: Session) -> "BegunMatches":
        order = col(MatchRow.turn).nulls_last(), col(MatchRow.number), col(MatchRow.id)
        rows = session.exec(select(MatchRow).filter_by(cross_play=False).order_by(*order)).all()
        sides = defaultdict[str, list[SideRow]](list)
        live_sides = select(SideRow).join(MatchRow).filter_by(cross_play=False)
        for side in session.exec(live_sides.order_by(col(SideRow.side))):
            sides[side.match_id].append(side)
        last = select(MatchRow.id, func.max(AttemptRow.round)).join(AttemptRow).group_by(col(MatchRow.id))
        reached = {id: number or 0 for id, number in session.exec(last)}
        members = select(MemberRow.unit_id, MemberRow.rounds).join(NamedRunRow)
        members = members.where(NamedRunRow.plan_id != "", col(MemberRow.rounds) > 0)
        own = {(id, rounds) for id, rounds in session.exec(members)}
        entrants = {row.id: row for row in stored_entrants(session)}
        return cls(rows, sides, reached, stored_places(session), entrants, own)

    @cached_property
    def _lengths(self) -> list[int]:
        return sorted({row.terms["rounds"] for row in self.rows})

    def with_turns(self, matches: Sequence[Match]) -> list[Match]:
        """Gives each match that has no turn the next one that is free."""
        taken = [*(row.turn for row in self.rows), *(match.turn for match in matches)]
        turns = count(max(filter(None, taken), default=0) + 1)
        return [match if match.turn else replace(match, turn=next(turns)) for match in matches]

    def is_finished(self, match: Match) -> bool:
        """Says whether a stored match needs no more attempts."""
        places, rounds = self.places.get(match.id, []), match.terms.rounds
        return len(places) >= (rounds_to_play(places, rounds) if match.terms.stop_when_decided else rounds)

    def continued(self, match: Match) -> Match:
        """Returns the match with the id under which most of its rounds are stored."""
        rounds = match.terms.rounds
        others = [replace(match, first_rounds=length) for length in self._lengths if length != rounds]
        return max(
            [match, *others],
            key=lambda each: (min(self.reached.get(each.id, 0), rounds), (each.id, rounds) in self.own),
        )

    def one_against_one(
        self, objective: Objective, entrants: Sequence[Entrant], terms: Terms
    ) -> Iterator[Match]:
        """Yields the stored matches of two sides that have these terms, apart from their number of rounds.

        A side that is not among `entrants` has only its name and its id, so its match can't be played on.
        """
        known = {entrant.id: entrant for entrant in entrants}
        for row in self.rows:
            sides, first_rounds = self.sides[row.id], row.terms["rounds"]
            same_terms = row.terms == terms.definition | {"rounds": first_rounds}
            if row.objective_id == objective.id and same_terms and len(sides) == 2 and not row.rung:
                live = tuple(known.get(s.entrant_id) or self._absent(s) for s in sides if not s.source_id)
                begun_with = None if first_rounds == terms.rounds else first_rounds
                match = Match(
                    objective, live, row.number, terms, self._run(sides[1]), None, begun_with, row.turn
                )
                if match.id == row.id:  # a colleague's repeat of one of our matches has another id
                    yield match

    def _absent(self, side: SideRow) -> Entrant:
        row = self.entrants[side.entrant_id]
        return Entrant.model_construct(name=row.name).stored_as(row.definition)

    def _run(self, side: SideRow) -> StoredRun | None:
        if side.source_id is None:
            return None
        [source] = (each for each in self.sides[side.source_id] if each.entrant_id == side.entrant_id)
        return StoredRun(side.entrant_id, self.entrants[side.entrant_id].name, side.source_id, source.side)
