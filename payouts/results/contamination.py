"""The dollars earned on tasks that a model seems to have memorised."""

import polars as pl

from arena.results.costs import in_dollars
from arena.store.database import Store
from payouts.judging.probe import MEMORISED, NOT_RECALLED, ROLE, Probe
from payouts.results.earnings import current_jobs
from payouts.results.judging import Noted, cost_note, current_queries

PROBES = pl.Schema(
    {
        **dict.fromkeys(("entrant", "entrant_id", "task", "task_id", "outcome"), pl.String),
        **dict.fromkeys(("recalled", "lines"), pl.Int64),
    }
)


def _earned(jobs: pl.DataFrame) -> pl.DataFrame:
    """As in the earnings, a task earns its price times the share of its attempts that passed."""
    earned = in_dollars(pl.first("price_nanos")) * pl.col("passed").sum() / pl.len()
    return current_jobs(jobs).group_by("entrant_id", "task_id").agg(pl.first("entrant"), earned_usd=earned)


def probes(store: Store, jobs: pl.DataFrame) -> pl.DataFrame:
    """A row for each probed entrant and task. `earned_usd` is null if the last run did not have the pair."""
    rows = [
        {"entrant": asked.definition["name"], "outcome": row.outcome or "unfinished", **row.details}
        | {"entrant_id": row.entrant_id, "task": row.task, "task_id": row.task_id}
        for row, asked in current_queries(store, Probe.KIND)
    ]
    return (
        pl.DataFrame(rows, PROBES)
        .with_columns(overlap=pl.col("recalled") / pl.col("lines"))
        .join(_earned(jobs).drop("entrant"), on=["entrant_id", "task_id"], how="left")
        .sort(pl.col("outcome") != MEMORISED, -pl.col("overlap"), "entrant", "task", nulls_last=True)
    )


def contamination(store: Store, jobs: pl.DataFrame) -> Noted:
    """A row for each probed entrant. Its three amounts add up to what it earned."""
    probed, earned = probes(store, jobs), _earned(jobs)
    kinds = {"memorised": pl.col("outcome") == MEMORISED, "not_recalled": pl.col("outcome") == NOT_RECALLED}
    totals = earned.group_by("entrant_id").agg(pl.sum("earned_usd"))
    table = (
        probed.group_by("entrant", "entrant_id")
        .agg(
            *(which.sum().cast(pl.Int64).alias(name) for name, which in kinds.items()),
            *(pl.col("earned_usd").filter(which).sum().alias(f"{name}_usd") for name, which in kinds.items()),
            tasks=pl.len().cast(pl.Int64),
        )
        .join(totals, on="entrant_id", how="left")
        .select(
            *("entrant", "earned_usd"),
            *(pl.when(pl.col("earned_usd").is_not_null()).then(f"{name}_usd") for name in kinds),
            (pl.col("earned_usd") - pl.col("memorised_usd") - pl.col("not_recalled_usd"))
            .clip(0)
            .alias("unknown_usd"),
            *("tasks", *kinds),
        )
        .with_columns(pl.col(pl.Float64).round(6))
        .sort(-pl.col("memorised_usd"), -pl.col("memorised"), "entrant", nulls_last=True)
    )
    return Noted(table, [*_notes(probed, earned), *cost_note(store, ROLE)])


def _notes(probed: pl.DataFrame, earned: pl.DataFrame) -> list[str]:
    if probed.is_empty():
        return ["No model is probed. Type `prizefight probe`."]
    notes = ["A model that does not recite a fix may still have seen it. The probe changes no dollars."]
    untold = probed.filter(~pl.col("outcome").is_in([MEMORISED, NOT_RECALLED]))["outcome"].value_counts()
    if counts := ", ".join(f"{count} {outcome}" for outcome, count in untold.sort("outcome").iter_rows()):
        notes.append(f"Probes that can't tell: {counts}.")
    if probed["earned_usd"].has_nulls():
        notes.append("The last run did not have all that was probed, so some probes have no dollars.")
    if others := sorted(set(earned.join(probed, on="entrant_id", how="anti")["entrant"])):
        notes.append(f"Not probed: {', '.join(others)}.")
    return notes
