"""One table for a buyer: what each entrant earns, what that costs, and how smoothly it works."""

import polars as pl
from sqlalchemy import select
from sqlmodel import col

from arena.store.attempts import IS_FINISHED
from arena.store.database import Store
from arena.store.tables import AttemptRow
from payouts.results.conclusion import Conclusion


def frontier(earnings: pl.DataFrame) -> list[str]:
    """Lists the entrants that earn more than all who cost as much or less, the cheapest first."""
    priced = earnings.drop_nulls("cost_usd").sort("cost_usd", -pl.col("earned_usd"))
    points = priced.select("cost_usd", "earned_usd").unique(maintain_order=True)
    best = points.filter(pl.col("earned_usd") > pl.col("earned_usd").cum_max().shift(fill_value=0))
    return priced.join(best, on=best.columns, how="semi", maintain_order="left")["entrant"].to_list()


def value_table(
    store: Store,
    earnings: pl.DataFrame,
    jobs: pl.DataFrame,
    settings: pl.DataFrame,
    conclusion: Conclusion | None,
) -> pl.DataFrame:
    """Time, nudges and loops are those of graded attempts at tasks, so work made elsewhere has none."""
    counts = select(*(getattr(AttemptRow, name) for name in ("work_id", "seconds", "nudges", "loops")))
    finished = store.frame(counts.where(IS_FINISHED, col(AttemptRow.match_id).is_(None)))
    tasks = jobs.drop_nulls("passed").join(finished, on="work_id").group_by("entrant", "suite", "task_id")
    unaided = pl.col("passed") & (pl.col("nudges") == 0)
    effort = tasks.agg(
        seconds_per_task=pl.mean("seconds"),
        passed_without_nudge=unaided.mean(),
        loops_per_task=pl.mean("loops"),
    )
    return (
        earnings.join(
            jobs.group_by("entrant").agg(solves=pl.sum("passed")), on="entrant", maintain_order="left"
        )
        .select(
            "entrant",
            pl.col("entrant")
            .replace_strict(conclusion.standing if conclusion else {}, default="")
            .alias("standing"),
            *("earned_usd", "total_usd", "estimated", "mergeable_usd", "unchecked_usd", "cost_usd"),
            cost_per_solved_usd=pl.when(pl.col("solves") > 0).then(pl.col("spent_usd") / pl.col("solves")),
            on_frontier=pl.col("entrant").is_in(frontier(earnings)),
        )
        .join(
            effort.drop("suite", "task_id").group_by("entrant").mean(),
            on="entrant",
            how="left",
            maintain_order="left",
        )
        .join(settings.select("entrant", "model"), on="entrant", how="left", maintain_order="left")
    )
