"""Stores the matches of a tournament, and says how far they have come."""

from collections import defaultdict
from collections.abc import Sequence

from sqlmodel import Session, col, func, select, true

from arena.entrant import Entrant
from arena.run.engine import current_errors, mark_current
from arena.stats.stopping import rounds_to_play
from arena.store.attempts import save_entrants
from arena.store.database import Store, insert_new
from arena.store.snapshots import save_snapshot
from arena.store.tables import COUNTED_ROUND, EntrantRow, MatchRow, ObjectiveRow, RoundRow, SideRow
from arena.tournament.cross_play import CrossMatch
from arena.tournament.match import Match
from arena.tournament.sides import Opponent, StoredRun

AnyMatch = Match | CrossMatch


def enter_matches(
    store: Store, matches: Sequence[AnyMatch], confidence: float | None = None
) -> list[AnyMatch]:
    """Makes these matches the current tournament, and returns those that are not finished."""
    with store.session() as session:
        sides = {side.id: side for m in matches for side in m.sides if not isinstance(side, StoredRun)}
        for side in sides.values():
            _save_side(session, side)
        for objective in {match.objective.name: match.objective for match in matches}.values():
            starter_id = save_snapshot(session, objective.starter)
            insert_new(session, [ObjectiveRow(id=objective.id, name=objective.name, starter_id=starter_id)])
        rounds = counted_rounds(session, matches)
        rows = [m.row.sqlmodel_update({"confidence": confidence, "rounds": rounds[m.id]}) for m in matches]
        mark_current(session, MatchRow, rows, true(), "confidence", "rounds")
        session.bulk_update_mappings(MatchRow, [{"id": row.id, "turn": row.turn} for row in rows if row.turn])
        insert_new(session, (_side_row(m, n, side) for m in matches for n, side in enumerate(m.sides)))
        last = last_rounds(session)
    return [match for match in matches if last.get(match.id, 0) < rounds[match.id]]


def _save_side(session: Session, side: Entrant | Opponent) -> None:
    if isinstance(side, Opponent):
        session.merge(EntrantRow(id=side.id, name=side.name, definition=side.definition))
        save_snapshot(session, side.files)
    else:
        save_entrants(session, [side])


def _side_row(match: AnyMatch, number: int, side: Entrant | Opponent | StoredRun) -> SideRow:
    source_id = side.match_id if isinstance(side, StoredRun) else None
    return SideRow(match_id=match.id, side=number, entrant_id=side.id, source_id=source_id)


def last_rounds(session: Session) -> dict[str, int]:
    query = select(RoundRow.match_id, func.max(RoundRow.number)).group_by(RoundRow.match_id)
    return dict(session.exec(query).all())


def counted_rounds(session: Session, matches: Sequence[AnyMatch]) -> dict[str, int]:
    """Returns each match's number of rounds, which is lower than planned if it stopped when decided."""
    early = {match.id for match in matches if match.terms.stop_when_decided}
    places = {id: each for id, each in stored_places(session).items() if id in early} if early else {}
    return {match.id: rounds_to_play(places.get(match.id, []), match.terms.rounds) for match in matches}


def stored_places(session: Session) -> dict[str, list[list[int]]]:
    """Returns the sides' places in each round of each live match."""
    places = defaultdict[str, list[list[int]]](list)
    played = select(RoundRow.match_id, RoundRow.places).join(MatchRow).filter_by(cross_play=False)
    for id, each in session.exec(played.where(col(RoundRow.number) > 0).order_by(col(RoundRow.number))):
        places[id].append([*each])
    return dict(places)


def rounds_played(store: Store) -> tuple[int, int]:
    """Counts the current tournament's rounds: how many are stored, and how many are planned."""
    with store.session() as session:
        played = select(func.count()).select_from(RoundRow).join(MatchRow)
        played = played.where(col(RoundRow.number) > 0, COUNTED_ROUND)
        planned = select(func.sum(MatchRow.rounds))
        done, total = (session.exec(query.where(MatchRow.current)).one() for query in (played, planned))
    return done, total or 0


def match_errors(store: Store) -> list[str]:
    """Returns the error of each match of the current tournament that met a fault."""
    return [*current_errors(store, MatchRow).values()]
