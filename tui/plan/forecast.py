"""Prints what `--dry-run` shows: the work left, its expected cost and time, and its greatest cost."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite

import polars as pl

from arena.errors import counted, list_some
from arena.ids import identify
from arena.models.client import max_query_cost
from arena.models.model import Model
from arena.money import NANOS, dollars, to_nanos
from arena.run.engine import default_workers
from arena.stats.forecast import Forecast
from arena.store.attempts import finished_work, total_spent
from arena.store.database import Store
from arena.tournament.formats import Adaptive
from arena.tournament.stored_matches import counted_rounds
from payouts.judging.probe import Probe
from payouts.judging.query import AGAIN_BYTES, MAX_PROMPT_BYTES, TRIES, ModelQuery, unanswered
from payouts.judging.questions import Questions
from tui.plan.changes import describe_changes
from tui.plan.config import Plan
from tui.plan.pilot import QUERY, Estimate, Need, Pilot, added
from tui.views.columns import ENTRANT, duration, money
from tui.views.printing import FormatName, emit
from tui.views.view import Column, Row

FREE = Forecast(0, 0, 0)
SCHEMA = {
    **{"entrant": str, "attempts": int},
    **{"max_call_usd": float, "max_cost_usd": float},
    **dict.fromkeys(("expected_usd", "low_usd", "high_usd", "expected_seconds"), float),
}


def _range(row: Row) -> str:
    return f"{money(row['low_usd'])}–{money(row['high_usd'])}" if row["high_usd"] else ""


COLUMNS = (
    ENTRANT,
    Column("Attempts left", "attempts"),
    Column("Expected cost", "expected_usd", money, shown=lambda frame: frame["expected_usd"].sum()),
    Column("Likely range", _range, shown=lambda frame: frame["high_usd"].sum()),
    Column("Max cost per call", "max_call_usd", money),
    Column("Max total cost", "max_cost_usd", money),
)


@dataclass(frozen=True)
class Left:
    """Holds the work that one entrant or judge has left. The bounds are in nanodollars."""

    name: str
    attempts: int
    max_call: int | None
    max_cost: int | None
    estimate: Estimate | None

    @property
    def usd(self) -> Forecast | None:
        if self.max_cost == 0 or self.estimate is None:
            return FREE if self.max_cost == 0 else None
        bound = float("inf") if self.max_cost is None else self.max_cost / NANOS
        return Forecast(*(round(min(end, bound), 6) for end in self.estimate.usd))


def forecast(plan: Plan, store: Store | None, workers: int | None, format: FormatName) -> None:
    config, models, pilot = plan.config, plan.models(), Pilot(store)
    done, needs = _done(plan, store), defaultdict[str, list[Need]](list)
    for match in plan.matches:
        need = Need(match.objective.name, match.id, identify(match.terms.limits.definition))
        for work in (work for work in match.work if work.id not in done):
            needs[work.entrant.name].append(need)
    for job in (job for job in plan.jobs if job.work_id not in done):
        needs[job.entrant.name].append(Need(job.task.kind, job.task.name, identify(job.terms["limits"])))
    rows = []
    for entrant in config.entrants:
        model, own = models.get(entrant.name), needs[entrant.name]
        attempt = model.max_attempt_cost(entrant.own_limits(config.limits)) if model and own else 0
        bounds = model.max_call_cost if model else 0, attempt and attempt * len(own)
        estimate = pilot.estimate(entrant.definition, own, model.pricing if model and entrant.price else None)
        rows.append(Left(entrant.name, len(own), *bounds, estimate))
    rounds_left = max((len({w.round for w in m.work if w.id not in done}) for m in plan.matches), default=1)
    rows += _reviews_left(plan, models, store, pilot)
    notes = _expectation(rows, workers, rounds_left)
    stops_early = any(match.terms.stop_when_decided for match in plan.matches)
    is_race = config.payouts and config.payouts.format != "full"
    if stops_early or is_race or isinstance(plan.schedule, Adaptive):
        notes.append("These figures count all the work that may be needed, and this run can stop sooner.")
    _print(rows, store, config.budget_usd, format, notes, store.call(describe_changes, plan) if store else [])


def _done(plan: Plan, store: Store | None) -> set[str]:
    """Returns the work that is finished, and that of the rounds which decided matches have left out."""
    if store is None:
        return set()
    rounds = store.call(counted_rounds, plan.matches)
    left_out = (work.id for m in plan.matches for work in m.work if (work.round or 0) > rounds[m.id])
    return {*store.call(finished_work), *left_out}


def _reviews_left(plan: Plan, models: Mapping[str, Model], store: Store | None, pilot: Pilot) -> list[Left]:
    """The size of a patch is not known beforehand, so the bound assumes the largest that is allowed."""
    if plan.panel is None:
        return []
    left, rows = plan.panel.remaining(store), []
    for name in (judge.label for judge in plan.panel.judges):
        own = [review for review in left if review.agent == name]
        call = max_query_cost(models[name], MAX_PROMPT_BYTES + AGAIN_BYTES)
        rows.append(
            Left(name, len(own), call, len(own) and call and call * TRIES * len(own), _asking(pilot, own))
        )
    return rows


def _asking(pilot: Pilot, queries: Sequence[ModelQuery]) -> Estimate | None:
    if not queries:
        return Estimate(FREE, FREE)
    asked = queries[0].asked
    return pilot.estimate(asked.definition, [Need(QUERY, query.task.name) for query in queries])


def forecast_probes(plan: Plan, store: Store | None, planned: Sequence[Probe], format: FormatName) -> None:
    models, rows, pilot = plan.models(), [], Pilot(store)
    left = [probe for probe in unanswered(store, planned) if not probe.fingerprint.skip_reason]
    for name, agent in {p.asked.name: p.agent for p in planned}.items():
        own = [probe for probe in left if probe.agent == agent]
        sizes = [size for probe in own for size in probe.max_bytes]
        rows.append(
            _bounded(name, models[agent], sizes, _asking(pilot, [p for p in own for _ in range(p.turns)]))
        )
    if judge := planned[0].interviewer:
        sizes = [size + AGAIN_BYTES for probe in left for size in probe.max_bytes[1:]]
        rows.append(_bounded(judge.label, models[judge.label], sizes, None))
    _print(rows, store, plan.config.budget_usd, format, [], [])


def forecast_questions(plan: Plan, store: Store, planned: Sequence[Questions], format: FormatName) -> None:
    """The bound takes each transcript's real size, and allows for asking again."""
    models, rows, pilot, left = plan.models(), [], Pilot(store), unanswered(store, planned)
    for name in {query.agent: None for query in planned}:
        own = [query for query in left if query.agent == name]
        row = _bounded(name, models[name], [query.max_bytes(store) for query in own], _asking(pilot, own))
        rows.append(replace(row, max_cost=row.max_cost and row.max_cost * TRIES))
    _print(rows, store, plan.config.budget_usd, format, [], [])


def _bounded(name: str, model: Model, prompt_bytes: Sequence[int], estimate: Estimate | None) -> Left:
    calls = [max_query_cost(model, size) for size in prompt_bytes]
    known = [call for call in calls if call is not None]
    per_call, cost = (max(known, default=0), sum(known)) if known == calls else (None, None)
    return Left(name, len(calls), per_call, cost, estimate)


def _expectation(left: Sequence[Left], workers: int | None, rounds_left: int) -> list[str]:
    """Says what the work should cost and how long it should take, as far as finished attempts can tell."""
    estimates = {row.name: row.estimate for row in left if row.estimate and row.attempts}
    unknown = [row.name for row in left if row.usd is None]
    lacks = (
        f"There is no estimate for {list_some(unknown)}. A small pilot gives one: set `sample` or `rounds`."
    )
    if not estimates:
        return [lacks] if unknown else []
    usd = added([row.usd for row in left if row.usd])
    attempts = sum(row.attempts for row in left if row.estimate)
    # The rounds of a match come one after another, however many workers there are.
    at_once = max(min(workers := workers or default_workers(), attempts / max(rounds_left, 1)), 1)
    time = Forecast(*(end / at_once for end in added([each.seconds for each in estimates.values()])))
    cost, wait = _with_range(usd, dollars), _with_range(time, duration)
    basis = counted(sum(each.basis for each in estimates.values()), "finished attempt")
    notes = [f"Expect to spend {cost}, in {wait} with {counted(workers, 'worker')}."]
    notes.append(f"That is estimated from {basis}.")
    if borrowed := [name for name, each in estimates.items() if each.borrowed]:
        notes[-1] += (
            f" For {list_some(borrowed)}, some had other settings or work, so the range may be too narrow."
        )
    return [*notes, f"{lacks} The expected cost leaves that work out."] if unknown else notes


def _with_range(amount: Forecast, format: Callable[[float], str]) -> str:
    known = 0 < amount.high < float("inf")
    return format(amount.expected) + (f" ({format(amount.low)} to {format(amount.high)})" if known else "")


def _print(
    left: Sequence[Left],
    store: Store | None,
    budget_usd: float | None,
    format: FormatName,
    first: list[str],
    last: list[str],
) -> None:
    costs = [row.max_cost for row in left]
    spent = store.call(total_spent) if store else 0
    room = None if budget_usd is None else max(to_nanos(budget_usd) - spent, 0)
    rows = []
    for row in left:
        usd = [end if isfinite(end) else None for end in row.usd] if row.usd else [None] * 3
        seconds = row.estimate and round(row.estimate.seconds.expected, 1)
        rows.append((row.name, row.attempts, _usd(row.max_call), _usd(row.max_cost, room), *usd, seconds))
    total = None if None in costs else sum(filter(None, costs))
    table = pl.DataFrame(rows, SCHEMA, orient="row")
    emit(table, format, COLUMNS, notes=[*first, _bound(total, room, spent), *last])


def _usd(nanos: int | None, cap: int | None = None) -> float | None:
    return None if nanos is None else min(nanos, nanos if cap is None else cap) / NANOS


def _bound(total: int | None, room: int | None, spent: int) -> str:
    so_far = f"Spent so far: {dollars(spent / NANOS)}."
    if total is None:
        return f"{so_far} The cost of the work left is unknown: give each model a `price`."
    most = f"{so_far} The work left can cost at most {dollars(total / NANOS)}"
    if room is not None and room < total:
        return f"{most}, but the run pauses within the {dollars(room / NANOS)} left of its budget."
    return f"{most}, if no attempt has to be made twice."
