"""Limiting a score to tasks that are newer than a model's training."""

from datetime import date

import polars as pl

from arena.errors import UserError
from arena.money import NANOS, dollars


def dated_after(stored: pl.DataFrame, after: date | str | None) -> tuple[pl.DataFrame, list[str]]:
    """The rows of `job_results` whose tasks are from later days, and notes on all that is left out."""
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
        raise UserError(f"--after: no task is dated after {day}. The newest is of {tasks['date'].max()!s}.")
    notes = [f"Only tasks dated after {day} count: {len(counted)} of {len(tasks)}."]
    if len(undated):
        suites, worth = ", ".join(undated["suite"].unique().sort()), undated["price_nanos"].sum() / NANOS
        notes.append(
            f"Tasks with no date are left out: {len(undated)}, worth {dollars(float(worth))}, in {suites}."
        )
    return stored.filter(newer), notes
