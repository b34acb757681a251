"""How code health is charted and worded for people."""

from collections.abc import Callable, Sequence

import polars as pl

from tui.charts import Axis, Chart
from tui.columns import Columns, Row
from tui.wording import counted

ROUND = Axis("round", whole=True)
# By the columns of `Results.health`. A share's axis is at least 10% tall, so that a speck is not a slope.
FIGURES = {
    "size": Axis("Bytes", include=(0,), whole=True),
    "files": Axis("Files", include=(0,), whole=True),
    "lines": Axis("Lines", include=(0,), whole=True),
    "duplication": Axis("Duplication", "{:.0%}".format, (0, 0.1)),
    "erosion": Axis("Erosion", "{:.0%}".format, (0, 0.1)),
}


def figure(name: str, spec: str) -> Callable[[Row], str]:
    return lambda row: "–" if row[name] is None else format(row[name], spec)


HEALTH_COLUMNS: Columns = {
    "Files": figure("files", ",.1f"),
    "Bytes": figure("size", ",.0f"),
    "Lines": figure("lines", ",.0f"),
    "Duplication": figure("duplication", ".0%"),
    "Erosion": figure("erosion", ".0%"),
}


def mean_health(health: pl.DataFrame) -> pl.DataFrame:
    """For each objective, entrant and round, over the matches that have come so far. A climb is one match."""
    carried = (pl.col("round") == 0) & (pl.col("age") > 0)  # it is counted as the end of the rung below
    edited = health.drop_nulls("age").filter(~carried).with_columns(round="age")
    keys = "objective", "entrant", "round"
    return edited.group_by(keys).agg(pl.mean(*FIGURES)).sort(keys)


def health_chart(means: pl.DataFrame, objective: str, names: Sequence[str], name: str) -> Chart:
    return Chart.of(means.filter(objective=objective), names, round=ROUND, **{name: FIGURES[name]})


def health_notes(health: pl.DataFrame) -> list[str]:
    snapshots, notes = health.unique("snapshot_id"), []
    if missing := snapshots["files"].null_count():
        notes.append(
            f"Not measured yet, and left out: {counted(missing, 'snapshot')}. "
            "`run` measures when its matches end, and `prizefight health` at once."
        )
    if partly := snapshots.filter(pl.col("unparsed") > 0).height:
        notes.append(
            f"Lines, duplication and erosion leave out files too large or slow to parse, in "
            f"{counted(partly, 'snapshot')}."
        )
    return notes
