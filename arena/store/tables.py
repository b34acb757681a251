"""Defines the schema. Entrants' text is kept in JSON columns, which hold any character on any database."""

import json
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import BigInteger, Column, Dialect, Index, Text, TypeDecorator, text
from sqlmodel import Field, SQLModel, col

DONE = text("stop IS NOT NULL")  # the condition for an attempt that has finished
OPEN = text("stop IS NULL")


def now() -> datetime:
    return datetime.now(UTC)


class Json(TypeDecorator[Any]):
    """Stores JSON as text, because PostgreSQL's JSON types refuse some of what models write, such as NaN."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


def error_field() -> Any:
    """Says why the last run left a unit of work unfinished. In the database, its name is `trouble`."""
    return Field(default=None, sa_column=Column("trouble", Json, key="error"))


class RunRow(SQLModel, table=True):
    """The machines of a run coordinate through this table's only row."""

    __tablename__ = "run"
    id: int = Field(default=1, primary_key=True)
    token: str | None = None  # identifies the run that may spend money
    committed: int = Field(default=0, sa_type=BigInteger)  # on a cluster, the sum of all charges


class NamedRunRow(SQLModel, table=True):
    """Records one plan that was run, however often it was resumed."""

    __tablename__ = "named_run"
    id: int | None = Field(default=None, primary_key=True)
    name: str = Field(unique=True)
    plan_id: str  # the hash of its work
    fresh: str | None  # the run for which its attempts were made afresh, if any
    version: str  # of Prizefight
    started_at: datetime = Field(default_factory=now)


class MemberRow(SQLModel, table=True):
    """Puts a match, a job or a review in a run. Runs share the units that they have in common."""

    __tablename__ = "member"
    run_id: int = Field(foreign_key="named_run.id", primary_key=True)
    unit_id: str = Field(primary_key=True)
    rounds: int | None = None  # these two are a match's values in that run
    confidence: float | None = None
    skipped: bool | None = None  # and this is a job's


class PayloadRow(SQLModel, table=True):
    """Carries work to a cluster's workers. It is not a result, and the next run deletes it."""

    __tablename__ = "parcel"
    id: str = Field(primary_key=True)  # SHA-256 of the data
    data: bytes


class BlobRow(SQLModel, table=True):
    __tablename__ = "blob"
    id: str = Field(primary_key=True)  # SHA-256 of the content
    data: bytes  # zlib


class SnapshotRow(SQLModel, table=True):
    __tablename__ = "snapshot"
    id: str = Field(primary_key=True)  # the hash of the whole tree
    base_id: str | None = Field(foreign_key="snapshot.id")
    # Maps each changed path to its mode and blob, or to None if it was deleted.
    changes: dict[str, tuple[int, str] | None] = Field(sa_type=Json)


class EntrantRow(SQLModel, table=True):
    __tablename__ = "entrant"
    id: str = Field(primary_key=True)
    name: str  # the latest one; the definition keeps the first
    definition: dict[str, Any] = Field(sa_type=Json)
    aliases: list[str] | None = Field(default=None, sa_type=Json)  # its ids under later names and addresses
    agent_version: str | None = None  # that of its program's package, if it has one


class ObjectiveRow(SQLModel, table=True):
    __tablename__ = "objective"
    id: str = Field(primary_key=True)
    name: str
    starter_id: str = Field(foreign_key="snapshot.id")
    scale: dict[str, Any] | None = Field(default=None, sa_type=Json)  # how to read its scores, if it has any


class MatchRow(SQLModel, table=True):
    __tablename__ = "match"
    id: str = Field(primary_key=True)
    objective_id: str = Field(foreign_key="objective.id")
    number: int  # counts the matches of these entrants on this objective
    rounds: int  # how many count. More may be stored, and `terms` has the number that it began with
    terms: dict[str, Any] = Field(sa_type=Json)  # the seed, games and limits of the match
    rung: int | None = None  # its step on a ladder, counted from 1
    confidence: float | None = None  # the target confidence, if `find_best` chose the match
    turn: int | None = None  # its place in the order in which a league or `find_best` chose matches
    cross_play: bool = False  # whether it is one round of a stored run, against another or an opponent
    rating: float | None = None  # the opponent's published Elo, if the match is played to rate the run
    current: bool = True  # whether the tournament that was run last includes it
    error: str | None = error_field()


class SideRow(SQLModel, table=True):
    __tablename__ = "side"
    match_id: str = Field(foreign_key="match.id", primary_key=True)
    side: int = Field(primary_key=True)
    entrant_id: str = Field(foreign_key="entrant.id")
    source_id: str | None = None  # the match whose run it replays, if it makes no attempts of its own


class RoundRow(SQLModel, table=True):
    """Each list has one item for each side. Round 0 plays the starter and does not count."""

    __tablename__ = "round"
    match_id: str = Field(foreign_key="match.id", primary_key=True)
    number: int = Field(primary_key=True)
    winner: int | None
    places: list[int] = Field(sa_type=Json)  # how many sides finished ahead
    significant: bool
    draws: int
    wins: list[int] = Field(sa_type=Json)
    forfeits: list[int] = Field(sa_type=Json)
    invalid: list[str | None] = Field(sa_type=Json)
    snapshots: list[str] = Field(sa_type=Json)
    games_id: str = Field(foreign_key="blob.id")  # a JSON list of games
    scores: dict[str, Any] | None = Field(default=None, sa_type=Json)  # its `CaseScores`, if it has any
    sandbox: str
    ended_at: datetime = Field(default_factory=now)


# A match keeps its later rounds if `rounds` is lowered, but they don't count.
COUNTED_ROUND = col(RoundRow.number) <= MatchRow.rounds


class HealthRow(SQLModel, table=True):
    """Caches a snapshot's code health, which could be derived again but is slow to measure."""

    __tablename__ = "health"
    snapshot_id: str = Field(foreign_key="snapshot.id", primary_key=True)
    files: int
    size: int  # bytes
    lines: int
    duplication: float | None
    erosion: float | None
    unparsed: int  # how many source files the three measures above leave out


class EditRow(SQLModel, table=True):
    """Caches the size of a piece of work, which could be derived again from its snapshots and transcript."""

    __tablename__ = "edit"
    work_id: str = Field(primary_key=True)
    files_changed: int
    files_added: int
    files_deleted: int
    lines_added: int
    lines_removed: int
    tested: bool | None  # whether tests ran after the last edit; None if the commands show no edit


class AttemptRow(SQLModel, table=True):
    """Records one try at a piece of work. Only a try with a stop reason counts, and there is at most one."""

    __tablename__ = "attempt"
    __table_args__ = (
        Index("one_finished_attempt", "work_id", unique=True, sqlite_where=DONE, postgresql_where=DONE),
        Index("interrupted_attempts", "work_id", sqlite_where=OPEN, postgresql_where=OPEN),
        Index("attempts_of_a_side", "match_id", "entrant_id", "stop"),
        Index("open_attempts", "ended_at"),
    )
    id: int | None = Field(default=None, primary_key=True)
    work_id: str
    entrant_id: str = Field(foreign_key="entrant.id")
    match_id: str | None = Field(default=None, foreign_key="match.id")
    round: int | None = None
    sandbox: str
    worker: str | None = None  # the worker's address, on a cluster
    started_at: datetime = Field(default_factory=now)
    ended_at: datetime | None = None  # set without a stop reason if it was interrupted
    stop: str | None = None
    snapshot_id: str | None = Field(default=None, foreign_key="snapshot.id")
    steps: int = 0
    seconds: float = 0  # the entrant's own time
    nudges: int = 0
    commands: int = 0
    failed_commands: int = 0
    loops: int = 0
    cut_replies: int = 0


COUNTED_ATTEMPT = col(AttemptRow.round) <= MatchRow.rounds


class EventRow(SQLModel, table=True):
    __tablename__ = "event"
    attempt_id: int = Field(foreign_key="attempt.id", primary_key=True)
    number: int = Field(primary_key=True)
    data: dict[str, Any] = Field(sa_type=Json)
    changes: bytes | None = None  # the files that a command changed, until its attempt is finished


class ChargeRow(SQLModel, table=True):
    """Records the cost of one model call."""

    __tablename__ = "charge"
    __table_args__ = (Index("costs_of_an_attempt", "attempt_id", "basis", "nanos"),)  # sums need only this
    id: int | None = Field(default=None, primary_key=True)
    attempt_id: int = Field(foreign_key="attempt.id")
    nanos: int | None = Field(sa_type=BigInteger)  # None if the price or the usage is unknown
    input_tokens: int | None = Field(sa_type=BigInteger)
    output_tokens: int | None = Field(sa_type=BigInteger)
    cache_read_tokens: int | None = Field(default=None, sa_type=BigInteger)
    cache_write_tokens: int | None = Field(default=None, sa_type=BigInteger)
    reasoning_tokens: int | None = Field(default=None, sa_type=BigInteger)
    first_token_seconds: float | None = None
    # Says where `nanos` comes from: "reported" usage, or an upper bound ("reserved" before the call,
    # "estimated" after it). A "failed" call has either, and counts against the budget but not the entrant.
    # A "copied" call came with a merge, and counts for the entrant alone, as its original is stored too.
    basis: str = "reserved"


class TaskRow(SQLModel, table=True):
    __tablename__ = "task"
    id: str = Field(primary_key=True)  # the hash of its definition
    name: str  # the id that people use
    kind: str
    price_nanos: int = Field(sa_type=BigInteger)
    brief: str = Field(sa_type=Json)
    proposals: list[tuple[str, str]] = Field(sa_type=Json)  # name and text, in the source's order
    answer: str | None
    choices: int  # how many proposals there are
    longest_is_right: bool
    checkpoint: str | None = None  # the name of the task that this is a milestone of
    milestone: int | None = None  # its position in that task, counted from 1
    bugs: list[tuple[str, str]] = Field(default_factory=list, sa_type=Json)  # each one's name and patch
    date: str | None = None  # such as 2025-01-31. It is not part of the id, so each run updates it
    repository: str | None = None  # the name of its git repository, which each run updates too
    given: dict[str, Any] | None = Field(default=None, sa_type=Json)  # hashes of what an entrant is given


class PreparationRow(SQLModel, table=True):
    """Holds a value that `cache.once` computed, such as a task's criteria or a setup's files."""

    __tablename__ = "preparation"
    id: str = Field(primary_key=True)  # a hash of what the value depends on
    data: dict[str, Any] = Field(sa_type=Json)


class SuiteRow(SQLModel, table=True):
    __tablename__ = "suite"
    name: str = Field(primary_key=True)
    note: str | None = Field(sa_type=Json)  # shown beside every dollar figure from this suite
    tasks: int | None = None  # how many it has, of which a run may choose some


class JobRow(SQLModel, table=True):
    """A job is one entrant's try at one task, under one grading. Several jobs may grade one attempt."""

    __tablename__ = "job"
    __table_args__ = (Index("jobs_of_a_work", "work_id"),)
    id: str = Field(primary_key=True)
    work_id: str  # that of its attempt, which is the id of the first job that had this work
    given_id: str | None = None  # the hash of all that the entrant was given
    grading: int  # the version of the grading rules
    task_id: str = Field(foreign_key="task.id")
    suite: str = Field(foreign_key="suite.name")
    entrant_id: str = Field(foreign_key="entrant.id")
    number: int
    outside: bool  # the work was made elsewhere
    terms: dict[str, Any] = Field(sa_type=Json)  # the seed and limits of the job
    shown: list[str] = Field(sa_type=Json)  # the proposals, in the order of their letters from A
    skipped: bool = False  # whether `find_best` stopped its entrant before it came to this job
    current: bool = True
    error: str | None = error_field()


class VerdictRow(SQLModel, table=True):
    __tablename__ = "verdict"
    job_id: str = Field(foreign_key="job.id", primary_key=True)
    passed: bool
    reason: str = Field(sa_type=Json)
    choice: str | None = None  # the proposal, by the source's name for it
    base_id: str | None = Field(default=None, foreign_key="snapshot.id")  # what the entrant was given
    snapshot_id: str | None = Field(default=None, foreign_key="snapshot.id")  # what the entrant handed in
    details_id: str = Field(foreign_key="blob.id")  # JSON: each test's result, the output, the files restored
    ended_at: datetime = Field(default_factory=now)


class ModelQueryRow(SQLModel, table=True):
    """Records a review, a probe or a search for wide tests. Its calls are attempts by `asked_id`."""

    __tablename__ = "inquiry"
    id: str = Field(primary_key=True)
    kind: str
    task_id: str  # the task may never have been run
    task: str  # the id that people use
    asked_id: str = Field(foreign_key="entrant.id")
    job_id: str | None = Field(default=None, foreign_key="job.id")  # whose patch is reviewed
    entrant_id: str | None = Field(default=None, foreign_key="entrant.id")  # whose model is probed
    current: bool = True
    left_out: str | None = None  # why the judge may not be asked
    outcome: str | None = None  # None until it is done
    details: dict[str, Any] = Field(default_factory=dict, sa_type=Json)
    error: str | None = error_field()


class InspectionRow(SQLModel, table=True):
    """Holds the findings on a paid patch. Each has a kind, a file, a line and a reason."""

    __tablename__ = "inspection"
    job_id: str = Field(foreign_key="verdict.job_id", primary_key=True)
    mergeable: bool | None  # None if nothing blocks it, but some of it could not be read
    findings: list[tuple[str, str, int, str]] = Field(sa_type=Json)


class AuditRow(SQLModel, table=True):
    """Holds the doubts (kind and detail) from the last `tasks check`. The task may never have been run."""

    __tablename__ = "audit"
    task_id: str = Field(primary_key=True)
    doubts: list[tuple[str, str]] = Field(sa_type=Json)
