"""Gathers the results into the template. The page has no script, and asks no host for anything."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from arena.errors import UserError
from tui.charts import Chart, Scale, history_chart, marker, spend_chart
from tui.columns import earnings_columns, money, standings_columns, whole
from tui.health import health_chart, health_notes, mean_health
from tui.queries.history import ORDER_NOTE
from tui.report.findings import merits
from tui.report.inquiries import inquiries
from tui.report.milestones import milestone_section
from tui.results import Results
from tui.text import plain
from tui.wording import FLOORS, score_words

METHODS = {"trueskill": "TrueSkill", "elo": "Elo"}
CHARTED = ("size", "files", "duplication", "erosion")


@dataclass(frozen=True)
class Board:
    """The standings on one objective, or on all."""

    title: str
    rows: list[dict[str, Any]]
    notes: list[str]
    scale: Scale
    records: Mapping[tuple[str, str], dict[str, Any]]  # by entrant and rival


def _board(results: Results, objective: str | None) -> Board:
    standings = results.standings(objective)
    return Board(
        objective or "Overall",
        standings.table.to_dicts(),
        standings.notes,
        Scale.of([*standings.table["low"], *standings.table["high"]], intervals=5),
        {(row["entrant"], row["rival"]): row for row in results.head_to_head(objective).to_dicts()},
    )


def _health(results: Results, ranked: list[str]) -> dict[str, list[Chart]]:
    """For each objective. An entrant keeps the marker that it has in the rating history."""
    means = mean_health(results.health()).drop_nulls("files")
    names = [*ranked, *sorted(set(means["entrant"]) - set(ranked))]
    return {
        objective: [health_chart(means, objective, names, figure) for figure in CHARTED]
        for objective in means["objective"].unique(maintain_order=True)
    }


def _tournament(results: Results) -> dict[str, Any]:
    overall, objectives = _board(results, None), results.objectives
    ranked = [row["entrant"] for row in overall.rows]
    return {
        "overall": overall,
        "objectives": objectives,
        "boards": [_board(results, name) for name in objectives] if len(objectives) > 1 else [],
        "columns": standings_columns(results.method, ladder="rungs" in results.standings().table.columns),
        "method": METHODS[results.method],
        "matches": results.matches().drop_nulls("result")["match_id"].n_unique(),
        "history": history_chart(results.rating_history(), ranked),
        "health": _health(results, ranked),
        "health_notes": health_notes(results.health()),
        "order_note": ORDER_NOTE,
    }


def _payouts(results: Results) -> dict[str, Any]:
    earnings, scores = results.earnings(), results.task_scores()
    rows = earnings.table.to_dicts()
    return {
        "rows": rows,
        "notes": earnings.notes,
        "columns": earnings_columns(rows, None),
        **merits(results),
        "floors": FLOORS,
        "spend": spend_chart(earnings.table),
        "tasks": scores.unique("task_id", maintain_order=True, keep="first").to_dicts(),
        "scores": {(row["entrant"], row["task_id"]): row for row in scores.to_dicts()},
    }


def report_page(results: Results, title: str) -> str:
    if not results.stored_matches.height and not results.has_payouts:
        raise UserError("There are no results to report. Type `prizefight demo`, or `prizefight run`.")
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"marker": marker, "score_words": score_words}
    templates.filters |= {"money": money, "whole": whole, "percent": "{:.2%}".format, "number": "{:g}".format}
    page = templates.get_template("report.html").render(
        title=title,
        today=date.today(),
        version=version("prizefight"),
        earlier=results.earlier,
        tournament=_tournament(results) if results.stored_matches.height else None,
        payouts=_payouts(results) if results.has_payouts else None,
        inquiries=inquiries(results),
        milestones=milestone_section(results),
    )
    return plain(page)
