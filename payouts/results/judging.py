"""Reading inquiries back, with what they cost."""

from typing import NamedTuple

import polars as pl
from sqlalchemy import select as select_columns
from sqlmodel import col, func, select

from arena.money import dollars
from arena.results.costs import in_dollars
from arena.store.database import Store
from arena.store.tables import AttemptRow, ChargeRow, EntrantRow, ModelQueryRow
from payouts.judging.wide import READ, WideTests

SCHEMA = dict.fromkeys(("task", "task_id", "judge", "outcome", "test", "quote", "reason"), pl.String)


class Noted(NamedTuple):
    """A table with its notes."""

    table: pl.DataFrame
    notes: list[str]  # what a reader must know before quoting it


def has_queries(store: Store, kind: str) -> bool:
    query = select(ModelQueryRow.id).where(ModelQueryRow.kind == kind, ModelQueryRow.current)
    with store.session() as session:
        return session.exec(query.limit(1)).first() is not None


def current_queries(store: Store, kind: str) -> list[tuple[ModelQueryRow, EntrantRow]]:
    """Each with the model that it asks."""
    query = select(ModelQueryRow, EntrantRow).join(EntrantRow, col(EntrantRow.id) == ModelQueryRow.asked_id)
    query = query.where(ModelQueryRow.kind == kind, ModelQueryRow.current).order_by(col(ModelQueryRow.id))
    with store.session() as session:
        return list(session.exec(query))


def overheads(store: Store) -> pl.DataFrame:
    """A row for each judge and each probed model, over every call ever made to it. Null is unknown."""
    calls, priced = func.count(col(ChargeRow.id)), func.count(col(ChargeRow.nanos))
    frame = store.frame(
        select_columns(
            col(EntrantRow.name).label("asked"),
            *(calls.label("calls"), priced.label("priced"), func.sum(ChargeRow.nanos).label("nanos")),
        )
        .select_from(ChargeRow)
        .join(AttemptRow)
        .join(EntrantRow)
        .where(col(EntrantRow.id).in_(select(ModelQueryRow.asked_id)))
        .group_by(col(EntrantRow.name))
    )
    cost = pl.when(pl.col("calls") == pl.col("priced")).then(in_dollars(pl.col("nanos")))
    return frame.select("asked", "calls", cost_usd=cost).sort("asked")


def cost_note(store: Store, role: str = "") -> list[str]:
    """What was spent on judges, on probes or by default on both, if anything was asked."""
    costs = overheads(store).filter(pl.col("asked").str.starts_with(role))["cost_usd"]
    if costs.is_empty():
        return []
    who = f"{role.title()}s" if role else "Judges and probes"
    amount = "an unknown amount" if costs.has_nulls() else dollars(float(costs.sum()))
    return [f"{who} have cost {amount}, which counts against the budget and in no entrant's cost."]


def wide_tests(store: Store, task_ids: set[str]) -> Noted:
    """A row for each wide test of these tasks, and one with no test for each judged task that has none."""
    rows = [
        {"task": row.task, "task_id": row.task_id, "judge": judge.definition["name"]}
        | {"outcome": "wide" if found else "none" if row.outcome == READ else row.outcome or "unfinished"}
        | (found or {"reason": row.details.get("why") or row.trouble})
        for row, judge in current_queries(store, WideTests.KIND)
        if row.task_id in task_ids
        for found in row.details.get("wide") or [{}]
    ]
    table = pl.DataFrame(rows, SCHEMA).sort(pl.col("outcome") != "wide", "task", "test")
    if table.is_empty():
        return Noted(table, [])
    wide, unread = (
        table.filter(which)["task_id"].n_unique()
        for which in (pl.col("outcome") == "wide", ~pl.col("outcome").is_in(["wide", "none"]))
    )
    read = table["task_id"].n_unique() - unread
    notes = [
        f"Tasks with a wide test: {wide} of the {read} judged. That is model-labelled, and changes no pay."
    ]
    return Noted(table, notes + [f"Tasks that the judge gave no usable answer on: {unread}."] * bool(unread))
