"""Stores findings. They are kept apart from verdicts, so a fault in a check can't change the pay."""

from sqlalchemy import ColumnElement, case
from sqlmodel import Session, col, select

from arena.store.database import insert_new
from arena.store.tables import InspectionRow, VerdictRow
from payouts.findings.interface import Finding, is_mergeable

HAS_PATCH = col(VerdictRow.base_id).is_not(None) & col(VerdictRow.snapshot_id).is_not(None)
PAID_PATCH = col(VerdictRow.passed) & HAS_PATCH
_INSPECTION = select(InspectionRow.job_id).where(InspectionRow.job_id == VerdictRow.job_id)
# This is true for a verdict that pays for a patch which has not been inspected yet.
AWAITED: ColumnElement[bool] = PAID_PATCH & ~_INSPECTION.correlate(VerdictRow).exists()
# This needs a verdict joined to its inspection. A manager's choice has no patch, so paid means mergeable.
MERGEABLE = case((PAID_PATCH, col(InspectionRow.mergeable)), else_=col(VerdictRow.passed))
FINISHED_JOBS = select(VerdictRow.job_id).where(~AWAITED)


def save_findings(session: Session, job_id: str, findings: list[Finding]) -> None:
    rows = [(each.kind, _text(each.file), each.line, _text(each.reason)) for each in findings]
    insert_new(session, [InspectionRow(job_id=job_id, mergeable=is_mergeable(findings), findings=rows)])


def _text(text: str) -> str:
    return text.encode(errors="replace").decode()[:1000]  # a file's name need not be text
