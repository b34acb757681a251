"""The formats and the columns that several tables share."""

from collections.abc import Callable

from arena.money import dollars
from tui.views.view import Column, Row, left

RESULTS = {"win": "won", "loss": "lost", "draw": "drew", None: "unfinished"}
STOPS = {
    "done": "finished",
    "steps": "ran out of steps",
    "usd": "ran out of dollars",
    "minutes": "ran out of time",
    "context": "filled its context",
    "aborted": "was refused or broken off",
    "unsaveable": "left unsaveable files",
}
DOUBT_KINDS = ("flaky", "narrow", "weak", "leak")  # each is a field of the table of `tasks check`


def money(usd: float | None) -> str:
    return "unknown" if usd is None else dollars(usd)


def short_money(usd: float | None) -> str:
    """Leave out the cents of a large or a whole amount."""
    if usd is not None and (abs(usd) >= 100 or usd % 1 == 0):
        return f"{'-' if usd < 0 else ''}${abs(usd):,.0f}"
    return money(usd)


def number(spec: str, unit: str = "", missing: str = "–") -> Callable[[float | None], str]:
    """Return a format for a number that may be missing."""
    return lambda value: missing if value is None else format(value, spec) + unit


def short_id(id: str) -> str:
    return id[:10]


def record(row: Row) -> str:
    return f"{row['wins']}–{row['draws']}–{row['losses']}"


def fraction(part: str, whole: str, missing: str = "–") -> Callable[[Row], str]:
    """Return a cell such as 3/10, from two fields of a row."""
    return lambda row: f"{row[part]:,}/{row[whole]:,}" if row[whole] else missing


def stop_words(stop: str | None) -> str:
    return STOPS.get(stop, stop) if stop else "unfinished"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def last_line(text: str) -> str:
    """The last line of a traceback names the error."""
    return text.strip().rpartition("\n")[2][:300]


ENTRANT, TASK, OBJECTIVE = left("Entrant", "entrant"), left("Task", "task"), left("Objective", "objective")
PRICE, COST = Column("Price", "price_usd", short_money), Column("Cost", "cost_usd", money)
RECORD_COLUMN = Column("W–D–L", record)
WHY = left("Why", "reason", shareable=False, wraps=True)
