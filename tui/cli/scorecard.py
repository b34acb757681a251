"""`scorecard`."""

from tui.cli.options import Format
from tui.views.scorecard import EFFORT_COLUMNS, SMOOTHNESS_COLUMNS, scorecard_notes


def scorecard(format: Format = "table") -> None:
    """Print how smoothly each entrant worked."""
    from arena.results import scorecard as derive
    from arena.store.database import Store
    from tui.cli.output import emit

    table = derive.scorecard(Store.find())
    totals = format in ("json", "csv")
    if not totals:  # as one table it is too wide for a terminal
        emit(table, format, SMOOTHNESS_COLUMNS, "Smoothness")
    emit(table, format, EFFORT_COLUMNS, "Effort", scorecard_notes(table.to_dicts(), totals))
