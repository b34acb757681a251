"""How checkpoint tasks are charted and worded for people."""

from collections.abc import Sequence

import polars as pl

from tui.charts import Axis, Chart
from tui.columns import Columns, Row, whole
from tui.health import FIGURES, figure
from tui.wording import counted, score_words

CODE_COLUMNS: Columns = {
    "Lines": figure("lines", ",.0f"),
    "Duplication": figure("duplication", ".0%"),
    "Erosion": figure("erosion", ".0%"),
}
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


def milestone_chart(means: pl.DataFrame, row: Row, names: Sequence[str], name: str) -> Chart:
    """Of the checkpoint task that a row belongs to."""
    task = means.filter(suite=row["suite"], checkpoint=row["checkpoint"])
    across = Axis("milestone", include=(1, max(task["milestone"])), whole=True)
    return Chart.of(task, names, milestone=across, **{name: FIGURES[name]})


def milestone_notes(results: pl.DataFrame) -> list[str]:
    snapshots, notes = results.drop_nulls("snapshot_id").unique("snapshot_id"), []
    if missing := snapshots["files"].null_count():
        notes.append(
            f"Not measured yet, and left out: {counted(missing, 'snapshot')}. "
            "`run` measures when it ends, and `prizefight milestones` at once."
        )
    if partly := snapshots.filter(pl.col("unparsed") > 0).height:
        notes.append(f"Files too large or slow to parse are left out of {counted(partly, 'snapshot')}.")
    if (results["attempt"] > 1).any():
        notes.append("With several attempts, the code's figures are means over those that handed in code.")
    return notes
