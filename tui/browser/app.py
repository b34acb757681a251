"""The browser keeps a history of pages. They load in threads, and refresh while a run writes."""

import asyncio
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from string import ascii_letters
from typing import ClassVar, TypeVar, cast

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.containers import Container, Horizontal
from textual.content import Content
from textual.theme import Theme
from textual.widgets import Input, Label

from arena.errors import InfrastructureError, UserError
from arena.store.locks import in_use
from tui.browser.activity import ChangeWatcher, Progress, progress
from tui.browser.drawing import ACCENT, DIM, INK, RAISED, one_line
from tui.browser.page import Choice, Document, Page, PageLoader, Pane, Replay, SideBySide, Tab, Table, message
from tui.browser.screens.home import home, shortcuts, status_line
from tui.browser.widgets.board import ReplayWidget
from tui.browser.widgets.document import DocumentWidget
from tui.browser.widgets.navigation import Breadcrumbs, StatusBar, Tabs, help_page, key_hints
from tui.browser.widgets.pane import AnyPane, key
from tui.browser.widgets.side_by_side import SideBySideWidget
from tui.browser.widgets.table import TableWidget
from tui.results import Results

T = TypeVar("T")
WIDGETS: dict[type, type[AnyPane]] = {
    Table: TableWidget,
    Document: DocumentWidget,
    Replay: ReplayWidget,
    SideBySide: SideBySideWidget,
}
THEME = Theme("prizefight", ACCENT, accent=ACCENT, foreground="#e0e1e4", background=INK, panel=RAISED)
FLICKER_SECONDS = 0.04  # the old screen stays this long, so that a quick load does not flicker
TYPE_AHEAD = 0.5  # seconds for which keys wait for the screen that is loading
REFRESH_BACKOFF = 4  # wait this many times as long as a refresh took, so that a large run is not slowed
PICTURE_SIZE = 100, 22
# Rich's SVG would fetch its font from a host, and it has a link in a comment.
EXTERNAL_LINKS = re.compile(r"\s*(@font-face \{.*?\}|<!--.*?-->)", re.DOTALL)


@dataclass(eq=False)
class HistoryEntry:
    loader: PageLoader
    page: Page | None = None
    tab: str | None = None
    chosen: dict[str, str] = field(default_factory=dict)  # by key
    widgets: dict[tuple[str, int], AnyPane] = field(default_factory=dict)  # by tab and option

    def find(self, page: Page) -> tuple[Tab, int]:
        """Return the tab and its option. Both are kept by name, since a run may add others."""
        tab = next((tab for tab in page.tabs if tab.title == self.tab), page.tabs[page.first])
        if tab.choice is None:
            return tab, 0
        options, chosen = tab.choice.options, self.chosen.get(tab.choice.key)
        return tab, options.index(chosen) if chosen in options else tab.choice.first

    def load(self, results: Results) -> tuple[Page, Pane]:
        try:
            page = self.loader(results)
            tab, option = self.find(page)
            return page, tab.load(option)
        except (UserError, InfrastructureError) as error:
            pane = message(str(error))
            return self.page or Page("Error", [Tab("Error", lambda _: pane)]), pane


class Shortcuts(Provider):
    async def startup(self) -> None:
        app = cast("Browser", self.app)
        page, loaders = app.history[-1].page, await asyncio.to_thread(shortcuts, app.results)
        self._commands: dict[str, Callable[[], object]] = {
            **{tab.title: partial(app.open_tab, tab) for tab in (page.tabs if page else ())},
            **{one_line(name): partial(app.go_to, loader) for name, loader in loaders.items()},
        }

    async def discover(self) -> Hits:
        for name, command in self._commands.items():
            yield DiscoveryHit(Content(name), command, name)

    async def search(self, query: str) -> Hits:
        for name, command in self._commands.items():
            if all(word in name.lower() for word in query.lower().split()):
                yield Hit(1 / len(name), Content(name), command, name)


class Browser(App[None]):
    TITLE = "Prizefight"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = None
    COMMANDS: ClassVar[set[type[Provider] | Callable[[], type[Provider]]]] = {Shortcuts}
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape", "back", "back"),
        Binding("backspace", "back", "back"),  # without priority, since the prompt needs it too
        key("slash", "search", "search"),
        key("question_mark", "help", "help"),
        key("q,ctrl+c", "quit", "quit"),
        key("tab", "cycle_tab(1)", "to the next tab", show=False),
        key("shift+tab", "cycle_tab(-1)", "to the previous tab", show=False),
        key("colon,ctrl+p", "command_palette", "go to an entrant or a tab", show=False),
        key("v", "cycle_view(1)", "to the tab's next view", show=False),
        key("V", "cycle_view(-1)", "to the tab's previous view", show=False),
        *(key(str(number + 1), f"tab({number})", show=False) for number in range(9)),
        *(key(letter, f"choose('{letter}')", show=False) for letter in ascii_letters if letter not in "vV"),
    ]

    def __init__(self, results: Results, refresh_seconds: float = 1) -> None:
        super().__init__()
        self.results, self.history = results, [HistoryEntry(home)]
        self.widget: AnyPane | None = None
        self.progress: Progress | None = None
        self.loaded = asyncio.Event()  # set while the page that was last requested is on the screen
        self._refresh_seconds, self._watcher = refresh_seconds, ChangeWatcher(results.store)
        self._threads, self._request = ThreadPoolExecutor(4), 0
        self._breadcrumbs, self._tabs, self._keys = Breadcrumbs(), Tabs(), StatusBar(id="keys")
        self._container, self._input = Container(id="panes"), Input(compact=True, select_on_focus=False)
        self._prompt = Horizontal(Label("/"), self._input, id="prompt")
        self.register_theme(THEME)
        self.theme = THEME.name

    def compose(self) -> ComposeResult:
        yield from (self._breadcrumbs, self._tabs, self._container, self._prompt, self._keys)

    async def on_mount(self) -> None:
        self.run_worker(self._refresh_forever())
        await self._navigate()

    async def _in_thread(self, function: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function)

    async def _navigate(self) -> None:
        """Show the last page of the history. Keys wait for a quick load, but not for a slow one."""
        self._request += 1
        self.loaded.clear()
        self._prompt.display = False
        entry = self.history[-1]
        self.run_worker(self._load(self.results))
        if not await self._loads_within(FLICKER_SECONDS):
            tab, option = entry.find(entry.page) if entry.page else (None, 0)
            self._show_widget(entry.widgets.get((tab.title, option)) if tab else None)
            await self._loads_within(TYPE_AHEAD)

    async def _loads_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.loaded.wait(), seconds)
        return self.loaded.is_set()

    async def _load(self, results: Results) -> bool:
        """Load and show the page. Return False if the reader has gone elsewhere or quit in the meantime."""
        request, entry = self._request, self.history[-1]
        page, pane = await self._in_thread(partial(entry.load, results))
        if request != self._request or not self._container.is_attached:
            return False
        tab, option = entry.find(page)
        entry.page, entry.tab = page, tab.title
        widget = entry.widgets.get((tab.title, option))
        kind = WIDGETS[type(pane.body)]
        if isinstance(widget, kind):
            widget.show(pane)
        else:
            if widget:
                widget.remove()
            entry.widgets[tab.title, option] = widget = kind(pane, self.go_to)
            self._container.mount(widget)
        self._show_widget(widget)
        self.loaded.set()
        return True

    def _show_widget(self, widget: AnyPane | None) -> None:
        self.widget = widget
        for child in self._container.children:
            child.display = child is widget
        if not self._prompt.display:
            self._container.screen.set_focus(widget, scroll_visible=False)
        self.on_moved()

    async def _refresh_forever(self) -> None:
        stale = False
        await self.loaded.wait()
        await asyncio.sleep(2 * FLICKER_SECONDS)  # the first screen is drawn first
        while True:
            await self.loaded.wait()
            started, before = time.monotonic(), self.progress
            # While a run is going its clocks move, and its end may come with no write at all.
            changed, live = False, bool(before and before.running)
            with suppress(InfrastructureError):  # a database that is unreachable may come back
                changed = await self._in_thread(self._watcher.changed)
                live |= await self._in_thread(partial(in_use, self.results.store))
            if changed or live or not before:
                with suppress(InfrastructureError):  # the page says what is wrong
                    self.progress = await self._in_thread(partial(progress, self.results.store))
                self.on_moved()
            if changed or live or stale:
                results = replace(self.results) if changed else self.results
                stale, self.results = not await self._load(results), results
            await asyncio.sleep(max(self._refresh_seconds, REFRESH_BACKOFF * (time.monotonic() - started)))

    @property
    def _choice(self) -> Choice | None:
        entry = self.history[-1]
        choice = entry.find(entry.page)[0].choice if entry.page else None
        return choice if choice and len(choice.options) > 1 else None

    def on_moved(self) -> None:
        """Update the bars around the pane."""
        entry, widget = self.history[-1], self.widget
        titles = [Text(entry.page.title if entry.page else "…") for entry in self.history]
        titles[-1].stylize("bold")
        self._breadcrumbs.update(titles, status_line(self.progress))
        choice, label = self._choice, Text()
        if page := entry.page:
            tab, option = entry.find(page)
            if choice:
                label = Text.assemble((f" {choice.name}: ", DIM), (f"{choice.options[option]} ", "bold"))
            names, group = [*page.groups], tab.group or tab.title
            views = [each.title for each in page.groups[group]]
            self._tabs.update(names, names.index(group), views, tab.title, label)
        query = f"/{widget.search_text}  " if widget and widget.search_text else ""
        position = Text.assemble((query, ACCENT), widget.position if widget else "Loading…")
        hints = key_hints(
            widget, choice, len(self._tabs.views) > 1, len(self.history) > 1, self._prompt.display
        )
        self._keys.update(hints, position)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "choose":
            return self._choice is not None and self._choice.key == str(parameters[0]).lower()
        return action == "quit" or len(self.screen_stack) == 1  # the palette has keys of its own

    async def go_to(self, loader: PageLoader) -> None:
        self.history.append(HistoryEntry(loader))
        await self._navigate()

    async def action_back(self) -> None:
        if self._prompt.display or (self.widget and self.widget.search_text):
            self._input.value, self._prompt.display = "", False
            if self.widget:
                self.widget.search("")
            self._show_widget(self.widget)
        elif len(self.history) > 1:
            left = self.history.pop()
            await self._navigate()
            self._container.remove_children(list(left.widgets.values()))

    async def open_tab(self, tab: Tab) -> None:
        self.history[-1].tab = tab.title
        await self._navigate()

    async def action_tab(self, number: int) -> None:
        if (page := self.history[-1].page) and number < len(page.groups):
            await self.open_tab([*page.groups.values()][number][0])

    async def action_view(self, number: int) -> None:
        if (page := self.history[-1].page) and number < len(self._tabs.views):
            await self.open_tab([*page.groups.values()][self._tabs.active][number])

    async def action_cycle_view(self, step: int) -> None:
        if views := self._tabs.views:
            await self.action_view((views.index(self._tabs.view) + step) % len(views))

    async def action_cycle_tab(self, step: int) -> None:
        await self.action_tab((self._tabs.active + step) % max(len(self._tabs.titles), 1))

    async def action_choose(self, letter: str) -> None:
        entry, choice = self.history[-1], self._choice
        if entry.page and choice:
            option = entry.find(entry.page)[1] + (1 if letter.islower() else -1)
            entry.chosen[choice.key] = choice.options[option % len(choice.options)]
            await self._navigate()

    async def action_help(self) -> None:
        if self.widget and (page := self.history[-1].page) and page.title != "Help":
            await self.go_to(help_page(self.widget, self.BINDINGS, self._choice))

    def action_command_palette(self) -> None:
        self.push_screen(CommandPalette(placeholder="Go to an entrant or a tab…"))

    def action_search(self) -> None:
        if self.widget and self.widget.SEARCH_NAME:
            self._input.value, self._prompt.display = "", True
            self.screen.set_focus(self._input, scroll_visible=False)
            self.on_moved()

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input is self._input and self._prompt.display and self.widget:
            self.widget.search(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._prompt.display = False
        self._show_widget(self.widget)


def picture(results: Results) -> str:
    """Return the opening screen as an SVG picture."""

    async def take() -> str:
        browser = Browser(results)
        async with browser.run_test(size=PICTURE_SIZE) as pilot:
            while browser.progress is None and browser.return_code is None:
                await pilot.pause(0.05)
            await pilot.pause()
            return browser.export_screenshot(title="prizefight browse", simplify=True)

    head, style_end, body = asyncio.run(take()).partition("</style>")
    return EXTERNAL_LINKS.sub("", head) + style_end + body
