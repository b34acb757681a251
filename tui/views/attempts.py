"""The views of attempts: the scorecard, and the list of all attempts."""

from math import ceil, floor

import polars as pl

from arena.results.table import only_entrant
from payouts.results.jobs import name_work
from tui.results import Results
from tui.views.columns import ENTRANT, money, number, stop_words
from tui.views.view import Column, FrameAndNotes, Row, View, left

MEANS = "Figures are means for one attempt, but the first token is a median. Brackets hold a 95% interval."
TOTALS = "Figures are totals over the last run's finished attempts, but the first token is a median."


def _mean(heading: str, field: str, digits: int) -> Column:
    def cell(row: Row) -> str:
        return "unknown" if row[field] is None else f"{row[field] / row['attempts']:,.{digits}f}"

    return Column(heading, cell)


def _passed_without_nudge(row: Row) -> str:
    share, low, high = (row[f"passed_without_nudge{end}"] for end in ("", "_low", "_high"))
    return "–" if share is None else f"{share:.0%} ({floor(low * 100)}–{ceil(high * 100)})"


def _scorecard(results: Results) -> FrameAndNotes:
    frame = results.scorecard()
    notes = [TOTALS if frame.height else "No attempt has finished yet."]
    for row in frame.to_dicts():
        name = row["entrant"]
        if cut := row["cut_replies"]:
            notes.append(f"{name}: replies cut off at a limit: {cut}. See `params.max_tokens`.")
        if aborted := row["aborted"]:
            why = "The model refused, or its provider broke off the reply, and asking again did not help."
            notes.append(f"{name}: attempts that ended early: {aborted}. {why} Their work so far counts.")
        if estimated := row["estimated_calls"]:
            notes.append(f"{name}: calls with no reported usage, left out of the tokens: {estimated}.")
        if lost := row["lost_usd"]:
            notes.append(f"{name}: failed calls, left out of its cost: at most {money(lost)}.")
    return frame, notes


EFFORT = View(
    "effort",
    Results.scorecard,
    [
        ENTRANT,
        _mean("Steps", "steps", 1),
        _mean("Seconds", "seconds", 0),
        Column("First token", "first_token_seconds", number(".1f", " s")),
        _mean("Tokens in", "input_tokens", 0),
        _mean("Tokens out", "output_tokens", 0),
    ],
    "Effort",
)
SCORECARD = View(
    "scorecard",
    _scorecard,
    [
        ENTRANT,
        Column("Attempts", "attempts"),
        Column("Passed, no nudge", _passed_without_nudge),
        _mean("Nudges", "nudges", 2),
        _mean("Loops", "loops", 1),
        _mean("Failed cmds", "failed_commands", 1),
    ],
    "Smoothness",
    # The frame holds totals, but the columns divide them by the number of attempts.
    summary=lambda frame, notes: (frame, [MEANS if note == TOTALS else note for note in notes]),
    extra=EFFORT,
)


def list_attempts(results: Results, entrant: str | None = None) -> pl.DataFrame:
    attempts = only_entrant(results.attempts(), entrant, "has made no attempt")
    return name_work(attempts, results.stored_matches, results.stored_jobs)


def attempt_list_view(entrant: str | None = None) -> View:
    work, result = left("Work", lambda row: row["work"] or ""), left("Result", "stop", stop_words)
    columns = [left("Attempt", "attempt_id"), ENTRANT, work, result]
    return View("attempt_list", lambda results: list_attempts(results, entrant), columns)


def _shared_attempts(results: Results) -> pl.DataFrame:
    """A worker's address is private, so each worker gets a number instead."""
    return results.attempts().with_columns(worker=pl.format("worker {}", pl.col("worker").rank("dense")))


EXPORTED = SCORECARD, View("attempts", _shared_attempts)
