"""One entrant's jobs at one task, with everything that was stored of them."""

from dataclasses import dataclass

import polars as pl
from sqlmodel import col, select

from arena.store.database import Store
from arena.store.tables import AttemptRow, JobRow, VerdictRow


@dataclass(frozen=True)
class StoredJob:
    row: JobRow
    verdict: VerdictRow | None
    attempt: AttemptRow | None  # the last try; work made elsewhere has none


def job_ids(jobs: pl.DataFrame, label: str, task_id: str) -> list[str]:
    """`label` is the entrant as the earnings name it, with its id if it has a namesake."""
    theirs = jobs.filter("current", task_id=task_id)
    with_id = pl.format("{}@{}", "entrant", pl.col("entrant_id").str.head(6))
    return theirs.filter((pl.col("entrant") == label) | (with_id == label)).sort("number")["job_id"].to_list()


def load_job(store: Store, job_id: str) -> StoredJob:
    tries = select(AttemptRow).where(AttemptRow.work_id == job_id)
    with store.session() as session:
        # Only finished attempts are indexed by their work, so they are looked for first.
        attempt = session.exec(tries.where(col(AttemptRow.stop).is_not(None))).first()
        attempt = attempt or session.exec(tries.order_by(col(AttemptRow.id).desc())).first()
        return StoredJob(session.get_one(JobRow, job_id), session.get(VerdictRow, job_id), attempt)


def verdicts(store: Store, job_ids: list[str]) -> list[VerdictRow | None]:
    with store.session() as session:
        return [session.get(VerdictRow, job_id) for job_id in job_ids]
