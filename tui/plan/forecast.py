"""`run --dry-run`: the work left, and the most that it can cost."""

from collections import Counter

import polars as pl

from arena.money import NANOS, dollars, to_nanos
from arena.store.attempts import finished_work, total_spent
from arena.store.database import Store
from tui.cli.inquiries import Left, reviews_left
from tui.cli.options import FormatName
from tui.cli.output import emit
from tui.plan.config import Plan
from tui.views.view import Columns, money

COLUMNS: Columns = {
    "Entrant": lambda row: row["entrant"],
    "Attempts left": lambda row: str(row["attempts"]),
    "Dearest call": lambda row: money(row["max_call_usd"]),
    "Greatest cost": lambda row: money(row["max_cost_usd"]),
}
SCHEMA = pl.Schema(
    {"entrant": pl.String, "attempts": pl.Int64, "max_call_usd": pl.Float64, "max_cost_usd": pl.Float64}
)


def forecast(plan: Plan, format: FormatName) -> None:
    config, models, done = plan.config, plan.models(), set[str]()
    if Store.exists():
        with Store.open().session() as session:
            done = finished_work(session)
    left = Counter(work.entrant.name for work in plan.work if work.id not in done)
    rows: list[Left] = []
    for name in (entrant.name for entrant in config.entrants):
        model = models.get(name)
        attempt = model.max_attempt_cost(config.limits) if model and left[name] else 0
        rows.append((name, left[name], model.max_call_cost if model else 0, attempt and attempt * left[name]))
    print_forecast(rows + reviews_left(plan), config.budget_usd, format)


def print_forecast(left: list[Left], budget_usd: float | None, format: FormatName) -> None:
    spent, costs = 0, [cost for *_, cost in left]
    if Store.exists():
        with Store.open().session() as session:
            spent = total_spent(session)
    room = None if budget_usd is None else max(to_nanos(budget_usd) - spent, 0)
    rows = [(name, count, _usd(call), _usd(cost, room)) for name, count, call, cost in left]
    total = None if None in costs else sum(filter(None, costs))
    emit(pl.DataFrame(rows, SCHEMA, orient="row"), format, COLUMNS, notes=[_summary(total, room, spent)])


def _usd(nanos: int | None, cap: int | None = None) -> float | None:
    return None if nanos is None else min(nanos, nanos if cap is None else cap) / NANOS


def _summary(total: int | None, room: int | None, spent: int) -> str:
    so_far = f"Spent so far: {dollars(spent / NANOS)}."
    if total is None:
        return f"{so_far} The cost of the work left is unknown: give each model a `price`."
    most = f"{so_far} The work left can cost at most {dollars(total / NANOS)}"
    if room is not None and room < total:
        return f"{most}, but the run pauses within the {dollars(room / NANOS)} left of its budget."
    return f"{most}, if no attempt has to be made twice."
