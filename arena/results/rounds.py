"""Rounds, side by side, and the order in which matches ended."""

from collections.abc import Sequence

import polars as pl
from sqlalchemy import String, cast, select
from sqlmodel import col

from arena.results.attempts import attempts
from arena.store.database import Store
from arena.store.tables import AttemptRow, MatchRow, ObjectiveRow, RoundRow, SideRow
from tui.text import plain

PLAYED = pl.Schema(
    {
        "match_id": pl.String,
        **dict.fromkeys(("round", "side", "games", "wins", "draws", "forfeits"), pl.Int64),
        "significant": pl.Boolean,
        **dict.fromkeys(("invalid", "result"), pl.String),
    }
)
OF_ATTEMPT = ("attempt_id", "stop", "steps", "seconds", "cost_usd", "snapshot_id")
# What a match is called, from the columns of `Results.matches`.
TITLE = pl.concat_str(
    pl.format("{} #{}", "objective", "number"), pl.format(" rung {}", "rung"), ignore_nulls=True
)


def round_result(side: int, places: Sequence[int]) -> str:
    return "loss" if places[side] else "win" if places.count(0) == 1 else "draw"


def rounds(store: Store, sides: pl.DataFrame, match_id: str | None = None) -> pl.DataFrame:
    """A row for each side of each round that has begun. `result` is null until its games are played."""
    tries = attempts(
        store, col(AttemptRow.match_id) == match_id if match_id else col(AttemptRow.match_id).is_not(None)
    )
    # The try that finished, or else the last. On a cluster a second may begin before the first finishes.
    tries = tries.sort(pl.col("stop").is_not_null(), "attempt_id")
    tries = tries.unique(["match_id", "round", "entrant_id"], keep="last")
    played = _played(store, match_id)
    begun = pl.concat([frame.select("match_id", "round") for frame in (played, tries)]).unique()
    return (
        sides.select("match_id", "objective", "side", "entrant", "entrant_id")
        .join(begun, on="match_id")
        .join(played, on=["match_id", "round", "side"], how="left")
        .join(
            tries.select("match_id", "round", "entrant_id", *OF_ATTEMPT),
            on=["match_id", "round", "entrant_id"],
            how="left",
        )
        .sort("objective", "match_id", "round", "side")
    )


def _played(store: Store, match_id: str | None) -> pl.DataFrame:
    query = select(RoundRow.metadata.tables["round"]).where(col(RoundRow.number) > 0)
    with store.session() as session:
        stored = session.connection().execute(
            query.where(col(RoundRow.match_id) == match_id) if match_id else query
        )
        rows = [
            {
                **row._mapping,
                "round": row.number,
                "side": side,
                "result": round_result(side, row.places),
                "games": sum(row.wins) + row.draws,
                "wins": row.wins[side],
                "forfeits": row.forfeits[side],
                "invalid": reason and plain(reason),
            }
            for row in stored
            for side, reason in enumerate(row.invalid)
        ]
    return pl.DataFrame({name: [row[name] for row in rows] for name in PLAYED}, PLAYED)


def round_places(store: Store, entrant_ids: list[str]) -> pl.DataFrame:
    """For each match of these entrants, the sides' places in each round so far."""
    theirs = select(col(SideRow.match_id)).where(col(SideRow.entrant_id).in_(entrant_ids))
    query = select(
        col(RoundRow.match_id), col(RoundRow.number), cast(RoundRow.places, String).label("places")
    )
    frame = store.frame(query.where(col(RoundRow.match_id).in_(theirs), col(RoundRow.number) > 0))
    return frame.group_by("match_id").agg(
        pl.col("places").str.json_decode(pl.List(pl.Int64)).sort_by("number")
    )


def finishing_order(store: Store) -> list[str]:
    query = select(col(RoundRow.match_id)).join(MatchRow).where(col(RoundRow.number) == MatchRow.rounds)
    return store.frame(query.order_by(col(RoundRow.ended_at), col(RoundRow.match_id)))["match_id"].to_list()


def codebases_after(store: Store, match_id: str, number: int, sides: int) -> list[str]:
    """Each side's snapshot. On a ladder, those of round 0 are not the starter."""
    with store.session() as session:
        played = session.get(RoundRow, (match_id, number))
    return played.snapshots if played else [objective_of(store, match_id).starter_id] * sides


def objective_of(store: Store, match_id: str) -> ObjectiveRow:
    with store.session() as session:
        return session.get_one(ObjectiveRow, session.get_one(MatchRow, match_id).objective_id)
