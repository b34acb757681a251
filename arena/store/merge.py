"""Copies the finished work of another store into this one, in one transaction."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from typing import Any, TypeVar

from sqlmodel import Session, SQLModel, col, delete, func, select, text

from arena.files.tree import content_id
from arena.ids import identify
from arena.store import tables as t
from arena.store.database import insert_new
from arena.store.merged_ids import MergedIds
from arena.store.runs import current_units, record_current, stored_runs

R = TypeVar("R", bound=SQLModel)
BY_CONTENT = t.BlobRow, t.SnapshotRow, t.HealthRow, t.EntrantRow, t.ObjectiveRow, t.TaskRow, t.SuiteRow
OF_UNITS = t.MatchRow, t.SideRow, t.RoundRow, t.JobRow, t.VerdictRow, t.InspectionRow, t.ModelQueryRow
BATCH = 200


@dataclass(frozen=True)
class Merged:
    attempts: int  # how many were new
    nanos: int  # what those cost
    repeated: int  # how many of them did work that we had done too
    runs: list[str]  # the names that their runs have here
    run: str  # the run that holds what results commands show now


def merge(ours: Session, theirs: Session) -> Merged:
    """Raises ValueError, or an error of the database, if their results are damaged."""
    for id, data in theirs.exec(select(t.BlobRow.id, t.BlobRow.data).execution_options(yield_per=BATCH)):
        if content_id(zlib.decompress(data)) != id:  # it would stand in for our own file of that hash
            raise ValueError("a stored file does not match its hash.")
    ids, jobs, matches = MergedIds(ours, theirs), _new_jobs(ours, theirs), _new_matches(ours, theirs)
    table: Any
    for table in (*BY_CONTENT, t.AuditRow):
        _copy(ours, theirs, table, lambda row: {})
    for table in OF_UNITS:
        _copy(ours, theirs, table, ids.changes)
    works = set(jobs.values())
    asked = select(t.ModelQueryRow.id, t.JobRow.work_id).where(t.ModelQueryRow.current)
    reviews = [id for id, work in theirs.exec(asked.join(t.JobRow)) if work in works]
    for table, shown in ((t.JobRow, jobs), (t.ModelQueryRow, reviews)):
        ours.bulk_update_mappings(table, [{"id": ids.unit(id), "current": True} for id in shown])
    changes = [{"id": ids.unit(match.id), "current": True, "rounds": match.rounds} for match in matches]
    ours.bulk_update_mappings(t.MatchRow, changes)
    nanos = sum(_copy_attempt(ours, theirs, row, ids) for row in ids.new_attempts)
    repeated = sum(ids.work(row.work_id) != row.work_id for row in ids.new_attempts)
    runs = [*_copy_runs(ours, theirs, ids)]
    run = record_current(ours, "merge", current_units())
    return Merged(len(ids.new_attempts), nanos, repeated, runs, run)


def _changed(row: R, **changes: Any) -> R:
    return type(row)(**row.model_dump(warnings=False) | changes)


def _copy(ours: Session, theirs: Session, table: Any, changes: Callable[[Any], dict[str, Any]]) -> None:
    # In this order, a snapshot comes after its base.
    rows = iter(theirs.exec(select(table).order_by(text("rowid")).execution_options(yield_per=BATCH)))
    while batch := [*islice(rows, BATCH)]:
        insert_new(ours, (_changed(row, **changes(row)) for row in batch))


def _copy_attempt(ours: Session, theirs: Session, row: t.AttemptRow, ids: MergedIds) -> int:
    """Returns what the attempt cost."""
    ours.add(copy := _changed(row, id=None, work_id=ids.work(row.work_id), match_id=ids.unit(row.match_id)))
    ours.flush()
    events = theirs.exec(select(t.EventRow).filter_by(attempt_id=row.id))
    insert_new(ours, (_changed(event, attempt_id=copy.id) for event in events))
    charges = theirs.exec(select(t.ChargeRow).filter_by(attempt_id=row.id).order_by(text("id"))).all()
    basis = {"basis": "copied"} if ids.is_copy(row) else {}
    ours.add_all(_changed(charge, **{"id": None, "attempt_id": copy.id, **basis}) for charge in charges)
    return sum(charge.nanos or 0 for charge in charges if not basis and charge.basis != "copied")


def _copy_runs(ours: Session, theirs: Session, ids: MergedIds) -> Iterator[str]:
    runs = stored_runs(ours)
    begun = {run.started_at: run for run in runs.values()}
    for run in stored_runs(theirs).values():
        if (copy := begun.get(run.started_at)) is None:
            name = next(name for n in count(1) if (name := run.name + f"-{n}" * (n > 1)) not in runs)
            # No config of ours may resume it, as its attempts need not be those that the config would use.
            runs[name] = copy = _changed(run, id=None, name=name, plan_id="")
            ours.add(copy)
            ours.flush()
        if not copy.plan_id and (run.plan_id or run.started_at not in begun):  # their run may have gone on
            ours.exec(delete(t.MemberRow).where(col(t.MemberRow.run_id) == copy.id))
            members = theirs.exec(select(t.MemberRow).filter_by(run_id=run.id))
            insert_new(
                ours, (_changed(row, run_id=copy.id, unit_id=ids.unit(row.unit_id)) for row in members)
            )
        yield copy.name


def _new_jobs(ours: Session, theirs: Session) -> dict[str, str]:
    """Chooses their current jobs to show beside ours, and returns the work of each.

    These are the jobs of an entrant and a task that we lack, unless that entrant has other terms here.
    """
    whole = func.coalesce(t.TaskRow.checkpoint, t.TaskRow.name)
    jobs = select(t.JobRow, whole).join(t.TaskRow).where(t.JobRow.current)
    own = ours.exec(jobs).all()
    attempted = {(job.entrant_id, task) for job, task in own}
    terms = {job.entrant_id: job.terms for job, _ in own}
    return {
        job.id: job.work_id
        for job, task in theirs.exec(jobs)
        if (job.entrant_id, task) not in attempted and terms.get(job.entrant_id) in (None, job.terms)
    }


def _new_matches(ours: Session, theirs: Session) -> list[t.MatchRow]:
    """Chooses their current matches to rate with ours: those that we lack, if their rules are ours."""
    own, offered = _current_matches(ours), _current_matches(theirs)
    rules = [
        {(identify(match.terms | {"rounds": None}), match.rung is None) for match, *_ in each}
        | {max((match.rounds for match, *_ in each), default=0)}
        for each in (own, offered)
    ]
    if own and rules[0] != rules[1]:
        return []
    objectives, known = {name: match.objective_id for match, name, _ in own}, {key for *_, key in own}
    return [
        m for m, name, key in offered if key not in known and objectives.get(name) in (None, m.objective_id)
    ]


def _current_matches(session: Session) -> list[tuple[t.MatchRow, str, object]]:
    """Returns each live match with its objective's name, and a key that all the rungs of a climb share."""
    sides = defaultdict[str, list[str]](list)
    current = select(t.SideRow).join(t.MatchRow).where(t.MatchRow.current)
    for side in session.exec(current.order_by(text("side"))):
        sides[side.match_id].append(side.entrant_id)
    matches = (
        select(t.MatchRow, t.ObjectiveRow.name)
        .where(t.MatchRow.current, ~col(t.MatchRow.cross_play))
        .join(t.ObjectiveRow)
    )
    return [
        (m, name, (name, m.number, *sides[m.id][: 1 if m.rung else None]))
        for m, name in session.exec(matches)
    ]
