"""The views of runs, and of the settings in which entrants differ."""

from dataclasses import replace
from functools import partial

import polars as pl

from arena.results.runs import SETTINGS
from tui.results import Results
from tui.views.columns import COST, ENTRANT, fraction
from tui.views.view import Column, FrameAndNotes, View, left

MAX_CELL = 300


def _runs(results: Results) -> FrameAndNotes:
    note = "Runs share their attempts, so their costs overlap. To show a run, add `--run NAME` to a command."
    return results.runs(), [note]


RUNS = View(
    "runs",
    _runs,
    [
        left("Run", lambda row: row["run"] + " (fresh)" * bool(row["fresh"])),
        left("Started (UTC)", "started_at", lambda text: text[:16].replace("T", " ")),
        Column("Tasks", fraction("graded", "task_attempts", missing="")),
        Column("Matches", fraction("played", "matches", missing="")),
        COST,
        left("Entrants", "entrants"),
    ],
)


def _setting(name: str) -> Column:
    def shortened(text: str) -> str:
        return text if len(text) <= MAX_CELL else f"{text[:MAX_CELL]}…"

    def differs(frame: pl.DataFrame) -> bool:
        """A baseline has no settings of its own, so it is not compared in those."""
        if name not in ("model", "agent"):
            frame = frame.filter(~frame["agent"].str.starts_with("baseline"))
        return frame[name].n_unique() > 1

    return left(name.title(), name, shortened, shown=differs, wraps=True)


def _is_set(name: str, frame: pl.DataFrame) -> bool:
    return any(frame[name])


def _entrants(results: Results) -> FrameAndNotes:
    note = "Shared settings are not shown. A hash in brackets stands for a file or a private value."
    return results.entrants(), [note]


ENTRANTS = View("entrants", _entrants, [ENTRANT, *map(_setting, SETTINGS)], "How the entrants differ")
ALL_SETTINGS = [
    ENTRANT,
    *(replace(each, shown=partial(_is_set, str(each.value))) for each in ENTRANTS.columns[1:]),
]
STUDY = View("study", Results.study, [left("Fact", "fact"), left("Value", "value", wraps=True)])
EXPORTED = ENTRANTS, STUDY
