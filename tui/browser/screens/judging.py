"""What the judges said of the patches and the tests, and what the probe found."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from rich.text import Text

from payouts.results.jobs import verdicts
from payouts.results.judging import has_queries
from payouts.results.reviews import By
from tui.browser.screens.attempts import diff, lines_of
from tui.browser.widgets.marks import BAD, DIM, GOOD, WARN
from tui.browser.widgets.page import (
    Block,
    Document,
    Page,
    PageLoader,
    Pane,
    Tab,
    Table,
    choosing,
    columns,
    message,
)
from tui.results import Results
from tui.text import plain
from tui.views.judging import CONTAMINATION_COLUMNS, PROBE_COLUMNS, WIDE_COLUMNS, review_columns
from tui.views.view import TEXT_HEADINGS, Row

SPLITS: dict[str, By | None] = {"nothing": None, "criterion": "criterion", "judge": "judge", "patch": "patch"}
BY_TASK = {"nothing": False, "task": True}


def inquiry_tabs(results: Results) -> list[Tab]:
    """Only those that have something to show."""
    tabs = {
        "review": choosing("Review", "b", "split by", SPLITS, partial(_reviews, results)),
        "probe": choosing("Probe", "b", "split by", BY_TASK, partial(_probes, results)),
    }
    return [tab for kind, tab in tabs.items() if has_queries(results.store, kind)]


def _keyed(frame: pl.DataFrame, *names: str) -> pl.DataFrame:
    return frame.with_columns(key_id=pl.concat_str(*names, separator="\n", ignore_nulls=True))


def _reviews(results: Results, by: By | None, entrant: str | None = None) -> Pane:
    frame, notes = results.reviews(by)
    frame = frame.filter(entrant=entrant) if entrant else frame

    def open(row: Row) -> PageLoader:
        if by == "patch":
            return partial(_patch_page, row["job_id"], row["task"])
        return lambda later: Page(
            row["entrant"], [Tab("Review", lambda _: _reviews(later, "patch", row["entrant"]))]
        )

    keys = ["job_id"] if by == "patch" else ["entrant", *filter(None, [by])]
    cells = columns(review_columns(by), TEXT_HEADINGS)
    return Pane(Table(_keyed(frame, *keys), cells, "key_id", open, detail=_panel, below=0.15), notes=notes)


def _panel(row: Row, width: int, height: int) -> list[Text]:
    left_out = f". Left out: {row['left_out']}" if row.get("left_out") else ""
    return [Text(plain(f"Judges: {row['judges'] or 'none'}{left_out}."), DIM)]


def _patch_page(job_id: str, task: str, results: Results) -> Page:
    def marks(_: int) -> Pane:
        frame, notes = results.reviews("mark")
        if (frame := frame.filter(job_id=job_id)).is_empty():
            return message("The latest run leaves this out.")
        whose = f" {frame['entrant'][0]}, attempt {frame['attempt'][0]}"
        return Pane(Document(list(_blocks(frame))), [Text(plain(whose), DIM)], notes[:1])

    def change(_: int) -> Pane:
        [verdict] = verdicts(results.store, [job_id])
        assert verdict, "only graded work is reviewed"
        return diff(results.store, verdict.base_id, verdict.snapshot_id)

    return Page(task, [Tab("Marks", marks), Tab("Diff", change)])


def _blocks(marks: pl.DataFrame) -> Iterator[Block]:
    """The judges stand side by side on each criterion, so that they can be seen to disagree."""
    for (criterion,), given in marks.drop_nulls("score").group_by("criterion", maintain_order=True):
        heading, lines = Text(plain(criterion).replace("_", " "), "bold"), []
        for mark in given.to_dicts():
            style = GOOD if mark["score"] > 3 else BAD if mark["score"] < 3 else WARN
            heading.append(f"  {plain(mark['judge'])}: {mark['score']}", style)
            lines += lines_of(f"{mark['judge']}: {mark['reason']}")
            lines += [f"  │ {' '.join(line.split())}" for line in lines_of(mark["quote"])]
        yield Block(heading, lines, lambda line: Text(line, DIM if line.startswith("  │") else ""))
    for mark in marks.filter(pl.col("score").is_null()).to_dicts():
        heading = Text(plain(f"{mark['judge']} gave no score: {mark['outcome']}"), DIM)
        yield Block(heading, lines_of(mark["reason"] or ""))


def _probes(results: Results, by_task: bool, entrant: str | None = None) -> Pane:
    frame, notes = results.contamination()
    if by_task:
        tasks = results.probes().filter(entrant=entrant) if entrant else results.probes()
        table = Table(_keyed(tasks, "entrant", "task_id"), columns(PROBE_COLUMNS, TEXT_HEADINGS), "key_id")
        return Pane(table, notes=notes)

    def open(row: Row) -> PageLoader:
        return lambda later: Page(
            row["entrant"], [Tab("Probe", lambda _: _probes(later, True, row["entrant"]))]
        )

    return Pane(Table(frame, columns(CONTAMINATION_COLUMNS), "entrant", open), notes=notes)


def wide_pane(results: Results) -> Pane:
    frame, notes = results.wide_tests()
    table = Table(
        _keyed(frame, "task_id", "test"),
        columns(WIDE_COLUMNS, TEXT_HEADINGS),
        "key_id",
        detail=lambda row, *_: [Text(plain(row["reason"] or "")), Text(plain(row["quote"] or ""), DIM)],
        empty="No task of the last run is judged. Type `prizefight tasks check SUITE --judge NAME`.",
    )
    return Pane(table, notes=notes)
