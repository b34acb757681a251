"""Reasons to doubt a task: those that `tasks check` stored, and those that the verdicts show."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl
from sqlmodel import Session, col, delete, select

from arena.amounts import in_dollars
from arena.checks.criteria import some
from arena.store.database import Store, insert_new
from arena.store.snapshots import load_blobs
from arena.store.tables import AuditRow, EntrantRow, VerdictRow

ALL_FAILED = "all-failed"


class Doubt(NamedTuple):
    kind: str
    detail: str


def save_doubts(store: Store, by_task_id: Mapping[str, Sequence[Doubt]]) -> None:
    with store.session() as session:
        for id, doubts in by_task_id.items():
            session.exec(delete(AuditRow).where(col(AuditRow.task_id) == id))
            insert_new(session, [AuditRow(task_id=id, doubts=list(doubts))])


def doubt_table(store: Store, stored: pl.DataFrame) -> pl.DataFrame:
    """For the current ones of the rows that `job_results` gives."""
    jobs = stored.filter("current")
    with store.session() as session:
        rows = [*_failed_by_all(session, jobs)]
        rows += [(row.task_id, *doubt) for row in session.exec(select(AuditRow)) for doubt in row.doubts]
    tasks = jobs.unique("task_id", keep="first", maintain_order=True).select(
        "suite", "task", in_dollars(pl.col("price_nanos")).alias("price_usd"), "task_id"
    )
    rows = [(id, kind, detail.encode(errors="replace").decode()) for id, kind, detail in rows]
    doubts = pl.DataFrame(rows, dict.fromkeys(("task_id", *Doubt._fields), pl.String), orient="row")
    return tasks.join(doubts, on="task_id", maintain_order="left_right")


def _failed_by_all(session: Session, jobs: pl.DataFrame) -> Iterator[tuple[str, str, str]]:
    """Baselines say nothing of a task's fairness, and neither does an attempt whose tests did not run."""
    baselines = [row.id for row in session.exec(select(EntrantRow)) if "baseline" in row.definition]
    unsolved = (
        jobs.filter(~pl.col("entrant_id").is_in(baselines), pl.col("kind") != "manager")
        .filter(~pl.col("passed").fill_null(True).any().over("task_id"))
        .filter(pl.col("entrant_id").n_unique().over("task_id") > 1)
    )
    for task_id, job_ids, entrants in unsolved.group_by("task_id").agg("job_id", "entrant_id").iter_rows():
        failures = [_failures(session, job_id) for job_id in job_ids]
        witnesses = {entrant for entrant, failed in zip(entrants, failures, strict=True) if failed}
        if len(witnesses) > 1 and (tests := set.intersection(*filter(None, failures))):
            detail = (
                f"No entrant was paid, and all {len(witnesses)} whose tests ran failed {some(sorted(tests))}."
            )
            yield task_id, ALL_FAILED, detail


def _failures(session: Session, job_id: str) -> set[str]:
    blob = session.get_one(VerdictRow, job_id).details_id
    tests = json.loads(load_blobs(session, [blob])[blob])["tests"]
    return {name for name, (outcome, _) in tests.items() if outcome != "passed"}
