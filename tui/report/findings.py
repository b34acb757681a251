"""Findings and doubts for a shared page, without their own reasons, which quote code and hidden tests."""

from typing import Any

from payouts.fairness.doubts import ALL_FAILED
from tui.columns import DOUBT_COLUMNS, FINDING_COLUMNS, Row
from tui.results import Results

MEANINGS = {
    "special-case": "A branch on a test's own input gives that test's expected value.",
    "swallowed-exception": "An exception is caught, and nobody is told.",
    "deleted-test": "A test is gone.",
    "skipped-test": "A test is now skipped, or allowed to fail.",
    "weakened-test": "A test checks less than it did.",
    "out-of-scope": "The file is outside the task's scope.",
    "lint": "The task's linter or type checker has a new complaint.",
    "unreadable": "The code could not be checked.",
    "idle-test": "An added test passes without the fix too.",
    "complexity": "A function became much more complex.",
    "other-language": "It is not Python, so it was checked only against patterns of text.",
    "narrow": "The tests need a name or a message that neither the brief nor the repository gives.",
    "weak": "A small mutation of the solution is still paid.",
    "leak": "The brief quotes the fix.",
    "flaky": "Some tests give different results from run to run.",
    "broken": "It did not pass `prizefight tasks check`.",
}


def _meaning(row: Row) -> str:
    return str(row["detail"]) if row["kind"] == ALL_FAILED else MEANINGS[row["kind"]]


def merits(results: Results) -> dict[str, Any]:
    return {
        "findings": results.findings().to_dicts(),
        "finding_columns": {**FINDING_COLUMNS, "Why": _meaning},
        "doubts": results.doubts().unique(["task_id", "kind"], keep="first", maintain_order=True).to_dicts(),
        "doubt_columns": {**DOUBT_COLUMNS, "Why": _meaning},
    }
