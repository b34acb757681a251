"""The tabs that show what the judges said of the patches and the tests, and what the probe found."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl
from rich.text import Text

from arena.store.tables import VerdictRow
from payouts.results.judging import has_queries
from payouts.results.reviews import By
from tui.browser.drawing import BAD, DIM, GOOD, WARN, dim, lines_of
from tui.browser.page import Block, Document, Page, PageLoader, Pane, Tab, Table, choice_tab, message, one_tab
from tui.browser.screens.attempts import diff, transcript
from tui.results import Results
from tui.text import plain
from tui.views.columns import ENTRANT
from tui.views.judging import (
    ANSWERS,
    CONTAMINATION,
    PROBES,
    QUESTION,
    QUOTE,
    TRANSCRIPT_ANSWERS,
    WIDE_TESTS,
    reviews_view,
)
from tui.views.view import Row, edit_columns

SPLITS: dict[str, By | None] = {"nothing": None, "criterion": "criterion", "judge": "judge", "patch": "patch"}


def judging_tabs(results: Results) -> list[Tab]:
    """Return only the tabs that have something to show."""
    probes: dict[str, Callable[[Results], Pane]] = {"nothing": _contamination, "task": partial(_probes, None)}
    tabs = {
        "review": choice_tab("Review", "b", "split by", SPLITS, lambda by: _reviews(by, None, results)),
        "probe": choice_tab("Probe", "b", "split by", probes, lambda pane: pane(results)),
        "question": Tab("Questions", lambda _: _answers(results)),
    }
    return [tab for kind, tab in tabs.items() if has_queries(results.store, kind)]


def _reviews(by: By | None, entrant: str | None, results: Results) -> Pane:
    def open(row: Row) -> PageLoader:
        if by == "patch":
            return partial(_patch_page, row["job_id"], row["task"])
        return one_tab(row["entrant"], "Review", partial(_reviews, "patch", row["entrant"]))

    view, key = reviews_view(by), ["job_id"] if by == "patch" else ["entrant", *filter(None, [by])]
    frame, notes = view.read(results)
    frame = frame.filter(entrant=entrant) if entrant else frame
    return Pane(Table(frame, view.columns, key, open, _panel, below=0.15), notes=notes)


def _panel(row: Row, width: int, height: int) -> list[Text]:
    left_out = f". Left out: {row['left_out']}" if row.get("left_out") else ""
    return [Text(plain(f"Judges: {row['judges'] or 'none'}{left_out}."), DIM)]


def _patch_page(job_id: str, task: str, results: Results) -> Page:
    def marks(_: int) -> Pane:
        frame, notes = results.reviews("mark")
        frame = frame.filter(job_id=job_id)
        if frame.is_empty():
            return message("The latest run leaves this out.")
        whose = f" {frame['entrant'][0]}, attempt {frame['attempt'][0]}"
        return Pane(Document(list(_blocks(frame))), [Text(plain(whose), DIM)], notes[:1])

    def change(_: int) -> Pane:
        verdict = results.store.get(VerdictRow, job_id)
        return diff(results.store, verdict.base_id, verdict.snapshot_id)

    return Page(task, [Tab("Marks", marks), Tab("Diff", change)])


def _blocks(marks: pl.DataFrame) -> Iterator[Block]:
    """Put the judges' marks on each criterion together, so that a reader sees where they disagree."""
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


def _answers(results: Results) -> Pane:
    def open(row: Row) -> PageLoader:
        title = f"{row['entrant']}: {row['question']}"
        return one_tab(title, "Answers", partial(_each_answer, row["question"], row["entrant"]))

    frame, notes = ANSWERS.read(results)
    texts = dict(results.transcript_answers().select("question", "text").unique().iter_rows())
    table = Table(
        frame,
        ANSWERS.columns,
        ["question", "entrant"],
        open,
        lambda row, *_: [dim(plain(texts[row["question"]]))],
        below=0.15,
    )
    return Pane(table, notes=notes)


def _each_answer(question: str, entrant: str, results: Results) -> Pane:
    def open(row: Row) -> PageLoader:
        return one_tab(
            row["work"], "Transcript", lambda results: transcript(results.store, row["attempt_id"])
        )

    frame = results.transcript_answers().filter(question=question, entrant=entrant)
    frame = frame.sort("answer", descending=True, nulls_last=True, maintain_order=True)
    columns = edit_columns(TRANSCRIPT_ANSWERS.columns, {QUESTION: None, ENTRANT: None, QUOTE: None})
    return Pane(Table(frame, columns, ["attempt_id"], open, _reason), notes=results.answers().notes[:1])


def _reason(row: Row, *_: int) -> list[Text]:
    return [Text(plain(row["reason"] or "")), dim(plain(row["quote"] or ""))]


def _contamination(results: Results) -> Pane:
    def open(row: Row) -> PageLoader:
        return one_tab(row["entrant"], "Probe", partial(_probes, row["entrant"]))

    frame, notes = CONTAMINATION.read(results)
    return Pane(Table(frame, CONTAMINATION.columns, open=open), notes=notes)


def _probes(entrant: str | None, results: Results) -> Pane:
    frame, notes = PROBES.read(results)
    frame = frame.filter(entrant=entrant) if entrant else frame
    return Pane(Table(frame, PROBES.columns, ["entrant", "task_id"]), notes=notes)


def wide_pane(results: Results) -> Pane:
    frame, notes = WIDE_TESTS.read(results)
    table = Table(frame, WIDE_TESTS.columns, ["task_id", "test"], detail=_reason, empty=WIDE_TESTS.empty)
    return Pane(table, notes=notes)
