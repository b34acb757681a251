"""How the scorecard is worded for people."""

from collections.abc import Callable, Sequence
from math import ceil, floor

from tui.views.view import Columns, Row, money

MEANS = "Figures are means for one attempt, but the first token is a median. Brackets hold a 95% interval."
TOTALS = "Figures are totals over the last run's finished attempts, but the first token is a median."


def _mean(name: str, digits: int) -> Callable[[Row], str]:
    return lambda row: "unknown" if row[name] is None else f"{row[name] / row['attempts']:,.{digits}f}"


def _unaided(row: Row) -> str:
    share, low, high = (row[f"passed_without_nudge{end}"] for end in ("", "_low", "_high"))
    return "–" if share is None else f"{share:.0%} ({floor(low * 100)}–{ceil(high * 100)})"


SMOOTHNESS_COLUMNS: Columns = {
    "Entrant": lambda row: row["entrant"],
    "Attempts": lambda row: str(row["attempts"]),
    "Passed, no nudge": _unaided,
    "Nudges": _mean("nudges", 2),
    "Loops": _mean("loops", 1),
    "Failed cmds": _mean("failed_commands", 1),
}
EFFORT_COLUMNS: Columns = {
    "Entrant": lambda row: row["entrant"],
    "Steps": _mean("steps", 1),
    "Seconds": _mean("seconds", 0),
    "First token": lambda row: "–" if (first := row["first_token_seconds"]) is None else f"{first:.1f} s",
    "Tokens in": _mean("input_tokens", 0),
    "Tokens out": _mean("output_tokens", 0),
}


def scorecard_notes(rows: Sequence[Row], totals: bool = False) -> list[str]:
    """The columns above show means, and the frame itself holds `totals`."""
    if not rows:
        return ["No attempt has finished yet."]
    notes = [TOTALS if totals else MEANS]
    for row in rows:
        if cut := row["cut_replies"]:
            notes.append(f"{row['entrant']}: replies cut off at a limit: {cut}. See `params.max_tokens`.")
        if estimated := row["estimated_calls"]:
            notes.append(
                f"{row['entrant']}: calls with no reported usage, left out of the tokens: {estimated}."
            )
        if lost := row["lost_usd"]:
            notes.append(f"{row['entrant']}: failed calls, left out of its cost: at most {money(lost)}.")
    return notes
