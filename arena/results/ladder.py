"""Rates each climber of a ladder on the scale of the opponents' published ratings."""

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import aliased
from sqlmodel import col

from arena.stats.intervals import Z, mean_interval
from arena.stats.ladder import rate_against
from arena.store.database import Store
from arena.store.tables import EntrantRow, MatchRow, RoundRow, SideRow

GAMES = {"match_id": str, "opponent": str, "rating": float, "wins": int, "draws": int, "losses": int}
RATINGS = {"entrant": str, "ladder_elo": float, "ladder_low": float, "ladder_high": float}


def rating_games(store: Store, sides: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each climb and rated opponent. `match_id` is the climb's last match."""
    run, rival = aliased(SideRow), aliased(SideRow)
    played = col(RoundRow.wins), col(RoundRow.draws), col(RoundRow.invalid)
    query = (
        select(col(run.source_id), col(EntrantRow.name), col(MatchRow.rating), *played)
        .select_from(MatchRow)
        .join(run, (col(run.match_id) == MatchRow.id) & (col(run.side) == 0))
        .join(rival, (col(rival.match_id) == MatchRow.id) & (col(rival.side) == 1))
        .join(EntrantRow, col(rival.entrant_id) == EntrantRow.id)
        .outerjoin(RoundRow, col(RoundRow.match_id) == MatchRow.id)
        .where(col(MatchRow.rating).is_not(None), col(MatchRow.current))
    )
    with store.session() as session:
        rows = [
            # A codebase that can't compete has lost one game.
            (*keys, *((wins[0], draws, wins[1] + bool(invalid[0])) if wins else (None,) * 3))
            for *keys, wins, draws, invalid in session.connection().execute(query)
        ]
    climbers = sides.filter(side=0).select("match_id", "entrant")
    return climbers.join(pl.DataFrame(rows, GAMES, orient="row"), on="match_id").sort(
        "entrant", "match_id", "rating"
    )


def ladder_ratings(games: pl.DataFrame) -> pl.DataFrame:
    """An entrant's rating is the mean over those of its climbs that have played all their games."""
    complete, rows = games.filter(pl.col("wins").is_not_null().all().over("match_id")), []
    for (name,), own in complete.group_by("entrant", maintain_order=True):
        climbs = (climb.select("rating", "wins", "losses") for climb in own.partition_by("match_id"))
        ratings, variances = zip(*(rate_against(*map(list, climb)) for climb in climbs), strict=True)
        mean, _, high = mean_interval(ratings)
        assert mean is not None
        margin = max(Z * sum(variances) ** 0.5 / len(ratings), (high or mean) - mean)
        rows.append((name, mean, mean - margin, mean + margin))
    return pl.DataFrame(rows, RATINGS, orient="row")
