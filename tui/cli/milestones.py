"""`milestones`."""

from arena.errors import UserError
from tui.cli.options import Format


def milestones(format: Format = "table") -> None:
    """Print each milestone's pay, and how the code eroded."""
    from arena.results.code_health import record_health
    from arena.store.database import Store
    from payouts.results.earnings import job_results
    from payouts.results.milestones import milestone_results, unmeasured_milestones
    from tui.cli.output import emit
    from tui.views.milestones import MILESTONE_COLUMNS, mean_milestones, milestone_notes

    store = Store.find()
    record_health(store, unmeasured_milestones(store))
    if (results := milestone_results(store, jobs := job_results(store))).is_empty():
        raise UserError('The last run had no checkpoint task. To try one, add "checkpoints" to `suites`.')
    shown = mean_milestones(results) if format in ("table", "markdown") else results
    emit(shown, format, MILESTONE_COLUMNS, "Milestones", milestone_notes(results, jobs))
