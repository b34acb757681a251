"""A tournament's settings, and the entering of its matches in the store."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal

from pydantic import Field
from sqlmodel import col, func, select, true

from arena.entrant import Entrant, Limits
from arena.files.toml import Settings
from arena.run.units import current_errors, mark_current
from arena.store.database import Store, insert_new
from arena.store.snapshots import save_snapshot
from arena.store.tables import EntrantRow, MatchRow, ObjectiveRow, RoundRow, SideRow
from arena.tournament.match import Match, Terms
from arena.tournament.objective import MAX_PLAYERS, Objective
from arena.tournament.opponents import Opponent
from arena.tournament.round import MAX_GAMES

MAX_MATCHES = 100_000


class Tournament(Settings):
    objectives: list[str] = Field(min_length=1)
    rounds: int = Field(15, gt=0, le=1000)
    matches: int = Field(10, gt=0, le=MAX_MATCHES)  # for each group of players on each objective
    games: int = Field(1000, ge=2, le=MAX_GAMES)  # the most in one round
    players: int = Field(2, ge=2, le=MAX_PLAYERS)  # in one match
    transparent: bool = False
    format: Literal["round_robin", "ladder", "find_best"] = "round_robin"
    opponents: str | None = None  # a ladder's folder
    confidence: float = Field(0.95, gt=0.5, le=0.999)  # at which find_best stops
    max_matches: int | None = Field(None, gt=0, le=MAX_MATCHES)  # at which it gives up

    def terms(self, limits: Limits, seed: int) -> Terms:
        return Terms(seed, self.rounds, self.games, limits, self.transparent)


def round_robin(
    tournament: Tournament,
    objectives: Sequence[Objective],
    entrants: Sequence[Entrant],
    limits: Limits,
    seed: int,
) -> list[Match]:
    """Every group's first match comes before any group's second, so that a paused run is still balanced."""
    terms = tournament.terms(limits, seed)
    return [
        Match(objective, group, number, terms)
        for number in range(1, tournament.matches + 1)
        for objective in objectives
        for group in combinations(sorted(entrants, key=lambda entrant: entrant.name), tournament.players)
    ]


def enter(store: Store, matches: Sequence[Match], confidence: float | None = None) -> list[Match]:
    """Makes these matches the current tournament, and returns those that are not finished."""
    with store.session() as session:
        for side in {side.name: side for match in matches for side in match.sides}.values():
            session.merge(EntrantRow(id=side.id, name=side.name, definition=side.definition))
            if isinstance(side, Opponent):
                save_snapshot(session, side.files)
        for objective in {match.objective.name: match.objective for match in matches}.values():
            starter_id = save_snapshot(session, objective.starter)
            insert_new(session, [ObjectiveRow(id=objective.id, name=objective.name, starter_id=starter_id)])
        rows = [match.row.sqlmodel_update({"confidence": confidence}) for match in matches]
        mark_current(session, MatchRow, rows, true(), "confidence")
        sides = ((match, side, entrant) for match in matches for side, entrant in enumerate(match.sides))
        insert_new(session, (SideRow(match_id=m.id, side=side, entrant_id=e.id) for m, side, e in sides))
        latest = select(RoundRow.match_id, func.max(RoundRow.number)).group_by(RoundRow.match_id)
        last = dict(session.exec(latest).all())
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
    return [*current_errors(store, MatchRow).values()]
