"""Every table, as Parquet or CSV."""

from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from arena.results.history import ORDER_NOTE
from tui.export.destination import new_folder
from tui.results import Results
from tui.text import plain, to_csv
from tui.views.health import health_notes
from tui.views.scorecard import scorecard_notes

TABLES: dict[str, Callable[[Results], pl.DataFrame]] = {
    "standings": lambda results: results.standings().table,
    "head_to_head": Results.head_to_head,
    "rating_history": Results.rating_history,
    "matches": Results.matches,
    "rounds": Results.rounds,
    "health": Results.health,
    "earnings": lambda results: results.earnings().table,
    "task_scores": Results.task_scores,
    "jobs": Results.jobs,
    "findings": Results.findings,
    "doubts": Results.doubts,
    "scorecard": Results.scorecard,
    "attempts": Results.attempts,
    "reviews": lambda results: results.reviews().table,
    "review_marks": lambda results: results.reviews("mark").table,
    "contamination": lambda results: results.contamination().table,
    "probes": Results.probes,
    "wide_tests": lambda results: results.wide_tests().table,
    "overheads": Results.overheads,
}


def export_tables(results: Results, folder: Path, format: str) -> tuple[list[str], list[str]]:
    """Writes the tables that have rows, with their notes. Returns the names and the notes."""
    notes = [f"{name}: {note}" for name, its in _notes(results) for note in its]
    with new_folder(folder) as draft:
        frames = {name: frame for name, read in TABLES.items() if (frame := read(results)).height}
        for name, frame in frames.items():
            if format == "csv":
                (draft / f"{name}.csv").write_text(to_csv(frame), "utf-8")
            else:
                frame.write_parquet(draft / f"{name}.parquet")
        (draft / "notes.txt").write_text("".join(f"{plain(note)}\n" for note in notes), "utf-8")
    return list(frames), notes


def _notes(results: Results) -> Iterator[tuple[str, list[str]]]:
    """By table. The standings and the earnings have theirs even with no rows, to say why there are none."""
    if results.stored_matches.height:
        yield "standings", results.standings().notes
        yield "rating_history", [ORDER_NOTE]
        yield "health", health_notes(results.health())
    if results.stored_jobs.height:
        yield "earnings", results.earnings().notes
    yield "scorecard", scorecard_notes(results.scorecard().to_dicts(), totals=True)
    for read in (Results.reviews, Results.contamination, Results.wide_tests):
        table, notes = read(results)
        yield read.__name__, notes if table.height else []
