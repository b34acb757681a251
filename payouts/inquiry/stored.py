"""Reading inquiries back, with what they cost."""

from typing import NamedTuple

import polars as pl
from sqlalchemy import select as select_columns
from sqlmodel import col, func, select

from arena.amounts import in_dollars
from arena.money import dollars
from arena.store.database import Store
from arena.store.tables import AttemptRow, ChargeRow, EntrantRow, InquiryRow


class Noted(NamedTuple):
    """A table with its notes."""

    table: pl.DataFrame
    notes: list[str]  # what a reader must know before quoting it


def has_inquiries(store: Store, kind: str) -> bool:
    query = select(InquiryRow.id).where(InquiryRow.kind == kind, InquiryRow.current)
    with store.session() as session:
        return session.exec(query.limit(1)).first() is not None


def current_inquiries(store: Store, kind: str) -> list[tuple[InquiryRow, EntrantRow]]:
    """Each with the model that it asks."""
    query = select(InquiryRow, EntrantRow).join(EntrantRow, col(EntrantRow.id) == InquiryRow.asked_id)
    query = query.where(InquiryRow.kind == kind, InquiryRow.current).order_by(col(InquiryRow.id))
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
        .where(col(EntrantRow.id).in_(select(InquiryRow.asked_id)))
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
