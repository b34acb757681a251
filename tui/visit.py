"""A page on the browser's trail, and where its reader was."""

from dataclasses import dataclass, field
from typing import Any

from arena.errors import InfrastructureError, UserError
from tui.results import Results
from tui.screens.page import Page, Pane, Place, Tab, message
from tui.widgets.view import View


@dataclass(eq=False)
class Visit:
    place: Place
    page: Page | None = None
    tab: str | None = None
    chosen: dict[str, str] = field(default_factory=dict)  # by key
    views: dict[tuple[str, int], View[Any]] = field(default_factory=dict)  # by tab and option

    def find(self, page: Page) -> tuple[Tab, int]:
        """The tab and its option. Both are kept by name, since a run may add others."""
        tab = next((tab for tab in page.tabs if tab.title == self.tab), page.tabs[page.first])
        if tab.choice is None:
            return tab, 0
        options, chosen = tab.choice.options, self.chosen.get(tab.choice.key)
        return tab, options.index(chosen) if chosen in options else tab.choice.first

    def load(self, results: Results) -> tuple[Page, Pane]:
        try:
            tab, option = self.find(page := self.place(results))
            return page, tab.load(option)
        except (UserError, InfrastructureError) as error:
            pane = message(str(error))
            return self.page or Page("Error", [Tab("Error", lambda _: pane)]), pane
