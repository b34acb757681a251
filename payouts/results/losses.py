"""Why each failed attempt at a task lost its dollars. It reads the stored verdicts, and asks no model."""

import polars as pl
from sqlalchemy import select
from sqlmodel import col

from arena.results.scorecard import LIMITS
from arena.results.table import ResultTable
from arena.store.attempts import IS_FINISHED
from arena.store.database import Store
from arena.store.snapshots import load_json_blob
from arena.store.tables import AttemptRow, JobRow, VerdictRow
from payouts.results.earnings import PRICE_USD, current_jobs

CAUSES = {
    "no_change": "no change",
    "limit": "a limit",
    "refusal": "a refusal",
    "not_built": "did not build",
    "broke_tests": "broke other tests",
    "not_fixed": "did not fix it",
    "reported": "reported elsewhere",
}
# These match the graders' reasons.
NO_CHANGE = r"^(Nothing was changed|No choice was made|No work was handed in|No test was written)"
NOT_BUILT = (
    r"^(The tests ended without writing a report|The patch does not apply|The build )"
    r"|^The checks did not pass: .*(there is no file|SyntaxError|IndentationError|did not load)"
    r"|^On case .*exited with.*(SyntaxError|IndentationError)"
)
BROKE_TESTS = r"^\d+ of the \d+ tests that must stay green"
NOTE = (
    "Each failure has one cause. Untested counts the failures with an edit after the last run of tests, "
    "among those whose commands show an edit."
)


def failures(store: Store, stored: pl.DataFrame, edits: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each failed job. As in the earnings, a task's attempts share its price."""
    unchanged = (col(VerdictRow.snapshot_id) == VerdictRow.base_id).label("unchanged")
    query = (
        select(col(VerdictRow.job_id), col(VerdictRow.reason), col(VerdictRow.details_id), unchanged)
        .add_columns(col(AttemptRow.stop), col(AttemptRow.id).label("attempt_id"))
        .join(JobRow)
        .outerjoin(AttemptRow, (col(AttemptRow.work_id) == JobRow.work_id) & IS_FINISHED)
        .where(col(JobRow.current), ~col(VerdictRow.passed))
    )
    reason = pl.col("reason").cast(pl.String)
    facts = store.frame(query).with_columns(reason)
    unsure = facts.filter(reason.str.contains("(missing)", literal=True))["details_id"].unique()
    nothing_ran = [id for id in unsure if _ran_no_test(store, id)]
    causes = {
        "reported": pl.col("reported"),
        "refusal": pl.col("stop") == "aborted",
        "limit": pl.col("stop").is_in([*LIMITS, "unsaveable"]),
        "no_change": pl.col("unchanged").cast(pl.Boolean) | reason.str.contains(NO_CHANGE),
        "not_built": reason.str.contains(NOT_BUILT) | pl.col("details_id").is_in(nothing_ran),
        "broke_tests": reason.str.contains(BROKE_TESTS),
        "not_fixed": pl.lit(True),
    }
    jobs = current_jobs(stored).with_columns(
        lost_usd=PRICE_USD / pl.len().over("entrant", "suite", "task_id")
    )
    return (
        jobs.join(facts, on="job_id")
        .join(edits.select("work_id", "tested"), on="work_id", how="left")
        .with_columns(cause=pl.coalesce(pl.when(it).then(pl.lit(CAUSES[key])) for key, it in causes.items()))
        .select(
            *("entrant", "suite", "task", "task_id", pl.col("number").alias("attempt"), "attempt_id"),
            *("lost_usd", "cause", "tested", "reason"),
        )
        .sort("entrant", -pl.col("lost_usd"), "suite", "task", "attempt")
    )


def _ran_no_test(store: Store, details_id: str) -> bool:
    return all(
        outcome == "missing" for outcome, *_ in store.call(load_json_blob, details_id)["tests"].values()
    )


def losses(failed: pl.DataFrame) -> ResultTable:
    """Return a row for each entrant that failed a task, with the dollars that it lost to each cause."""
    by_cause = {f"{key}_usd": pl.col("lost_usd").filter(cause=words).sum() for key, words in CAUSES.items()}
    table = failed.group_by("entrant").agg(
        failures=pl.len().cast(pl.Int64),
        lost_usd=pl.sum("lost_usd"),
        **by_cause,
        edited=pl.col("tested").count().cast(pl.Int64),
        untested=(~pl.col("tested")).sum().cast(pl.Int64),
    )
    table = table.with_columns(pl.col(pl.Float64).round(6)).sort("lost_usd", "entrant")
    return ResultTable(table, [NOTE] if table["edited"].sum() else [])
