"""Which matches a tournament has."""

from collections.abc import Sequence
from itertools import combinations

from pydantic import Field
from sqlmodel import col, func, select, update

from arena.entrant import Entrant, Limits
from arena.settings import Settings
from arena.store.attempts import save_entrants
from arena.store.database import Store, insert_new
from arena.store.snapshots import save_snapshot
from arena.store.tables import MatchRow, ObjectiveRow, RoundRow, SideRow
from arena.tournament.match import Match, Terms
from arena.tournament.objective import Objective
from arena.tournament.round import MAX_GAMES

MAX_MATCHES = 100_000


class Tournament(Settings):
    objectives: list[str] = Field(min_length=1)
    rounds: int = Field(15, gt=0, le=1000)
    matches: int = Field(10, gt=0, le=MAX_MATCHES)  # for each pair on each objective
    games: int = Field(1000, ge=2, le=MAX_GAMES)  # the most in one round


def round_robin(
    tournament: Tournament,
    objectives: Sequence[Objective],
    entrants: Sequence[Entrant],
    limits: Limits,
    seed: int,
) -> list[Match]:
    """Every pair's first match comes before any pair's second, so that a paused run is still balanced."""
    terms = Terms(seed, tournament.rounds, tournament.games, limits)
    return [
        Match(objective, pair, number, terms)
        for number in range(1, tournament.matches + 1)
        for objective in objectives
        for pair in combinations(sorted(entrants, key=lambda entrant: entrant.name), 2)
    ]


def enter(store: Store, matches: Sequence[Match]) -> list[Match]:
    """Makes these matches the current tournament, and returns those that are not finished."""
    with store.session() as session:
        save_entrants(session, {e.name: e for match in matches for e in match.entrants}.values())
        for objective in {match.objective.name: match.objective for match in matches}.values():
            starter_id = save_snapshot(session, objective.starter)
            insert_new(session, [ObjectiveRow(id=objective.id, name=objective.name, starter_id=starter_id)])
        insert_new(session, (match.row for match in matches))
        sides = ((match, side, entrant) for match in matches for side, entrant in enumerate(match.entrants))
        insert_new(session, (SideRow(match_id=m.id, side=side, entrant_id=e.id) for m, side, e in sides))
        session.exec(update(MatchRow).values(current=False))
        session.bulk_update_mappings(MatchRow, [{"id": match.id, "current": True} for match in matches])
        last = dict(
            session.exec(
                select(RoundRow.match_id, func.max(RoundRow.number)).group_by(RoundRow.match_id)
            ).all()
        )
    return [match for match in matches if last.get(match.id) != match.terms.rounds]


def rounds_played(store: Store) -> tuple[int, int]:
    """The current tournament's rounds: those stored, and all."""
    with store.session() as session:
        played = select(func.count()).select_from(RoundRow).join(MatchRow).where(col(RoundRow.number) > 0)
        planned = select(func.sum(MatchRow.rounds))
        done, total = (session.exec(query.where(MatchRow.current)).one() for query in (played, planned))
    return done, total or 0


def troubles(store: Store) -> list[str]:
    """Why each match of the current tournament that met a fault is unfinished."""
    with store.session() as session:
        return [
            trouble for trouble in session.exec(select(MatchRow.trouble).where(MatchRow.current)) if trouble
        ]
