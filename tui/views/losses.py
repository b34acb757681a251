"""The views of why entrants lost: the causes of failed tasks, and how their rounds went."""

from functools import partial

import polars as pl

from arena.results.trends import trends_by_entrant, trends_by_round
from payouts.results.losses import CAUSES, losses
from tui.results import Results
from tui.views.columns import ENTRANT, TASK, WHY, fraction, number, short_money
from tui.views.view import Column, FrameAndNotes, View, left

HEADINGS = ("No change", "Limit", "Refusal", "No build", "Broke", "Not fixed", "Reported")
FORM_NOTE = (
    "Won counts rounds, After loss those won after a lost one, and Comebacks the matches won from behind. "
    "Lines are those changed in a round, and Files those added and still there at the end."
)


def _has_any(field: str, frame: pl.DataFrame) -> bool:
    return bool(frame[field].sum())


LOST = Column("Lost", "lost_usd", short_money)
UNTESTED = Column("Untested", fraction("untested", "edited"), shown=partial(_has_any, "edited"))
BY_CAUSE = {
    cause: Column(heading, f"{key}_usd", short_money, shown=partial(_has_any, f"{key}_usd"))
    for heading, (key, cause) in zip(HEADINGS, CAUSES.items(), strict=True)
}
LOSSES = View(
    "losses",
    lambda results: losses(results.failures()),
    [ENTRANT, LOST, *BY_CAUSE.values(), UNTESTED],
    "Dollars lost, by cause",
    empty="No task has failed.",
)
TESTED = left("Ran tests last", "tested", {True: "yes", False: "no", None: ""}.get)
FAILURES = View("failures", Results.failures, [TASK, ENTRANT, LOST, left("Cause", "cause"), TESTED, WHY])

LINES, FILES = Column("Lines", "lines_changed", number(",.0f")), Column("Files", "files_left", number(",.1f"))
WON, INVALID = Column("Won", fraction("won", "rounds")), Column("Invalid", "invalid")
AFTER_LOSS = Column("After loss", fraction("won_after_loss", "after_loss"))
COMEBACKS = Column("Comebacks", fraction("comebacks", "matches_behind"))
STREAK = Column("Streak", "longest_streak")


def of_objective(results: Results, objective: str | None) -> pl.DataFrame:
    return results.trends().filter(objective=objective) if objective else results.trends()


def trends_view(objective: str | None = None) -> View:
    def load(results: Results) -> FrameAndNotes:
        return trends_by_entrant(of_objective(results, objective)), [FORM_NOTE]

    columns = [ENTRANT, WON, AFTER_LOSS, COMEBACKS, STREAK, INVALID, LINES, FILES]
    return View("trends", load, columns, "How the rounds went", empty="No round has been played yet.")


BY_ROUND = View(
    "trends_by_round",
    lambda results: trends_by_round(results.trends()),
    [ENTRANT, Column("Round", "round"), WON, INVALID, LINES, FILES],
)
EXPORTED = (
    LOSSES,
    FAILURES,
    trends_view(),
    BY_ROUND,
    View("edits", Results.edits),
    View("games", Results.games),
)
