"""What the report shows of checkpoint tasks."""

from typing import Any

from tui.milestones import mean_milestones, milestone_chart, milestone_notes
from tui.results import Results

CHARTED = ("lines", "files", "duplication", "erosion")  # the legend is the first's, which has every entrant


def milestone_section(results: Results) -> dict[str, Any] | None:
    if not results.has_milestones:
        return None
    means, ranked = mean_milestones(results.milestones()), results.earnings().table["entrant"].to_list()
    tasks = []
    for rows in means.partition_by("suite", "checkpoint"):
        first = rows.row(0, named=True)
        tasks.append(
            {
                "name": first["checkpoint"],
                "entrants": [name for name in ranked if name in rows["entrant"]],
                "milestones": rows.unique("task_id", maintain_order=True).sort("milestone").to_dicts(),
                "scores": {(row["entrant"], row["task_id"]): row for row in rows.to_dicts()},
                "charts": [milestone_chart(means, first, ranked, figure) for figure in CHARTED],
            }
        )
    return {"tasks": tasks, "notes": milestone_notes(results.milestones())}
