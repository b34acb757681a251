"""The tables of wide tests and of the contamination probe, and what the queries to models cost."""

from typing import Any

import polars as pl
from sqlmodel import col, select

from arena.errors import counted
from arena.money import dollars
from arena.results.costs import count_calls, exact_total, in_dollars, known_total, sum_charges
from arena.results.table import ResultTable
from arena.store.database import Store
from arena.store.tables import ChargeRow, EntrantRow, ModelQueryRow
from payouts.judging.outcomes import BRIEFS, MEMORISED, NOT_RECALLED, PROBE, READ, WIDE
from payouts.results.earnings import current_jobs

WIDE_TESTS = dict.fromkeys(("task", "task_id", "judge", "outcome", "test", "quote", "reason"), pl.String)
PROBES = dict.fromkeys(("entrant", "entrant_id", "task", "task_id", "outcome"), pl.String)


def has_queries(store: Store, kind: str) -> bool:
    query = select(ModelQueryRow.id).where(ModelQueryRow.kind == kind, ModelQueryRow.current)
    return bool(store.rows(query.limit(1)))


def current_queries(store: Store, kind: str) -> list[tuple[ModelQueryRow, EntrantRow]]:
    """Return each current query of a kind, with the model that it asks."""
    query = select(ModelQueryRow, EntrantRow).join(EntrantRow, col(EntrantRow.id) == ModelQueryRow.asked_id)
    query = query.where(ModelQueryRow.kind == kind, ModelQueryRow.current).order_by(col(ModelQueryRow.id))
    return store.rows(query)


def overheads(store: Store, **more: Any) -> pl.DataFrame:
    """Returns a row for each model that has a role, such as judge, with the cost of all its calls."""
    ids = [row.id for row in store.rows(select(EntrantRow)) if "role" in row.definition]
    sums = {"calls": count_calls(), "cost_usd": exact_total(ChargeRow.nanos), **more}
    query = sum_charges(col(EntrantRow.name).label("asked"), **sums).join(EntrantRow)
    frame = store.frame(query.where(col(EntrantRow.id).in_(ids)))
    return frame.filter(pl.col("calls") > 0).with_columns(in_dollars(pl.col("cost_usd"))).sort("asked")


def briefs_note(store: Store) -> list[str]:
    """Says what the briefs and the setups of mined tasks have cost, if any model was asked."""
    tokens = known_total(col(ChargeRow.input_tokens) + ChargeRow.output_tokens)
    rows = overheads(store, tokens=tokens).filter(pl.col("asked").str.starts_with(BRIEFS))
    calls, used = (counted(int(rows[f"{noun}s"].sum()), noun) for noun in ("call", "token"))
    note = f"The model's work on mining has taken {calls} and {used}, and cost {_amount(rows)}."
    return [note] if rows.height else []


def _amount(rows: pl.DataFrame) -> str:
    return "an unknown amount" if rows["cost_usd"].has_nulls() else dollars(float(rows["cost_usd"].sum()))


def cost_note(store: Store, role: str = "") -> list[str]:
    """Say what was spent on judges, on probes or by default on both, if any model was asked."""
    rows = overheads(store).filter(pl.col("asked").str.starts_with(role))
    who = f"{role.title()}s" if role else "Judges, probes and mining"
    note = f"{who} have cost {_amount(rows)}, which counts against the budget and in no entrant's cost."
    return [note] if rows.height else []


def count_outcomes(queries: pl.DataFrame) -> str:
    counts = queries["outcome"].value_counts().sort("outcome")
    return ", ".join(f"{count} {outcome}" for outcome, count in counts.iter_rows())


def wide_tests(store: Store, task_ids: set[str]) -> ResultTable:
    """Return a row for each wide test of these tasks. A judged task that has none gets one row too."""
    rows = [
        {"task": row.task, "task_id": row.task_id, "judge": judge.definition["name"]}
        | {"outcome": "wide" if found else "none" if row.outcome == READ else row.outcome or "unfinished"}
        | (found or {"reason": row.details.get("why") or row.error})
        for row, judge in current_queries(store, WIDE)
        if row.task_id in task_ids
        for found in row.details.get("wide") or [{}]
    ]
    table = pl.DataFrame(rows, WIDE_TESTS).sort(pl.col("outcome") != "wide", "task", "test")
    if table.is_empty():
        return ResultTable(table, [])
    wide = table.filter(outcome="wide")["task_id"].n_unique()
    unread = table.filter(~pl.col("outcome").is_in(["wide", "none"]))["task_id"].n_unique()
    read = table["task_id"].n_unique() - unread
    share = f"Tasks with a wide test: {wide} of the {read} judged."
    notes = [f"{share} That is model-labelled, and changes no pay."]
    if unread:
        notes.append(f"Tasks that the judge gave no usable answer on: {unread}.")
    return ResultTable(table, notes)


def _earned(jobs: pl.DataFrame) -> pl.DataFrame:
    """As in the earnings, a task earns its price times the share of its attempts that passed."""
    earned = in_dollars(pl.first("price_nanos")) * pl.col("passed").sum() / pl.len()
    return current_jobs(jobs).group_by("entrant_id", "task_id").agg(pl.first("entrant"), earned_usd=earned)


def probes(store: Store, jobs: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each probed entrant and task. `earned_usd` is null if the last run lacks the pair."""
    names = dict(jobs.select("entrant_id", "entrant").unique().iter_rows())  # they may have changed since
    rows = [
        {"entrant": names.get(row.entrant_id, asked.definition["name"])}
        | {"outcome": row.outcome or "unfinished", **row.details}
        | {"entrant_id": row.entrant_id, "task": row.task, "task_id": row.task_id}
        for row, asked in current_queries(store, PROBE)
    ]
    return (
        pl.DataFrame(rows, {**PROBES, "recalled": pl.Int64, "lines": pl.Int64, "turns": pl.Int64})
        .with_columns(overlap=pl.col("recalled") / pl.col("lines"))
        .join(_earned(jobs).drop("entrant"), on=["entrant_id", "task_id"], how="left")
        .sort(pl.col("outcome") != MEMORISED, -pl.col("overlap"), "entrant", "task", nulls_last=True)
    )


def contamination(store: Store, jobs: pl.DataFrame) -> ResultTable:
    """Return a row for each probed entrant. Its three amounts add up to what it earned."""
    probed, earned = probes(store, jobs), _earned(jobs)
    kinds = {"memorised": pl.col("outcome") == MEMORISED, "not_recalled": pl.col("outcome") == NOT_RECALLED}
    unknown = pl.col("earned_usd") - pl.col("memorised_usd") - pl.col("not_recalled_usd")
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
            unknown.clip(0).alias("unknown_usd"),
            *("tasks", *kinds),
        )
        .with_columns(pl.col(pl.Float64).round(6))
        .sort(-pl.col("memorised_usd"), -pl.col("memorised"), "entrant", nulls_last=True)
    )
    return ResultTable(table, [*_probe_notes(probed, earned), *cost_note(store, PROBE)])


def _probe_notes(probed: pl.DataFrame, earned: pl.DataFrame) -> list[str]:
    if probed.is_empty():
        return ["No model is probed. Type `prizefight probe`."]
    notes = ["A model that does not recite a fix may still have seen it. The probe changes no dollars."]
    if counts := count_outcomes(probed.filter(~pl.col("outcome").is_in([MEMORISED, NOT_RECALLED]))):
        notes.append(f"Probes that can't tell: {counts}.")
    if probed["earned_usd"].has_nulls():
        notes.append("Some probed tasks were not in the last run, so those probes have no dollars.")
    if others := sorted(set(earned.join(probed, on="entrant_id", how="anti")["entrant"])):
        notes.append(f"Not probed: {', '.join(others)}.")
    return notes
