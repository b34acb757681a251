"""Findings in the store. They are kept apart from verdicts, so no fault of theirs can change the pay."""

from sqlalchemy import ColumnElement, case
from sqlmodel import Session, col, select

from arena.store.database import insert_new
from arena.store.tables import InspectionRow, VerdictRow
from payouts.findings.finding import Finding, is_mergeable

HAS_PATCH = col(VerdictRow.base_id).is_not(None) & col(VerdictRow.snapshot_id).is_not(None)
_INSPECTION = select(InspectionRow.job_id).where(InspectionRow.job_id == VerdictRow.job_id)
# Of a verdict: whether it is paid for a patch that has not been inspected.
AWAITED: ColumnElement[bool] = (
    col(VerdictRow.passed) & HAS_PATCH & ~_INSPECTION.correlate(VerdictRow).exists()
)
# Of a verdict joined to its inspection. A manager's choice has no patch to object to.
MERGEABLE = case(
    (col(VerdictRow.passed) & HAS_PATCH, col(InspectionRow.mergeable)), else_=col(VerdictRow.passed)
)
FINISHED_JOBS = select(VerdictRow.job_id).where(~AWAITED)


def save_findings(session: Session, job_id: str, findings: list[Finding]) -> None:
    rows = [(each.kind, _text(each.file), each.line, _text(each.reason)) for each in findings]
    insert_new(session, [InspectionRow(job_id=job_id, mergeable=is_mergeable(findings), findings=rows)])


def load_findings(session: Session, job_id: str) -> list[Finding] | None:
    row = session.get(InspectionRow, job_id)
    return None if row is None else [Finding(*each) for each in row.findings]


def _text(text: str) -> str:
    return text.encode(errors="replace").decode()[:1000]  # a file's name need not be text
