"""How result rows are worded for people, in the terminal and everywhere else."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from arena.money import dollars

Row = Mapping[str, Any]
Columns = Mapping[str, Callable[[Row], str]]  # by heading
RESULTS = {"win": "won", "loss": "lost", "draw": "drew", None: "unfinished"}
STOPS = {
    "done": "finished",
    "steps": "ran out of steps",
    "usd": "ran out of dollars",
    "minutes": "ran out of time",
    "context": "filled its context",
    "unsaveable": "left unsaveable files",
}
SHORT_ID = 10


def money(usd: float | None) -> str:
    return "unknown" if usd is None else dollars(usd)


def text(field: str) -> Callable[[Row], str]:
    """A cell that shows a field as it is."""
    return lambda row: str(row[field])


def figure(field: str, spec: str) -> Callable[[Row], str]:
    """A cell for a number that may be missing."""
    return lambda row: "–" if row[field] is None else format(row[field], spec)


def record(row: Row) -> str:
    return f"{row['wins']}–{row['draws']}–{row['losses']}"


def _ranks(row: Row) -> str:
    best, worst = row["best_rank"], row["worst_rank"]
    return str(best) if best == worst else f"{best}–{worst}"


def _rungs(row: Row) -> str:
    return "" if row.get("rungs") is None else f"{row['rungs']:.3g}"


def standings_columns(method: str = "trueskill", costs: bool = True, ladder: bool = False) -> Columns:
    digits = 0 if method == "elo" else 1
    return {
        "Entrant": lambda row: row["entrant"],
        "Elo" if method == "elo" else "TrueSkill": lambda row: f"{row['mu']:.{digits}f}",
        "95% interval": lambda row: f"{row['low']:.{digits}f} to {row['high']:.{digits}f}",
        "Rank": _ranks,
        "W–D–L": record,
        **({"Cost": lambda row: money(row["cost_usd"])} if costs else {}),
        **({"Rungs": _rungs} if ladder else {}),
    }


def whole(usd: float) -> str:
    """Earnings, without cents where they would be clutter."""
    return f"{'-' if usd < 0 else ''}${abs(usd):,.0f}" if abs(usd) >= 100 or usd % 1 == 0 else dollars(usd)


def _group(by: str | None) -> Columns:
    return {**({by.title(): lambda row: row[by]} if by else {}), "Entrant": lambda row: row["entrant"]}


def earnings_columns(rows: Sequence[Row], by: str | None = None, k: int | None = None) -> Columns:
    """Unchecked dollars, ungraded dollars and pass@k get columns where rows have them, or `k` asks."""
    columns = {
        **_group(by),
        "Earned": lambda row: f"{whole(row['earned_usd'])} of {whole(row['total_usd'])}",
        "95% interval": lambda row: f"{whole(row['low_usd'])}–{whole(row['high_usd'])}",
        "Mergeable": lambda row: whole(row["mergeable_usd"]),
        "Unchecked": lambda row: whole(row["unchecked_usd"]),
        "Ungraded": lambda row: whole(row["ungraded_usd"]),
        "Passed": lambda row: f"{round(row['passed'], 1):g}/{row['tasks']}",
        "Best of k": _best_of_k,
        "Cost": lambda row: money(row["cost_usd"]),
        "Net": lambda row: "unknown" if row["net_usd"] is None else whole(row["net_usd"]),
    }
    needed = {
        "Unchecked": any(row["unchecked_usd"] for row in rows),
        "Ungraded": any(row["ungraded_usd"] for row in rows),
        "Best of k": bool(k) or any(row["k"] > 1 for row in rows),
    }
    return {heading: cell for heading, cell in columns.items() if needed.get(heading, True)}


def _best_of_k(row: Row) -> str:
    if row["pass_at_k"] is None:
        return ""
    part = f" of {whole(row['total_at_k_usd'])}" if row["total_at_k_usd"] < row["total_usd"] else ""
    return f"{whole(row['earned_at_k_usd'])}{part}, {row['pass_at_k']:.0%} @{row['k']}"


def manager_columns(by: str | None = None) -> Columns:
    return {
        **_group(by),
        "Earned": lambda row: f"{whole(row['manager_earned_usd'])} of {whole(row['manager_total_usd'])}",
        "Random earns": lambda row: whole(row["random_usd"]),
        "Longest earns": lambda row: whole(row["longest_usd"]),
    }


def signed(scoreboard: str, amount: float) -> str:
    return f"{'+' if amount > 0 else ''}{whole(amount) if scoreboard == 'dollars' else f'{amount:.1f}'}"


COMPARISON_COLUMNS: Columns = {
    "Scoreboard": lambda row: row["scoreboard"],
    "Difference": lambda row: signed(row["scoreboard"], row["difference"]),
    "95% interval": lambda row: " to ".join(signed(row["scoreboard"], row[end]) for end in ("low", "high")),
}
VERDICT_COLUMNS: Columns = {
    "Task": lambda row: row["task"],
    "Entrant": lambda row: row["entrant"],
    "Paid": lambda row: whole(row["price_usd"] * row["passed"]),
    "Mergeable": lambda row: {True: "yes", False: "no", None: "unchecked"}[row["mergeable"]] * row["passed"],
    "Why": lambda row: row["reason"],
}
FINDING_COLUMNS: Columns = {
    "Task": lambda row: row["task"],
    "Entrant": lambda row: row["entrant"],
    "Effect": lambda row: row["effect"],
    "Finding": lambda row: row["kind"],
    "Place": lambda row: f"{row['file']}:{row['line']}",
    "Why": lambda row: row["reason"],
}
DOUBT_COLUMNS: Columns = {
    "Task": lambda row: row["task"],
    "Price": lambda row: whole(row["price_usd"]),
    "Doubt": lambda row: row["kind"],
    "Why": lambda row: row["detail"],
}
TEXT_HEADINGS = {
    *("Entrant", "Why", "Result", "Work", "Task", "Effect", "Finding", "Place", "Doubt"),
    *("Judges", "Judge", "Criterion", "Quote", "Test", "Wide tests", "Title", "Entrants"),
}


def is_text(heading: str, columns: Columns) -> bool:
    """Whether a column is aligned left, as the first always is."""
    return heading in TEXT_HEADINGS or heading == next(iter(columns))


def stop_words(stop: str | None) -> str:
    return STOPS.get(stop, stop) if stop else "unfinished"


def score_words(score: Row | None) -> tuple[str, str]:
    """For a row of the task scores: whether it is good, bad, even or quiet, and what to say."""
    if score is None:
        return "quiet", "not given"
    passes, graded, attempts = score["passes"], score["graded"], score["attempts"]
    if not graded:
        return "quiet", "· ungraded"
    if attempts == 1 and passes and not score["mergeable"]:
        return "even", f"✓ paid, {'unchecked' if score['unchecked'] else 'blocked'}"
    if attempts == 1:
        return ("good", "✓ paid") if passes else ("bad", "✗ failed")
    waiting = f", {attempts - graded} ungraded" if graded < attempts else ""
    mood = "good" if passes == graded else "even" if passes else "bad"
    return mood, f"{'✓' if passes else '✗'} {passes}/{graded}{waiting}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def last_line(text: str) -> str:
    """Of a traceback, that is the error."""
    return text.strip().rpartition("\n")[2][:300]
