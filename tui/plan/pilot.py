"""Estimates what an entrant's remaining attempts will cost and take, from those that are finished."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl
from sqlmodel import col, select

from arena.ids import identify
from arena.models.prices import Pricing
from arena.money import NANOS
from arena.results.costs import IS_OWN, attempts, exact_total, sum_charges
from arena.stats.forecast import Forecast, forecast_total
from arena.store.attempts import IS_FINISHED, stored_entrants
from arena.store.database import Store
from arena.store.tables import (
    AttemptRow,
    ChargeRow,
    JobRow,
    MatchRow,
    ObjectiveRow,
    RoundRow,
    TaskRow,
    VerdictRow,
)
from arena.transcript import Usage

QUERY = "query"  # the kind of a judge's or a probe's work
TOKENS = ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"]
SAME_MODEL = "model", "agent", "command", "baseline", "role"
MAX_WAIT_SECONDS = 3600  # a result that came later than this after its attempt came from another run


class Need(NamedTuple):
    """Describes one attempt that is left."""

    kind: str  # the kind of its task, or its objective
    subject: str  # attempts at the same task, or in the same match, tend to cost alike
    limits: str = ""  # a hash of them


class Estimate(NamedTuple):
    usd: Forecast
    seconds: Forecast  # the time of all its attempts, one after another
    basis: int = 0  # how many finished attempts it rests on
    borrowed: bool = False  # whether some of those had other settings, or were another kind of work


class Pilot:
    def __init__(self, store: Store | None) -> None:
        self._finished = _finished(store) if store else None
        self._definitions = {row.id: row.definition for row in store.call(stored_entrants)} if store else {}

    def estimate(
        self, definition: Mapping[str, Any], needs: Sequence[Need], pricing: Pricing | None = None
    ) -> Estimate | None:
        """Uses the entrant's own attempts at the same kind of work, or else the nearest that there are.

        If the config gives a price, pass it, because the stored costs may have come from another.
        """
        parts, basis, borrowed = [], set[int](), False
        for (kind, limits), count in Counter((need.kind, need.limits) for need in needs).items():
            if not (found := next(self._evidence(definition, kind, limits, pricing), None)):
                return None
            rows, is_borrowed = found
            means = rows.group_by("subject").agg(pl.mean("cost_usd", "span"))
            subjects = len({need.subject for need in needs if need.kind == kind})
            parts.append(
                [forecast_total(means[name].to_list(), count, subjects) for name in ("cost_usd", "span")]
            )
            basis, borrowed = basis | {*rows["attempt_id"]}, borrowed or is_borrowed
        return Estimate(
            added([usd for usd, _ in parts]), added([span for _, span in parts]), len(basis), borrowed
        )

    def _evidence(
        self, definition: Mapping[str, Any], kind: str, limits: str, pricing: Pricing | None
    ) -> Iterator[tuple[pl.DataFrame, bool]]:
        """Yields the attempts to go by, the nearest first, and whether they differ from those needed."""
        if self._finished is None:
            return
        alike = [
            id
            for id, own in self._definitions.items()
            if all(own.get(k) == definition.get(k) for k in SAME_MODEL)
        ]
        finished = self._finished.filter(pl.col("entrant_id").is_in(alike))
        known = _repriced(finished, pricing) if pricing else finished.drop_nulls("cost_usd")
        is_own, of_kind = pl.col("entrant_id") == identify(definition), pl.col("kind") == kind
        same_work = of_kind & (pl.col("limits") == limits)
        exact = is_own & same_work
        for which in (exact, same_work, is_own & of_kind, of_kind, is_own, pl.lit(True)):
            if (rows := known.filter(which)).height:
                yield rows, which is not exact


def _repriced(attempts: pl.DataFrame, pricing: Pricing) -> pl.DataFrame:
    counted = attempts.drop_nulls(TOKENS)
    costs = [pricing.cost(Usage(**tokens)) / NANOS for tokens in counted.select(TOKENS).to_dicts()]
    return counted.with_columns(cost_usd=pl.Series(costs, dtype=pl.Float64))


def added(forecasts: Sequence[Forecast]) -> Forecast:
    """Adds the ends too, as entrants that share a pilot's tasks tend to err in the same direction."""
    return Forecast(*(sum(each[end] for each in forecasts) for end in range(3)))


def _finished(store: Store) -> pl.DataFrame:
    """Returns the finished attempts. `span` is the time of each, with the grading or the games after it."""
    graded: Any = select(JobRow.work_id, TaskRow.kind, TaskRow.name, VerdictRow.ended_at)
    graded = graded.add_columns(col(JobRow.terms)).select_from(JobRow).join(TaskRow).outerjoin(VerdictRow)
    played: Any = select(AttemptRow.work_id, ObjectiveRow.name, MatchRow.id, RoundRow.ended_at)
    played = played.add_columns(col(MatchRow.terms))
    its_round = (col(RoundRow.match_id) == MatchRow.id) & (col(RoundRow.number) == AttemptRow.round)
    played = played.select_from(AttemptRow).join(MatchRow).join(ObjectiveRow).outerjoin(RoundRow, its_round)
    rows = [
        (*row[:4], identify(row[4].get("limits"))) for query in (graded, played) for row in store.rows(query)
    ]
    schema: dict[str, Any] = dict.fromkeys(("work_id", "kind", "subject", "result_at", "limits"), pl.String)
    works = pl.DataFrame(rows, schema | {"result_at": pl.Datetime("us", "UTC")}, orient="row")
    works = works.sort("result_at", nulls_last=True).unique("work_id", keep="first")
    sums = {name: exact_total(getattr(ChargeRow, name), IS_OWN) for name in TOKENS}
    tokens = store.frame(sum_charges(col(AttemptRow.id).label("attempt_id"), **sums))
    finished = attempts(store, IS_FINISHED).drop(TOKENS[:2]).join(tokens, on="attempt_id")
    worked, waited = (
        (pl.col(end) - pl.col(start)).dt.total_milliseconds() / 1000
        for start, end in (("started_at", "ended_at"), ("ended_at", "result_at"))
    )
    return finished.join(works, on="work_id", how="left").with_columns(
        pl.col("kind").fill_null(QUERY),
        pl.col("limits").fill_null(""),
        subject=pl.coalesce("subject", "work_id"),
        span=pl.max_horizontal(worked, "seconds")
        + pl.when(waited < MAX_WAIT_SECONDS).then(waited).otherwise(0),
    )
