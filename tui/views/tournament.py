"""The views of a tournament's matches and code health."""

import polars as pl

from arena.errors import counted
from arena.results.matches import list_matches, mean_health
from tui.results import Results
from tui.views.columns import ENTRANT, OBJECTIVE, number, short_id
from tui.views.standings import standings_view
from tui.views.view import Column, FrameAndNotes, Row, View, left

ORDER_NOTE = (
    "This history rates one match at a time as they ended, so it depends on their order. "
    "The standings do not, so quote those."
)
LINES = Column("Lines", "lines", number(",.0f"))
EROSION = Column("Erosion", "erosion", number(".0%"))
CODE_COLUMNS = LINES, Column("Duplication", "duplication", number(".0%")), EROSION


def health_view(objective: str | None = None) -> View:
    def load(results: Results) -> FrameAndNotes:
        health = results.health().filter(objective=objective) if objective else results.health()
        return health, health_notes(health)

    sizes = Column("Files", "files", number(",.1f")), Column("Bytes", "size", number(",.0f"))
    columns = [OBJECTIVE, ENTRANT, Column("Round", "round"), *sizes, *CODE_COLUMNS]
    title = "Code health, as means over matches"
    return View("health", load, columns, title, lambda health, notes: (mean_health(health), notes))


def health_notes(health: pl.DataFrame, command: str = "health") -> list[str]:
    """Say which snapshots the figures leave out. `command` is the command that measures them."""
    snapshots, notes = health.drop_nulls("snapshot_id").unique("snapshot_id"), []
    if missing := snapshots["files"].null_count():
        notes.append(
            f"Not measured yet, and left out: {counted(missing, 'snapshot')}. "
            f"`run` measures them when it ends, and `prizefight {command}` measures them now."
        )
    if partly := snapshots.filter(pl.col("unparsed") > 0).height:
        where = counted(partly, "snapshot")
        notes.append(f"Lines, duplication and erosion skip files too large or slow to parse, in {where}.")
    return notes


def _scale_interval(row: Row) -> str:
    return "" if row["low"] is None else f"{row['low']:.3f} to {row['high']:.3f}"


def _place(row: Row) -> str:
    return "" if row["place"] is None else f"{row['place']:,} of {row['humans'] + 1:,}"


def _with_humans(frame: pl.DataFrame) -> int:
    return frame["humans"].count()


SCORES = View(
    "scores",
    Results.scores,
    [
        OBJECTIVE,
        ENTRANT,
        Column("Round", "round"),
        Column("Score", "score", number(".6g")),
        Column("Scale", "normalised", number(".3f")),
        Column("95% interval", _scale_interval, shown=lambda frame: frame["low"].count(), optional=2),
        Column(
            "Failed", "{failed}/{cases}".format_map, shown=lambda frame: frame["failed"].sum(), optional=1
        ),
        Column("Place", _place, shown=_with_humans),
        left("Medal", lambda row: row["medal"] or "", shown=_with_humans),
        Column("Any medal", "medal_share", number(".0%", missing=""), shown=_with_humans, optional=3),
    ],
    "Scores by round, as means over matches",
    empty="No round has scores. Only an objective with a judge gives them.",
)
MATCH_LIST = View(
    "match_list",
    lambda results: list_matches(results.matches()),
    [
        left("Match", "match_id", short_id),
        Column("Objective", "title"),
        left("Entrants", "entrants"),
        Column("Rounds", "{rounds_played}/{rounds}".format_map),
    ],
)
EXPORTED = (
    standings_view(),
    View("head_to_head", Results.head_to_head),
    View("rating_history", lambda results: (results.rating_history(), [ORDER_NOTE])),
    View("matches", Results.matches),
    View("rounds", Results.rounds),
    health_view(),
    SCORES,
    View("case_scores", Results.case_scores),
    View("rating_games", Results.rating_games),
)
