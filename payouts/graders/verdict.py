"""Whether a piece of work is paid, and why."""

import json
from dataclasses import dataclass, field

from sqlmodel import Session

from arena.files.tree import Tree
from arena.store.database import insert_new, look_up
from arena.store.snapshots import load_blobs, load_snapshot, save_blob, save_snapshot
from arena.store.tables import VerdictRow
from arena.testrun.junit import TestResult


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reason: str
    choice: str | None = None  # a manager's, by the source's name for the proposal
    base: Tree | None = None  # what a freelancer was given
    submission: Tree | None = None
    tests: dict[str, TestResult] = field(default_factory=dict)  # those that count
    fail_to_pass: list[str] = field(default_factory=list)  # the rest had to stay green
    restored: list[str] = field(default_factory=list)  # files whose changes were undone for grading
    output: str = ""


DETAILS = ("tests", "fail_to_pass", "restored", "output")


def save_verdict(session: Session, job_id: str, verdict: Verdict) -> Verdict:
    """Returns the verdict that stands: on a cluster, another worker may have stored its own first."""
    base, submission = verdict.base, verdict.submission
    row = VerdictRow(
        job_id=job_id,
        passed=verdict.passed,
        reason=verdict.reason.encode(errors="replace").decode(),  # a file's name need not be text
        choice=verdict.choice,
        base_id=None if base is None else save_snapshot(session, base),
        snapshot_id=None if submission is None else save_snapshot(session, submission, base),
        details_id=save_blob(
            session, json.dumps({name: getattr(verdict, name) for name in DETAILS}).encode()
        ),
    )
    return verdict if insert_new(session, [row]) else load_verdict(session, job_id) or verdict


def load_verdict(session: Session, job_id: str) -> Verdict | None:
    if (row := look_up(session, VerdictRow, job_id)) is None:
        return None
    details = json.loads(load_blobs(session, [row.details_id])[row.details_id])
    details["tests"] = {name: TestResult(*result) for name, result in details["tests"].items()}
    base, submission = (load_snapshot(session, id) if id else None for id in (row.base_id, row.snapshot_id))
    return Verdict(row.passed, row.reason, row.choice, base, submission, **details)
