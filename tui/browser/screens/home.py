"""The opening page, with tabs for each kind of result that there is."""

from functools import partial

from rich.text import Text

from tui.browser.drawing import ACCENT
from tui.browser.page import Block, Document, Page, PageLoader, Pane, Tab, Table, choice_tab, message
from tui.browser.screens.judging import judging_tabs
from tui.browser.screens.live import live
from tui.browser.screens.matches import entrant_page
from tui.browser.screens.payouts import open_tasks, payout_tabs
from tui.browser.screens.tournament import health_tab, tournament_tabs
from tui.results import Results
from tui.views.attempts import EFFORT, SCORECARD
from tui.views.view import View

FIRST_STEPS = {
    "prizefight demo": "runs a small real contest among baselines, with no key",
    "prizefight init": "writes prizefight.toml, where you list your models",
    "prizefight run": "runs it, while this screen follows along",
}


def home(results: Results) -> Page:
    """Open on the first kind of work that has a finished result, or else on the Live tab."""
    tournament = tournament_tabs(results) if results.stored_matches.height else []
    payouts = [*payout_tabs(results), *judging_tabs(results)] if results.has_payouts else []
    if not tournament and not payouts:
        return Page("Prizefight", [Tab("Welcome", lambda _: _welcome())])
    health = [health_tab(results)] if tournament else []
    figures = {view.title.lower(): view for view in (SCORECARD, EFFORT)}
    scorecard = choice_tab("Scorecard", "f", "figures", figures, partial(_scorecard, results))
    tabs = [*tournament, *payouts, *health, scorecard, Tab("Live", lambda _: live(results))]
    if results.matches()["result"].count():
        first = 0
    elif payouts and results.jobs()["passed"].count():
        first = len(tournament)
    else:
        first = len(tabs) - 1
    return Page("Prizefight", tabs, first)


def shortcuts(results: Results) -> dict[str, PageLoader]:
    """Return the pages that the command palette offers."""
    players, earners = results.matches()["entrant"], results.task_scores()["entrant"]
    return {
        **{f"Matches of {name}": partial(entrant_page, name, None, None) for name in players.unique().sort()},
        **{f"Tasks of {name}": open_tasks({"entrant": name}) for name in earners.unique().sort()},
    }


def _scorecard(results: Results, view: View) -> Pane:
    frame, notes = SCORECARD.read(results)
    if frame.is_empty():
        return message(*notes)
    if results.earlier:
        notes.append("Earlier configurations' attempts are not counted here.")
    return Pane(Table(frame, view.columns), notes=notes)


def _welcome() -> Pane:
    steps = [Text.assemble((f"{name:18}", f"bold {ACCENT}"), does) for name, does in FIRST_STEPS.items()]
    return Pane(Document([*map(Block, steps)]), [Text("There are no results yet. Type one of these:")])
