"""How smoothly each entrant worked."""

from functools import partial

from tui.browser.widgets.page import Pane, Tab, Table, choosing, columns, message
from tui.results import Results
from tui.views.scorecard import EFFORT_COLUMNS, SMOOTHNESS_COLUMNS, scorecard_notes
from tui.views.view import Columns

FIGURES = {"smoothness": SMOOTHNESS_COLUMNS, "effort": EFFORT_COLUMNS}


def scorecard_tab(results: Results) -> Tab:
    return choosing("Scorecard", "f", "figures", FIGURES, partial(_scorecard, results))


def _scorecard(results: Results, cells: Columns) -> Pane:
    frame = results.scorecard()
    notes = scorecard_notes(frame.to_dicts())
    if frame.is_empty():
        return message(*notes)
    if results.earlier:
        notes.append("Earlier configurations' attempts are not counted here.")
    return Pane(Table(frame, columns(cells), "entrant"), notes=notes)
