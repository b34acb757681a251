"""The views that come first: the conclusion, and the table for a buyer."""

from collections.abc import Callable
from typing import Any

import polars as pl

from tui.results import Results
from tui.views.columns import COST, ENTRANT, duration, money, number, short_money
from tui.views.view import Column, FrameAndNotes, Row, View, left

TITLES = {"rating": "Tournament", "dollars": "Paid tasks"}
FIELDS = {"scoreboard": str, "leader": str, "is_clear": bool, "cheapest": str, "conclusion": str}
FRONTIER = "Cost is for one attempt at each task. * means that nobody earns more for less."


def _conclusions(results: Results) -> pl.DataFrame:
    rows = [
        {**vars(each), "conclusion": " ".join([each.headline, *each.sentences])}
        for each in results.conclusions()
    ]
    return pl.DataFrame(rows, FIELDS)


def _value(results: Results) -> FrameAndNotes:
    table = results.value()
    return table, [FRONTIER] if table["on_frontier"].any() else []


def _mergeable(row: Row) -> str:
    return "unchecked" if 0 < row["unchecked_usd"] == row["earned_usd"] else short_money(row["mergeable_usd"])


def _optional(heading: str, field: str, format: Callable[[Any], str], optional: int) -> Column:
    return Column(heading, field, format, shown=lambda frame: frame[field].count(), optional=optional)


MODEL = left("Model", lambda row: row["model"] or "", shown=lambda frame: any(frame["model"]), optional=6)
STANDING = left("Standing", "standing", shown=lambda frame: any(frame["standing"]), optional=5)
VALUE = View(
    "value",
    _value,
    [
        ENTRANT,
        MODEL,
        STANDING,
        Column("Earned", lambda row: "about " * row["estimated"] + short_money(row["earned_usd"])),
        Column("Mergeable", _mergeable, optional=1),
        Column(COST.heading, lambda row: "*" * row["on_frontier"] + money(row["cost_usd"])),
        _optional("Per solve", "cost_per_solved_usd", lambda usd: "–" if usd is None else money(usd), 0),
        _optional("Time/task", "seconds_per_task", lambda seconds: duration(seconds) or "–", 2),
        _optional("No nudge", "passed_without_nudge", number(".0%"), 3),
        _optional("Loops", "loops_per_task", number(".1f"), 4),
    ],
    "Value for money",
)
CONCLUSIONS = View("conclusions", _conclusions)
EXPORTED = CONCLUSIONS, VALUE
