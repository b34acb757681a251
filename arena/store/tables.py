"""The schema. Text that entrants wrote is kept in JSON columns, which hold any character on any database."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Index, text
from sqlmodel import Field, SQLModel


def now() -> datetime:
    return datetime.now(UTC)


class BlobRow(SQLModel, table=True):
    __tablename__ = "blob"
    id: str = Field(primary_key=True)  # SHA-256 of the content
    data: bytes  # zlib


class SnapshotRow(SQLModel, table=True):
    __tablename__ = "snapshot"
    id: str = Field(primary_key=True)  # of the whole tree
    base_id: str | None = Field(foreign_key="snapshot.id")
    changes: dict[str, tuple[int, str] | None] = Field(
        sa_type=JSON
    )  # path: mode and blob, or None if deleted


class EntrantRow(SQLModel, table=True):
    __tablename__ = "entrant"
    id: str = Field(primary_key=True)
    name: str
    definition: dict[str, Any] = Field(sa_type=JSON)


class ObjectiveRow(SQLModel, table=True):
    __tablename__ = "objective"
    id: str = Field(primary_key=True)
    name: str
    starter_id: str = Field(foreign_key="snapshot.id")


class MatchRow(SQLModel, table=True):
    __tablename__ = "match"
    id: str = Field(primary_key=True)
    objective_id: str = Field(foreign_key="objective.id")
    number: int  # among the matches of these entrants on this objective
    rounds: int
    terms: dict[str, Any] = Field(sa_type=JSON)  # the seed, games and limits that it is played under
    current: bool = True  # whether the tournament that was run last includes it
    trouble: str | None = Field(default=None, sa_type=JSON)  # why the last run left it unfinished


class SideRow(SQLModel, table=True):
    __tablename__ = "side"
    match_id: str = Field(foreign_key="match.id", primary_key=True)
    side: int = Field(primary_key=True)
    entrant_id: str = Field(foreign_key="entrant.id")


class RoundRow(SQLModel, table=True):
    """Its lists go by side. Round 0 plays the starter and does not count."""

    __tablename__ = "round"
    match_id: str = Field(foreign_key="match.id", primary_key=True)
    number: int = Field(primary_key=True)
    winner: int | None
    significant: bool
    draws: int
    wins: list[int] = Field(sa_type=JSON)
    forfeits: list[int] = Field(sa_type=JSON)
    invalid: list[str | None] = Field(sa_type=JSON)
    snapshots: list[str] = Field(sa_type=JSON)
    games_id: str = Field(foreign_key="blob.id")  # a JSON list of games
    sandbox: str
    ended_at: datetime = Field(default_factory=now)


class AttemptRow(SQLModel, table=True):
    """One try at a piece of work. Only a try with a stop reason counts, and there is one such at most."""

    __tablename__ = "attempt"
    __table_args__ = (
        Index(
            "one_finished_attempt",
            "work_id",
            unique=True,
            sqlite_where=text("stop IS NOT NULL"),
            postgresql_where=text("stop IS NOT NULL"),
        ),
    )
    id: int | None = Field(default=None, primary_key=True)
    work_id: str
    entrant_id: str = Field(foreign_key="entrant.id")
    match_id: str | None = Field(default=None, foreign_key="match.id", index=True)
    round: int | None = None
    sandbox: str
    started_at: datetime = Field(default_factory=now)
    ended_at: datetime | None = None  # set without a stop reason if it was interrupted
    stop: str | None = None
    snapshot_id: str | None = Field(default=None, foreign_key="snapshot.id")
    steps: int = 0
    seconds: float = 0  # of the entrant's own time


class EventRow(SQLModel, table=True):
    __tablename__ = "event"
    attempt_id: int = Field(foreign_key="attempt.id", primary_key=True)
    number: int = Field(primary_key=True)
    data: dict[str, Any] = Field(sa_type=JSON)


class ChargeRow(SQLModel, table=True):
    """One model call."""

    __tablename__ = "charge"
    id: int | None = Field(default=None, primary_key=True)
    attempt_id: int = Field(foreign_key="attempt.id", index=True)
    nanos: int | None = Field(sa_type=BigInteger)  # None if the price or the usage is unknown
    input_tokens: int | None
    output_tokens: int | None
