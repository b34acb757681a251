"""Earnings, derived from the stored verdicts."""

from collections import defaultdict
from datetime import date
from typing import Any, Literal

import polars as pl
from sqlalchemy import String, cast, select
from sqlmodel import col

from arena.errors import UserError, list_some
from arena.money import NANOS, dollars
from arena.results.costs import OWN_NANOS, in_dollars, sum_charges
from arena.results.table import ENTRANT_LABEL, ResultTable
from arena.store.attempts import IS_FINISHED
from arena.store.database import Store
from arena.store.tables import AttemptRow, EntrantRow, InspectionRow, JobRow, SuiteRow, TaskRow, VerdictRow
from payouts.findings.store import MERGEABLE
from payouts.graders.verdict import GRADING
from payouts.results.intervals import dollar_interval, effective_size, pass_at, rerun_margin, whole_prices

By = Literal["kind", "suite", "price"]
BANDS = {0: "under $250", 250: "$250 to $999", 1000: "$1,000 to $3,999", 4000: "$4,000 and up"}
FIGURES = {
    **dict.fromkeys(("earned_usd", "total_usd", "ungraded_usd", "low_usd", "high_usd", "passed"), float),
    "tasks": int,
    **dict.fromkeys(("cost_usd", "net_usd", "spent_usd", "pass_rate", "effective_tasks"), float),
    "k": int,
    **dict.fromkeys(("pass_at_k", "earned_at_k_usd", "total_at_k_usd"), float),
    **dict.fromkeys(("manager_earned_usd", "manager_total_usd", "random_usd", "longest_usd"), float),
    **dict.fromkeys(("mergeable_usd", "unchecked_usd", "mergeable_low_usd", "mergeable_high_usd"), float),
    **dict.fromkeys(("rerun_low_usd", "rerun_high_usd"), float),
    **{"graded_tasks": int, "tasks_at_k": int, "estimated": bool},
}
# If an entrant was stopped, these are scaled up from the tasks that it did to all that it was to do.
SCALED = (
    *("earned_usd", "total_usd", "ungraded_usd", "low_usd", "high_usd"),
    *("mergeable_usd", "unchecked_usd", "mergeable_low_usd", "mergeable_high_usd"),
)
PRICE_USD = in_dollars(pl.col("price_nanos")).alias("price_usd")
VERDICT_COUNTS = {  # over a group of jobs
    "attempts": pl.len().cast(pl.Int64),
    "graded": pl.col("passed").count().cast(pl.Int64),
    "passes": pl.col("passed").sum().cast(pl.Int64),
    "mergeable": pl.col("mergeable").sum().cast(pl.Int64),
    "unchecked": (pl.col("passed") & pl.col("mergeable").is_null()).sum().cast(pl.Int64),
}
REPORTED_NOTE = "An entrant marked (reported) was not graded here. Its outcomes and costs are as published."
USUAL_KS = (1, 10, 100)


def job_results(store: Store) -> pl.DataFrame:
    """Return a row for each stored job. `passed` is null until it is graded.

    `nanos` is null if the cost is unknown. `mergeable` is false for work that is not paid, and null for work
    that is not graded or not checked.
    """
    jobs = store.frame(
        select(
            col(JobRow.id).label("job_id"),
            *(col(JobRow.entrant_id), col(EntrantRow.name).label("entrant"), col(JobRow.outside)),
            *(col(JobRow.task_id), col(TaskRow.name).label("task"), col(TaskRow.kind)),
            *(col(TaskRow.checkpoint), col(TaskRow.price_nanos)),
            *(col(TaskRow.choices), col(TaskRow.longest_is_right), col(JobRow.suite), col(SuiteRow.note)),
            *(col(JobRow.number), col(JobRow.current), col(VerdictRow.passed), col(TaskRow.date)),
            *(MERGEABLE.label("mergeable"), cast(col(JobRow.terms), String).label("terms")),
            *(col(JobRow.work_id), col(JobRow.grading), col(SuiteRow.tasks).label("suite_tasks")),
            col(JobRow.skipped),
        )
        .select_from(JobRow)
        .join(EntrantRow)
        .join(TaskRow)
        .join(SuiteRow)
        .outerjoin(VerdictRow)
        .outerjoin(InspectionRow)
    )
    query = sum_charges(col(AttemptRow.work_id), nanos=OWN_NANOS)
    costs = store.frame(query.where(IS_FINISHED, col(AttemptRow.match_id).is_(None)))
    jobs = jobs.join(costs.with_columns(attempted=True), on="work_id", how="left")
    reported = pl.col("terms").str.starts_with('{"reported"')
    own = pl.col("terms").str.extract(r'"nanos": ?(\d+)').cast(pl.Int64)
    own = pl.when(reported & pl.col("passed").is_null()).then(0).when(reported).then(own)
    nanos = pl.when("outside").then(own).when("attempted").then("nanos").otherwise(0)
    mergeable = pl.when(~(reported & pl.col("passed"))).then("mergeable")
    return (
        jobs.with_columns(nanos=nanos, mergeable=mergeable, reported=reported)
        .drop("attempted")
        .sort("suite", "task", "entrant", "number")
    )


def current_jobs(stored: pl.DataFrame) -> pl.DataFrame:
    """Keep the current rows of `job_results`, and label their entrants. Skipped jobs are left out."""
    return stored.filter("current").with_columns(entrant=ENTRANT_LABEL).filter(skipped=False)


def verdict_table(store: Store, stored: pl.DataFrame) -> pl.DataFrame:
    """Return the current verdicts among these rows of `job_results`, each with its reason."""
    reasons = store.frame(select(col(VerdictRow.job_id), col(VerdictRow.choice), col(VerdictRow.reason)))
    graded = current_jobs(stored).join(reasons, on="job_id", maintain_order="left")
    return graded.select(
        *("entrant", "suite", "task", "kind", pl.col("number").alias("attempt"), PRICE_USD),
        *("passed", "choice", pl.col("reason").cast(pl.String), "mergeable"),
    )


def task_scores(stored: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each current entrant and task, with its attempts counted."""
    spent = in_dollars(pl.col("nanos").filter(pl.col("passed").is_not_null()).sum())
    tasks = current_jobs(stored).group_by("entrant", "suite", "task_id", maintain_order=True)
    return tasks.agg(
        pl.first("task", "kind", "checkpoint", "choices", "longest_is_right"),
        PRICE_USD.first(),
        **VERDICT_COUNTS,
        spent_usd=pl.when(pl.col("nanos").null_count() == 0).then(spent),
        outside=pl.first("outside"),
    )


def earnings(
    stored: pl.DataFrame, by: By | None = None, k: int | None = None, after: date | str | None = None
) -> ResultTable:
    """Add up the rows of `job_results`, best first. `k` defaults to each entrant's number of attempts."""
    stored, left_out = dated_after(stored, after)
    band = pl.coalesce(pl.when(pl.col("price_usd") >= b).then(pl.lit(BANDS[b])) for b in reversed(BANDS))
    scores = task_scores(stored).with_columns(price=band)
    most = max(scores["attempts"], default=0)
    if k and k > most:
        raise UserError(f"--k: no task has more than {most} attempts. Lower it, or raise `attempts`.")
    keys = ["entrant", by] if by else ["entrant"]
    planned = (
        stored.filter("current")
        .with_columns(entrant=ENTRANT_LABEL, price_usd=PRICE_USD)
        .with_columns(price=band)
    )
    stopped = (
        planned.filter(pl.col("skipped").any().over(keys))
        .unique(["entrant", "suite", "task_id"])
        .partition_by(keys, as_dict=True)
    )
    rows = [
        dict(zip(keys, key, strict=True)) | _estimated(_figures(tasks, k), stopped.get(key))
        for key, tasks in scores.group_by(keys)
    ]
    table = pl.DataFrame(rows, dict.fromkeys(keys, str) | FIGURES).with_columns(pl.col(pl.Float64).round(9))
    groups = [pl.col(by).cast(pl.Enum(BANDS.values())) if by == "price" else pl.col(by)] if by else []
    notes = left_out + _notes(stored, scores)
    return ResultTable(table.sort(*groups, -pl.col("earned_usd"), "entrant"), notes)


def _estimated(figures: dict[str, Any], planned: pl.DataFrame | None) -> dict[str, Any]:
    """Scales the figures to the `planned` tasks, if `find_best` stopped the entrant."""
    if planned is None:
        return figures | {"estimated": False}
    factor = planned["price_usd"].sum() / figures["total_usd"]
    scaled = {name: figures[name] * factor for name in SCALED}
    scaled |= {"rerun_low_usd": None, "rerun_high_usd": None}
    if figures["cost_usd"] is not None:
        cost = figures["cost_usd"] * len(planned) / figures["tasks"]
        scaled |= {"cost_usd": cost, "net_usd": figures["earned_usd"] * factor - cost}
    return figures | scaled | {"estimated": True}


def _figures(tasks: pl.DataFrame, k: int | None) -> dict[str, Any]:
    """A task earns its price times the share of its attempts that passed, and costs their mean."""
    prices, attempts = tasks["price_usd"].to_numpy(), tasks["attempts"].to_numpy()
    solved, graded = tasks["passes"].to_numpy() / attempts, tasks["graded"].to_numpy() / attempts
    earned, total, wholes = prices @ solved, prices.sum(), whole_prices(tasks)
    spent = None if tasks["spent_usd"].has_nulls() else tasks["spent_usd"].to_numpy()
    cost = None if spent is None else (spent / attempts).sum()

    k = k or min(tasks.filter(pl.col("graded") > 0)["attempts"], default=1)
    enough = tasks.filter(pl.col("graded") >= k)
    at_k = pl.Series([pass_at(k, *row) for row in enough.select("graded", "passes").rows()], dtype=pl.Float64)
    clean, unchecked = (tasks[name].to_numpy() / attempts for name in ("mergeable", "unchecked"))
    low, high = dollar_interval(prices, wholes, solved, graded - solved)
    clean_low, clean_high = dollar_interval(prices, wholes, clean, (graded - clean - unchecked).clip(0))
    is_repeated = attempts.min() > 1 and graded.min() == 1
    margin = rerun_margin(prices, wholes, solved, attempts) if is_repeated else None
    managers = tasks.with_columns(solved=solved).filter(pl.col("choices") > 0)
    return {
        "earned_usd": earned,
        "total_usd": total,
        "ungraded_usd": prices @ (1 - graded),
        "low_usd": low,
        "high_usd": high,
        "passed": solved.sum(),
        "tasks": len(tasks),
        "cost_usd": cost,
        "net_usd": None if cost is None else earned - cost,
        "spent_usd": None if spent is None else spent.sum(),
        "pass_rate": (solved[graded > 0] / graded[graded > 0]).mean() if graded.any() else None,
        "effective_tasks": effective_size(prices, wholes),
        "k": k,
        "pass_at_k": at_k.mean(),
        "earned_at_k_usd": at_k.dot(enough["price_usd"]) if len(enough) else None,
        "total_at_k_usd": enough["price_usd"].sum(),
        "manager_earned_usd": (managers["price_usd"] * managers["solved"]).sum(),
        "manager_total_usd": managers["price_usd"].sum(),
        "random_usd": (managers["price_usd"] / managers["choices"]).sum(),
        "longest_usd": managers.filter("longest_is_right")["price_usd"].sum(),
        "mergeable_usd": prices @ clean,
        "unchecked_usd": prices @ unchecked,
        "mergeable_low_usd": clean_low,
        "mergeable_high_usd": clean_high,
        "rerun_low_usd": margin and round(max(earned - margin, 0), 2),
        "rerun_high_usd": margin and round(min(earned + margin, total), 2),
        "graded_tasks": (graded > 0).sum(),
        "tasks_at_k": len(enough),
    }


def suite_notes(stored: pl.DataFrame) -> list[str]:
    """These notes go wherever a suite's dollars are shown, as they may say that the prices are estimates."""
    noted = stored.filter("current").drop_nulls("note").select("suite", "note").unique().sort("suite")
    chosen = (
        stored.filter("current", outside=False)
        .group_by("suite")
        .agg(pl.n_unique("task"), pl.first("suite_tasks"))
    )
    partial = chosen.filter(pl.col("task") < pl.col("suite_tasks")).sort("suite")
    return [
        *(f"{suite}: {note}" for suite, note in noted.iter_rows()),
        *([REPORTED_NOTE] if stored.filter("current")["reported"].any() else []),
        *(
            "{}: the totals cover only {:,} chosen tasks of its {:,}.".format(*row)
            for row in partial.iter_rows()
        ),
    ]


def _size_notes(scores: pl.DataFrame) -> list[str]:
    """Count each entrant's own tasks. A pooled count could be larger than any interval really rests on."""
    sizes = defaultdict[str, list[str]](list)
    for (name,), own in scores.sort("entrant").group_by("entrant", maintain_order=True):
        equal = effective_size(own["price_usd"].to_numpy(), whole_prices(own))
        size = f"{len(own)} tasks carry as much information as {equal:.1f} tasks of equal price"
        sizes[size if len(own) > 1 else ""].append(name)
    if len(sizes) == 1:
        return [f"These {size}. Ranges are 95% intervals." for size in sizes if size]
    return [f"For {list_some(names)}, {size}." for size, names in sizes.items() if size]


def _notes(stored: pl.DataFrame, scores: pl.DataFrame) -> list[str]:
    if scores.is_empty():
        return ["There are no payouts yet. Add a [payouts] section to the config, and type `prizefight run`."]
    tasks, notes = scores.unique("task_id"), _size_notes(scores)
    if tasks["checkpoint"].count():
        notes.append("Each milestone is paid as a task. In the intervals, a task's milestones count as one.")
    notes += suite_notes(stored)
    if (scores["graded"] < scores["attempts"]).any():
        notes.append(
            "Some dollars are not graded. They are in the total and widen the interval, and are not failures."
        )
    if scores.filter(pl.col("graded") < pl.col("attempts"), (pl.sum("spent_usd") > 0).over("entrant")).height:
        notes.append("Cost leaves out ungraded attempts, as earnings do.")
    if scores["unchecked"].sum():
        notes.append("Some paid patches could not be checked. They are earned, and not counted as mergeable.")
    if stopped := sorted(set(stored.filter("current", "skipped")["entrant"])):
        notes.append(
            f"find_best stopped {', '.join(stopped)} early, so their dollars and costs are estimated from "
            "the tasks that they did. One that was stopped for being behind tends to be underestimated."
        )
    is_uneven = pl.n_unique("attempts").over("entrant", "suite") > 1
    if uneven := sorted(set(scores.filter(is_uneven)["entrant"]) - {*stopped}):
        notes.append(
            f"The tasks of {list_some(uneven)} have unequal numbers of attempts. Some may be missing."
        )
    if (scores["attempts"] > 1).any():
        notes.append(
            "With several attempts, earnings and cost are the mean for one pass over the tasks. "
            "The range on a rerun is for endless attempts at these very tasks."
        )
    if not stopped and (scores.group_by("entrant").len()["len"] < len(tasks)).any():
        notes.append("The entrants were not all given the same tasks. `prizefight compare` uses shared ones.")
    if edited := sorted(set(tasks.filter(pl.len().over("suite", "task") > 1)["task"])):
        notes.append(
            f"Tasks were edited between one entrant's grading and another's: {list_some(edited)}. "
            "Type `prizefight grade` or `run` again to compare like with like."
        )
    if current_jobs(stored).filter(outside=False)["terms"].n_unique() > 1:
        notes.append("The entrants had different limits or seeds. `prizefight entrants` shows them.")
    if outdated := sorted(set(current_jobs(stored).filter(pl.col("grading") < GRADING)["entrant"])):
        notes.append(
            f"An earlier release graded the work of {list_some(outdated)}. "
            "`prizefight run` or `grade` grades it again, with no model call."
        )
    if old := len(stored.filter(~pl.col("current")).drop_nulls("passed")):
        notes.append(f"Verdicts of other runs are left out: {old}. `prizefight runs` lists the runs.")
    return notes


def dated_after(stored: pl.DataFrame, after: date | str | None) -> tuple[pl.DataFrame, list[str]]:
    """Keep the rows of `job_results` whose tasks have a later date, with notes on what is left out."""
    # Entrants may have been graded on different versions of a task.
    tasks = stored.filter("current").sort("date", "price_nanos").unique(["suite", "task"], keep="last")
    if after is None or tasks.is_empty():
        return stored, []
    try:
        day = date.fromisoformat(after.strip()) if isinstance(after, str) else date(*after.timetuple()[:3])
    except ValueError:
        raise UserError(f"--after: {after!r:.40} is not a day. Write it as 2025-01-31.") from None
    newer = pl.col("date") > day.isoformat()
    undated, counted = tasks.filter(pl.col("date").is_null()), tasks.filter(newer)
    if len(undated) == len(tasks):
        raise UserError("--after: no task has a date. Add `date` to each task.toml, and run again.")
    if counted.is_empty():
        raise UserError(f"--after: no task is dated after {day}. The last date is {tasks['date'].max()!s}.")
    notes = [f"Only tasks dated after {day} count: {len(counted)} of {len(tasks)}."]
    if len(undated):
        suites = ", ".join(undated["suite"].unique().sort())
        worth = dollars(float(undated["price_nanos"].sum() / NANOS))
        notes.append(f"Tasks with no date are left out: {len(undated)}, worth {worth}, in {suites}.")
    return stored.filter(newer), notes


def pass_at_ks(stored: pl.DataFrame, tasks: int) -> list[str]:
    """Reports one entrant's pass@k as HumanEval's harness does, at each k that every graded task reaches."""
    stored = stored.filter("current")
    counts = stored.drop_nulls("passed")["task_id"].value_counts()["count"]
    if counts.is_empty():
        return []
    ks = sorted({k for k in (*USUAL_KS, min(counts)) if k <= min(counts)})
    rates = ", ".join(f"pass@{k} {earnings(stored, k=k).table['pass_at_k'][0]:.2%}" for k in ks)
    left_out = f" The other {tasks - len(counts)} are not counted as failures." if len(counts) < tasks else ""
    return [f"{rates}, on {len(counts)} of {tasks} tasks.{left_out}"]
