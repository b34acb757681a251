"""`scorecard`."""

from tui.cli.options import Format
from tui.scorecard import SCORECARD_COLUMNS, scorecard_notes


def scorecard(format: Format = "table") -> None:
    """Print how smoothly each entrant worked."""
    from arena import scorecard as derive
    from arena.store.database import Store
    from tui.cli.output import emit

    table = derive.scorecard(Store.find())
    emit(table, format, SCORECARD_COLUMNS, "Scorecard", scorecard_notes(table.to_dicts()))
