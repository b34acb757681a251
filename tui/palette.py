"""The command palette: this page's tabs, and every entrant, by name."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, cast

from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from tui.screens.home import shortcuts
from tui.widgets.canvas import one_line

if TYPE_CHECKING:
    from tui.app import Browser


class Shortcuts(Provider):
    async def startup(self) -> None:
        app = cast("Browser", self.app)
        page, places = app.trail[-1].page, await asyncio.to_thread(shortcuts, app.results)
        self._commands: dict[str, Callable[[], object]] = {
            **{tab.title: partial(app.action_tab, n) for n, tab in enumerate(page.tabs if page else ())},
            **{one_line(name): partial(app.go_to, place) for name, place in places.items()},
        }

    async def discover(self) -> Hits:
        for name, command in self._commands.items():
            yield DiscoveryHit(Content(name), command, name)

    async def search(self, query: str) -> Hits:
        for name, command in self._commands.items():
            if all(word in name.lower() for word in query.lower().split()):
                yield Hit(1 / len(name), Content(name), command, name)
