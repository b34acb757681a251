"""The view of the standings. `prizefight rate` uses it too, so it imports nothing that reads a database."""

from tui.views.columns import COST, ENTRANT, RECORD_COLUMN, number
from tui.views.view import Column, Row, View


def rank_range(row: Row) -> str:
    best, worst = row["best_rank"], row["worst_rank"]
    return str(best) if best == worst else f"{best}–{worst}"


def _ladder_elo(row: Row) -> str:
    elo = row["ladder_elo"]
    return "" if elo is None else f"{elo:.0f} ± {row['ladder_high'] - elo:.0f}"


def standings_view(method: str = "trueskill", objective: str | None = None) -> View:
    heading, rating = ("Elo", number(".0f")) if method == "elo" else ("TrueSkill", number(".1f"))
    columns = [
        ENTRANT,
        Column(heading, "mu", rating),
        Column("95% interval", lambda row: f"{rating(row['low'])} to {rating(row['high'])}"),
        Column("Rank", rank_range),
        RECORD_COLUMN,
        COST,
        Column("Rungs", "rungs", number(".3g", missing=""), shown=lambda frame: "rungs" in frame),
        Column("Ladder Elo", _ladder_elo, shown=lambda frame: "ladder_elo" in frame),
    ]
    return View("standings", lambda results: results.standings(objective), columns)
