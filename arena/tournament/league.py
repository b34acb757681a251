"""A league gives each entrant the same number of runs, and then plays the stored runs against each other."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from arena.entrant import Entrant, by_first_name
from arena.errors import counted
from arena.stats.league import rotation
from arena.store.database import Store
from arena.tournament.begun import BegunMatches
from arena.tournament.cross_play import cross_matches
from arena.tournament.formats import Schedule
from arena.tournament.match import Match, Terms
from arena.tournament.objective import Objective
from arena.tournament.sides import StoredRun
from arena.tournament.stored_matches import AnyMatch, counted_rounds, enter_matches, last_rounds


@dataclass(frozen=True)
class League(Schedule):
    cross_play: int

    def waves(self, store: Store) -> Iterator[list[AnyMatch]]:
        yield from play_with_cross_play(store, self.matches, self.cross_play)

    def describe(self, first_wave: Sequence[AnyMatch]) -> str:
        live = sum(isinstance(match, Match) for match in first_wave)
        return f"{live} of {counted(len(self.matches), 'match')} to begin with (cross-play follows)"


def play_with_cross_play(
    store: Store, matches: Sequence[Match], per_run: int, confidence: float | None = None
) -> Iterator[list[AnyMatch]]:
    """Yields waves in which each match comes after the runs that it replays. A match is tried only once."""
    tried: set[str] = set()
    while True:
        with store.session() as session:
            last, rounds = last_rounds(session), counted_rounds(session, matches)
        finished = {id: number for id, number in rounds.items() if last.get(id, 0) >= number}
        left = enter_matches(store, [*matches, *cross_matches(matches, finished, per_run)], confidence)
        wave = [match for match in left if match.id not in tried and _sources(match) <= finished.keys()]
        if not wave:
            return
        tried.update(match.id for match in wave)
        yield wave


def _sources(match: AnyMatch) -> set[str]:
    return {side.match_id for side in match.sides if isinstance(side, StoredRun)}


def league_matches(
    objectives: Sequence[Objective], entrants: Sequence[Entrant], runs: int, terms: Terms, begun: BegunMatches
) -> list[Match]:
    """Lists the live matches. The objectives take turns, so that a paused run is balanced."""
    each = [[*_on_objective(objective, entrants, runs, terms, begun)] for objective in objectives]
    return begun.with_turns([match for row in zip_longest(*each) for match in row if match])


def _on_objective(
    objective: Objective, entrants: Sequence[Entrant], runs: int, terms: Terms, begun: BegunMatches
) -> Iterator[Match]:
    """Takes the stored matches that are of use, and then adds as many as each entrant still needs."""
    named = by_first_name(entrants)
    names = {entrant.id: name for name, entrant in named.items()}
    stored = [*begun.one_against_one(objective, entrants, terms)]
    kept, made = list[Match](), defaultdict[str, list[StoredRun]](list)  # by entrant's id
    for match in stored:
        needed = [each.id in names and len(made[each.id]) < runs for each in match.entrants]
        can_go_on = all(needed) and _sources(match) <= {each.id for each in kept}
        if can_go_on or (any(needed) and begun.is_finished(match)):
            kept.append(match)
            for run in match.runs:
                made[run.id].append(run)
    yield from kept
    by_number = sorted(stored, key=lambda match: match.number)
    numbers = Counter({frozenset(side.id for side in match.sides): match.number for match in by_number})
    replays = Counter(match.opponent for match in kept)
    pairs = ([side.id for side in match.sides] for match in kept)
    played = [(names[a], names[b]) for a, b in pairs if {a, b} <= names.keys()]
    for name, rival, live in rotation({name: runs - len(made[e.id]) for name, e in named.items()}, played):
        numbers[pair := frozenset((named[name].id, named[rival].id))] += 1
        if live:
            sides = tuple(named[each] for each in sorted((name, rival)))
            match = Match(objective, sides, numbers[pair], terms)
        else:
            replays[source := min(made[named[rival].id], key=replays.__getitem__)] += 1
            match = Match(objective, (named[name],), numbers[pair], terms, source)
        for run in match.runs:
            made[run.id].append(run)
        yield match
