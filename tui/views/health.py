"""How code health is charted and worded for people."""

from collections.abc import Sequence

import polars as pl

from arena.words import counted
from tui.views.charts import Axis, Chart
from tui.views.view import Columns, figure

ROUND = Axis("round", whole=True)
# By the columns of `Results.health`. A share's axis is at least 10% tall, so that a speck is not a slope.
FIGURES = {
    "size": Axis("Bytes", include=(0,), whole=True),
    "files": Axis("Files", include=(0,), whole=True),
    "lines": Axis("Lines", include=(0,), whole=True),
    "duplication": Axis("Duplication", "{:.0%}".format, (0, 0.1)),
    "erosion": Axis("Erosion", "{:.0%}".format, (0, 0.1)),
}

CODE_COLUMNS: Columns = {
    "Lines": figure("lines", ",.0f"),
    "Duplication": figure("duplication", ".0%"),
    "Erosion": figure("erosion", ".0%"),
}
HEALTH_COLUMNS: Columns = {"Files": figure("files", ",.1f"), "Bytes": figure("size", ",.0f"), **CODE_COLUMNS}


def mean_health(health: pl.DataFrame) -> pl.DataFrame:
    """For each objective, entrant and round, over the matches that have come so far. A climb is one match."""
    carried = (pl.col("round") == 0) & (pl.col("age") > 0)  # it is counted as the end of the rung below
    edited = health.drop_nulls("age").filter(~carried).with_columns(round="age")
    keys = "objective", "entrant", "round"
    return edited.group_by(keys).agg(pl.mean(*FIGURES)).sort(keys)


def health_chart(means: pl.DataFrame, objective: str, names: Sequence[str], name: str) -> Chart:
    return Chart.of(means.filter(objective=objective), names, round=ROUND, **{name: FIGURES[name]})


def health_notes(health: pl.DataFrame, command: str = "health") -> list[str]:
    """`command` is the one that measures what is missing."""
    snapshots, notes = health.drop_nulls("snapshot_id").unique("snapshot_id"), []
    if missing := snapshots["files"].null_count():
        notes.append(
            f"Not measured yet, and left out: {counted(missing, 'snapshot')}. "
            f"`run` measures when it ends, and `prizefight {command}` at once."
        )
    if partly := snapshots.filter(pl.col("unparsed") > 0).height:
        notes.append(
            f"Lines, duplication and erosion leave out files too large or slow to parse, in "
            f"{counted(partly, 'snapshot')}."
        )
    return notes
