"""How smoothly each entrant worked."""

from functools import partial

from tui.results import Results
from tui.scorecard import EFFORT_COLUMNS, SMOOTHNESS_COLUMNS, scorecard_notes
from tui.screens.page import Choice, Pane, Tab, Table, columns, message

FIGURES = {"smoothness": SMOOTHNESS_COLUMNS, "effort": EFFORT_COLUMNS}


def scorecard_tab(results: Results) -> Tab:
    return Tab("Scorecard", partial(_scorecard, results), Choice("f", "figures", list(FIGURES)))


def _scorecard(results: Results, option: int) -> Pane:
    frame = results.scorecard()
    notes = scorecard_notes(frame.to_dicts())
    if frame.is_empty():
        return message(*notes)
    if results.earlier:
        notes.append("Earlier configurations' attempts are not counted here.")
    return Pane(Table(frame, columns(list(FIGURES.values())[option]), "entrant"), notes=notes)
