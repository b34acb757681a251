"""How reviews, probes and wide tests are worded for people."""

from collections.abc import Callable

from tui.views.view import Columns, Row, figure, whole


def _with_interval(prefix: str) -> Callable[[Row], str]:
    def cell(row: Row) -> str:
        score, low, high = (row[prefix + name] for name in ("score", "low", "high"))
        return "–" if score is None else f"{score:.1f} ({low:.1f}–{high:.1f})"

    return cell


def _text(name: str) -> Callable[[Row], str]:
    """On one line. A criterion is a key, and is shown in words."""
    gap = "_" if name == "criterion" else " "
    return lambda row: " ".join((row[name] or "").replace(gap, " ").split())


def _attempt(row: Row) -> str:
    return str(row["task"]) + (f" #{row['attempt']}" if row["attempt"] > 1 else "")


def review_columns(by: str | None = None) -> Columns:
    patch: Columns = {"Entrant": _text("entrant"), "Task": _attempt}
    if by == "patch":
        return {
            **patch,
            "Paid": lambda row: "yes" if row["passed"] else "no",
            "Score": figure("score", ".1f"),
            "Disagree": figure("disagreement", ".1f"),
            "Judges": _text("judges"),
        }
    if by == "mark":
        return {
            **patch,
            "Judge": _text("judge"),
            "Criterion": _text("criterion"),
            "Score": lambda row: str(row["score"] or row["outcome"]),
            "Quote": _text("quote"),
            "Why": _text("reason"),
        }
    columns: Columns = {
        **({by.title(): _text(by)} if by else {}),
        "Entrant": _text("entrant"),
        "Shared (95%)": _with_interval("shared_"),
        "Score (95%)": _with_interval(""),
        "Disagree": figure("disagreement", ".1f"),
        "Scored": lambda row: f"{row['scored']}/{row['patches']}" if row["judges"] else "left out",
        "Judges": lambda row: row["judges"] or "none",
    }
    return {
        name: cell for name, cell in columns.items() if by != "judge" or name not in ("Disagree", "Judges")
    }


def _usd(name: str) -> Callable[[Row], str]:
    return lambda row: "not run" if row[name] is None else whole(row[name])


CONTAMINATION_COLUMNS: Columns = {
    "Entrant": _text("entrant"),
    "Earned": _usd("earned_usd"),
    "Memorised": _usd("memorised_usd"),
    "Not recalled": _usd("not_recalled_usd"),
    "Can't tell": _usd("unknown_usd"),
    "Tasks flagged": lambda row: f"{row['memorised']} of {row['tasks']}",
}
PROBE_COLUMNS: Columns = {
    "Entrant": _text("entrant"),
    "Task": _text("task"),
    "Result": _text("outcome"),
    "Lines recited": lambda row: "–" if row["recalled"] is None else f"{row['recalled']} of {row['lines']}",
    "Earned": _usd("earned_usd"),
}
WIDE_COLUMNS: Columns = {
    "Task": _text("task"),
    "Result": _text("outcome"),
    "Test": lambda row: (row["test"] or "").rpartition("::")[2],
    "Judge": _text("judge"),
}
