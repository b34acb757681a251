"""The stored findings, as a table."""

import polars as pl
from sqlmodel import select

from arena.amounts import in_dollars
from arena.store.database import Store
from arena.store.tables import InspectionRow
from payouts.earnings import current_jobs
from payouts.findings.finding import EFFECTS

SCHEMA = {
    **dict.fromkeys(("job_id", "effect", "kind", "file"), pl.String),
    "line": pl.Int64,
    "reason": pl.String,
}


def finding_table(store: Store, stored: pl.DataFrame) -> pl.DataFrame:
    """For the current ones of the rows that `job_results` gives. Those that block come first."""
    with store.session() as session:
        inspections = session.exec(select(InspectionRow.job_id, InspectionRow.findings)).all()
    rows = [(job_id, EFFECTS[each[0]], *each) for job_id, findings in inspections for each in findings]
    jobs = current_jobs(stored).select(
        *("entrant", "suite", "task", pl.col("number").alias("attempt")),
        *(in_dollars(pl.col("price_nanos")).alias("price_usd"), "task_id", "job_id"),
    )
    return jobs.join(
        pl.DataFrame(rows, pl.Schema(SCHEMA), orient="row"), on="job_id", maintain_order="left_right"
    ).sort(pl.col("effect") == "advice", pl.col("effect") != "blocking", maintain_order=True)
