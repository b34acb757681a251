"""The opening page, with tabs for each kind of result that there is."""

from functools import partial

from rich.text import Text

from tui.browser.screens.earnings import earner_page, earnings_tabs
from tui.browser.screens.health import health_tab
from tui.browser.screens.judging import inquiry_tabs
from tui.browser.screens.live import live
from tui.browser.screens.matches import entrant_page
from tui.browser.screens.milestones import milestone_tabs
from tui.browser.screens.scorecard import scorecard_tab
from tui.browser.screens.standings import tournament_tabs
from tui.browser.widgets.marks import ACCENT
from tui.browser.widgets.page import Block, Document, Page, PageLoader, Pane, Tab
from tui.results import Results

FIRST_STEPS = {
    "prizefight demo": "a small real contest among baselines, with no key",
    "prizefight init": "writes prizefight.toml, in which to list your models",
    "prizefight run": "runs it, while this screen follows along",
}


def home(results: Results) -> Page:
    """It opens on the first kind that has a finished result, or else on the run."""
    tournament = tournament_tabs(results) if results.stored_matches.height else []
    kinds = (earnings_tabs, milestone_tabs, inquiry_tabs) if results.has_payouts else ()
    payouts = [tab for tabs in kinds for tab in tabs(results)]
    if not tournament and not payouts:
        return Page("Prizefight", [Tab("Welcome", lambda _: _welcome())])
    health = [health_tab(results)] if tournament else []
    tabs = [*tournament, *payouts, *health, scorecard_tab(results), Tab("Live", lambda _: live(results))]
    if results.matches()["result"].count():
        first = 0
    elif payouts and results.jobs()["passed"].count():
        first = len(tournament)
    else:
        first = len(tabs) - 1
    return Page("Prizefight", tabs, first)


def shortcuts(results: Results) -> dict[str, PageLoader]:
    """Where the command palette leads."""
    players, earners = results.matches()["entrant"], results.task_scores()["entrant"]
    return {
        **{f"Matches of {name}": partial(entrant_page, name) for name in players.unique().sort()},
        **{f"Tasks of {name}": partial(earner_page, name) for name in earners.unique().sort()},
    }


def _welcome() -> Pane:
    steps = [
        Text.assemble((f"{command:18}", f"bold {ACCENT}"), does) for command, does in FIRST_STEPS.items()
    ]
    return Pane(
        Document([Block(step) for step in steps]), [Text("There are no results yet. Type one of these:")]
    )
