"""Storing a round. It is apart from `round`, so that the processes that play games do not load SQL."""

import json
from collections.abc import Sequence

from sqlmodel import Session

from arena.stats.scale import CaseScores
from arena.store.database import insert_new
from arena.store.snapshots import load_json_blob, save_blob
from arena.store.tables import RoundRow
from arena.tournament.objective import Game
from arena.tournament.round import Round


def save_round(
    session: Session,
    match_id: str,
    number: int,
    round: Round,
    snapshots: Sequence[str],
    sandbox: str,
    scores: CaseScores | None = None,
) -> None:
    games = json.dumps([vars(game) for game in round.games], separators=(",", ":"))
    row = RoundRow(
        match_id=match_id,
        number=number,
        winner=round.winner,
        places=round.places,
        significant=round.significant,
        draws=round.draws,
        wins=round.wins,
        forfeits=round.forfeits,
        invalid=round.invalid,
        snapshots=list(snapshots),
        games_id=save_blob(session, games.encode()),
        sandbox=sandbox,
        scores=dict(scores) if scores else None,
    )
    insert_new(session, [row])


def load_round(session: Session, match_id: str, number: int) -> Round | None:
    if (row := session.get(RoundRow, (match_id, number))) is None:
        return None
    games = load_json_blob(session, row.games_id)
    return Round([Game(**game) for game in games], row.invalid, row.significant)
