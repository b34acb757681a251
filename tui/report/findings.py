"""Findings and doubts for a shared page, without their own reasons, which quote code and hidden tests."""

from payouts.results.findings import ALL_FAILED
from tui.views.view import DOUBT_COLUMNS, FINDING_COLUMNS, Columns, Row, text, whole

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


SHARED_FINDING_COLUMNS: Columns = {**FINDING_COLUMNS, "Why": _meaning}
SHARED_DOUBT_COLUMNS: Columns = {**DOUBT_COLUMNS, "Why": _meaning}
MERGEABLE_COLUMNS: Columns = {
    "Entrant": text("entrant"),
    "Earned": lambda row: whole(row["earned_usd"]),
    "Mergeable": lambda row: whole(row["mergeable_usd"]),
    "Its 95% interval": lambda row: f"{whole(row['mergeable_low_usd'])}–{whole(row['mergeable_high_usd'])}",
}
