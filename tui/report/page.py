"""Gathers the results into the template. The page has no script, and asks no host for anything."""

from datetime import date
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from arena.errors import UserError
from arena.results.history import ORDER_NOTE
from arena.words import counted
from payouts.judging.probe import MEMORISED
from tui.report import sections
from tui.report.findings import MERGEABLE_COLUMNS, SHARED_DOUBT_COLUMNS, SHARED_FINDING_COLUMNS
from tui.results import Results
from tui.text import plain
from tui.views.charts import marker
from tui.views.judging import CONTAMINATION_COLUMNS, PROBE_COLUMNS, WIDE_COLUMNS, review_columns
from tui.views.milestones import milestone_notes
from tui.views.view import TEXT_HEADINGS, manager_columns, money, record, score_words

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(
    money=money, record=record, counted=counted, percent="{:.2%}".format, number="{:g}".format
)
TEMPLATES.globals.update(
    marker=marker,
    score_words=score_words,
    milestone_notes=milestone_notes,
    manager_columns=manager_columns,
    review_columns=review_columns,
    CONTAMINATION_COLUMNS=CONTAMINATION_COLUMNS,
    MERGEABLE_COLUMNS=MERGEABLE_COLUMNS,
    PROBE_COLUMNS=PROBE_COLUMNS,
    SHARED_DOUBT_COLUMNS=SHARED_DOUBT_COLUMNS,
    SHARED_FINDING_COLUMNS=SHARED_FINDING_COLUMNS,
    WIDE_COLUMNS=WIDE_COLUMNS,
    MEMORISED=MEMORISED,
    ORDER_NOTE=ORDER_NOTE,
    TEXT_HEADINGS=TEXT_HEADINGS,
)


def report_page(results: Results, title: str) -> str:
    if not results.stored_matches.height and not results.has_payouts:
        raise UserError("There are no results to report. Type `prizefight demo`, or `prizefight run`.")
    page = TEMPLATES.get_template("report.html").render(
        title=title,
        today=date.today(),
        version=version("prizefight"),
        results=results,
        tournament=sections.tournament(results) if results.stored_matches.height else None,
        payouts=sections.payouts(results) if results.has_payouts else None,
        checkpoints=sections.checkpoints(results) if results.has_milestones else [],
    )
    return plain(page)
