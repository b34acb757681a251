"""Replaying a stored game."""

from typing import Any

from arena.store.database import Store
from arena.store.rounds import load_round
from arena.store.tables import MatchRow, ObjectiveRow
from arena.tournament.objective import Frame, find_objective


def stored_frames(record: Any) -> list[Frame]:
    """Of a record that needs no objective: captions and texts under "frames", after any under "private"."""
    pages = *record.get("private", ()), *record["frames"]
    return [Frame(text.splitlines(), caption, grid=False) for caption, text in pages]


def replay_game(store: Store, match_id: str, round_number: int, index: int) -> list[Frame]:
    """A round's game, counted from 0. Raises UserError if it needs a package that is no longer installed."""
    with store.session() as session:
        name = session.get_one(ObjectiveRow, session.get_one(MatchRow, match_id).objective_id).name
        round = load_round(session, match_id, round_number)
    record = (round.games if round else [])[index].record
    if isinstance(record, dict) and "frames" in record:
        return stored_frames(record)
    return find_objective(name).replay(record)
