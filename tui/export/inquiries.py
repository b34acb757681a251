"""The exported tables of reviews, probes and wide tests."""

from collections.abc import Callable

import polars as pl

from payouts.inquiry.stored import Noted
from tui.results import Results

NOTED: dict[str, Callable[[Results], Noted]] = {
    "reviews": Results.reviews,
    "contamination": Results.contamination,
    "wide_tests": Results.wide_tests,
}
INQUIRY_TABLES: dict[str, Callable[[Results], pl.DataFrame]] = {
    "reviews": lambda results: results.reviews().table,
    "review_marks": lambda results: results.reviews("mark").table,
    "contamination": lambda results: results.contamination().table,
    "probes": Results.probes,
    "wide_tests": lambda results: results.wide_tests().table,
    "overheads": Results.overheads,
}


def inquiry_notes(results: Results) -> list[str]:
    found = {name: read(results) for name, read in NOTED.items()}
    return [f"{name}: {note}" for name, (table, notes) in found.items() if table.height for note in notes]
