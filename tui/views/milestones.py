"""How checkpoint tasks are charted and worded for people."""

from collections.abc import Sequence

import polars as pl

from payouts.results.earnings import suite_notes
from tui.views.charts import Axis, Chart
from tui.views.health import CODE_COLUMNS, FIGURES, health_notes
from tui.views.view import Columns, score_words, whole

MILESTONE_COLUMNS: Columns = {
    "Milestone": lambda row: row["task"],
    "Entrant": lambda row: row["entrant"],
    "Price": lambda row: whole(row["price_usd"]),
    "Result": lambda row: score_words(row)[1],
    **CODE_COLUMNS,
}


def mean_milestones(results: pl.DataFrame) -> pl.DataFrame:
    """For each entrant and milestone, over its attempts. The rows suit `score_words`."""
    return (
        results.group_by("suite", "checkpoint", "entrant", "milestone", maintain_order=True)
        .agg(
            pl.first("task", "task_id", "price_usd"),
            pl.mean(*FIGURES),
            attempts=pl.len(),
            graded=pl.col("passed").count(),
            passes=pl.col("passed").sum(),
            mergeable=pl.col("mergeable").sum(),
            unchecked=(pl.col("passed") & pl.col("mergeable").is_null()).sum(),
        )
        .with_columns(earned_usd=pl.col("price_usd") * pl.col("passes") / pl.col("attempts"))
    )


def milestone_chart(task: pl.DataFrame, names: Sequence[str], name: str) -> Chart:
    """Of one checkpoint task's rows of the means."""
    across = Axis("milestone", include=(1, max(task["milestone"])), whole=True)
    return Chart.of(task, names, milestone=across, **{name: FIGURES[name]})


def milestone_notes(results: pl.DataFrame, jobs: pl.DataFrame) -> list[str]:
    """`jobs` are the rows of `job_results`, which hold the suites' notes."""
    notes = suite_notes(jobs.join(results, on="suite", how="semi")) + health_notes(results, "milestones")
    if (results["attempt"] > 1).any():
        notes.append("With several attempts, the code's figures are means over those that handed in code.")
    return notes
