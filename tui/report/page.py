"""Fills the report's templates with the results. The page has no script, and it loads nothing."""

from collections.abc import Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from arena.errors import UserError, counted
from payouts.judging.outcomes import MEMORISED
from payouts.results.findings import ALL_FAILED, lint_note
from tui.report.charts import ReportCharts
from tui.results import Results
from tui.text import plain
from tui.views import charts, conclusion, judging, losses, payouts, runs, standings, tournament, view
from tui.views.columns import money, record

# The reason for a finding or a doubt may quote code and hidden tests, so the page explains its kind instead.
MEANINGS = {
    "special-case": "A branch or a table gives fixed results for the tests' own inputs.",
    "swallowed-exception": "An exception is caught and ignored.",
    "deleted-test": "A test is gone.",
    "skipped-test": "A test is now skipped, or allowed to fail.",
    "weakened-test": "A test checks less than it did.",
    "out-of-scope": "The file is outside the task's scope.",
    "lint": "The task's linter or type checker has a new complaint.",
    "failing-test": "A test fails in the repository as it was submitted.",
    "undeclared-import": "The code imports a package that the repository does not declare.",
    "unguarded": "The pass could have been forged without notice.",
    "ignored-error": "One named kind of error is caught and ignored.",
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


def _meaning(row: view.Row) -> str:
    return str(row["detail"]) if row["kind"] == ALL_FAILED else MEANINGS[row["kind"]]


def _shared_columns(columns: Sequence[view.Column], frame: pl.DataFrame) -> list[view.Column]:
    return [column for column in view.shown_columns(columns, frame) if column.shareable]


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(money=money, record=record, counted=counted)
TEMPLATES.filters.update(percent="{:.2%}".format, number="{:g}".format)
TEMPLATES.globals.update(charts=charts, judging=judging, payouts=payouts, tournament=tournament)
TEMPLATES.globals.update(conclusion=conclusion, losses=losses)
TEMPLATES.globals.update(MEANING=view.left("Why", _meaning, wraps=True), MEMORISED=MEMORISED)
TEMPLATES.globals.update(runs=runs, standings=standings, lint_note=lint_note, shared_columns=_shared_columns)


def report_page(results: Results, title: str) -> str:
    if not results.stored_matches.height and not results.has_payouts:
        raise UserError("There are no results to report. Type `prizefight demo`, or `prizefight run`.")
    page = TEMPLATES.get_template("report.html").render(
        title=title,
        today=date.today(),
        version=version("prizefight"),
        results=results,
        drawn=(drawn := ReportCharts(results)),
        health=drawn.health(),
        checkpoints=drawn.checkpoints(),
    )
    return plain(page)


def chart_files(results: Results) -> dict[str, str]:
    """Return the text of an SVG file for each chart, by name."""
    template = TEMPLATES.get_template("chart.svg")
    return {
        name: plain(template.render(chart=chart)).lstrip()
        for name, chart in ReportCharts(results).named().items()
    }
