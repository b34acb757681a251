"""The tables of rounds and of their code health, and what is stored about a single round."""

from collections.abc import Callable, Iterable, Sequence

import polars as pl
from sqlalchemy import select
from sqlmodel import col

from arena.results.attempts import attempts
from arena.results.code_health import stored_health
from arena.store.database import Store
from arena.store.snapshots import Manifest, load_blobs, load_manifest
from arena.store.tables import AttemptRow, MatchRow, ObjectiveRow, RoundRow
from arena.tournament.objective import Game
from arena.tournament.round import load_round

PLAYED = pl.Schema(
    {
        "match_id": pl.String,
        **dict.fromkeys(("round", "side", "games", "wins", "draws", "forfeits"), pl.Int64),
        "significant": pl.Boolean,
        **dict.fromkeys(("invalid", "result"), pl.String),
    }
)
OF_ATTEMPT = ("attempt_id", "stop", "steps", "seconds", "cost_usd", "snapshot_id")
HEALTH_FIGURES = ("size", "files", "lines", "duplication", "erosion")


def round_result(side: int, places: Sequence[int]) -> str:
    return "loss" if places[side] else "win" if places.count(0) == 1 else "draw"


def rounds(
    store: Store, sides: pl.DataFrame, match_id: str | None, clean: Callable[[str], str]
) -> pl.DataFrame:
    """Return a row for each side of each round that has begun. `result` is null until its games are played.

    `clean` replaces the characters in a bot's error that are not safe to store in a frame or to show.
    """
    of_match = col(AttemptRow.match_id)
    tries = attempts(store, of_match == match_id if match_id else of_match.is_not(None))
    # Keep the attempt that finished, or else the last. On a cluster, two may run at the same time.
    tries = tries.sort(pl.col("stop").is_not_null(), "attempt_id")
    keys = ["match_id", "round", "entrant_id"]
    tries = tries.unique(keys, keep="last").select(*keys, *OF_ATTEMPT)
    played = _played(store, match_id, clean)
    begun = pl.concat([frame.select("match_id", "round") for frame in (played, tries)]).unique()
    return (
        sides.select("match_id", "objective", "side", "entrant", "entrant_id")
        .join(begun, on="match_id")
        .join(played, on=["match_id", "round", "side"], how="left")
        .join(tries, on=keys, how="left")
        .sort("objective", "match_id", "round", "side")
    )


def _played(store: Store, match_id: str | None, clean: Callable[[str], str]) -> pl.DataFrame:
    query = select(RoundRow.metadata.tables["round"]).where(col(RoundRow.number) > 0)
    query = query.where(col(RoundRow.match_id) == match_id) if match_id else query
    with store.session() as session:
        rows = [
            {
                **row._mapping,
                "round": row.number,
                "side": side,
                "result": round_result(side, row.places),
                "games": sum(row.wins) + row.draws,
                "wins": row.wins[side],
                "forfeits": row.forfeits[side],
                "invalid": reason and clean(reason),
            }
            for row in session.connection().execute(query)
            for side, reason in enumerate(row.invalid)
        ]
    return pl.DataFrame({name: [row[name] for row in rows] for name in PLAYED}, PLAYED)


def round_health(store: Store, sides: pl.DataFrame, match_id: str | None) -> pl.DataFrame:
    named = sides.select("match_id", "objective", "side", "entrant")
    health = named.join(stored_health(store, match_id), on=["match_id", "side"])
    return health.sort("objective", "match_id", "side", "round")


def mean_health(health: pl.DataFrame) -> pl.DataFrame:
    """Average each objective, entrant and round over the matches. A climb of a ladder is one match."""
    carried = (pl.col("round") == 0) & (pl.col("age") > 0)  # it is counted as the end of the rung below
    edited = health.drop_nulls("age").filter(~carried).with_columns(round="age")
    keys = "objective", "entrant", "round"
    return edited.group_by(keys).agg(pl.mean(*HEALTH_FIGURES)).sort(keys)


def round_games(store: Store, match_id: str, number: int) -> list[Game]:
    with store.session() as session:
        played = load_round(session, match_id, number)
    return played.games if played else []


def codebases_after(store: Store, match_id: str, number: int, sides: int) -> list[str]:
    """Return each side's snapshot. On a ladder, the snapshots of round 0 are not the starter."""
    with store.session() as session:
        played = session.get(RoundRow, (match_id, number))
    return played.snapshots if played else [objective_of(store, match_id).starter_id] * sides


def objective_of(store: Store, match_id: str) -> ObjectiveRow:
    with store.session() as session:
        return session.get_one(ObjectiveRow, session.get_one(MatchRow, match_id).objective_id)


def snapshot_manifest(store: Store, snapshot_id: str) -> Manifest:
    with store.session() as session:
        return load_manifest(session, snapshot_id)


def file_contents(store: Store, blob_ids: Iterable[str]) -> dict[str, bytes]:
    with store.session() as session:
        return load_blobs(session, blob_ids)
