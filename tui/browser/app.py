"""The browser: a history of pages, which load in threads and stay fresh while a run writes."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from string import ascii_letters
from typing import Any, ClassVar, TypeVar, cast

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
from tui.browser.activity import Progress, Watch, progress
from tui.browser.screens.help import help_page, key_hints
from tui.browser.screens.home import home, shortcuts
from tui.browser.screens.live import status_line
from tui.browser.widgets.board import BoardView
from tui.browser.widgets.canvas import one_line
from tui.browser.widgets.chrome import NUMBER_ROW, Crumbs, Line, Tabs, tab_keys
from tui.browser.widgets.document import DocumentView
from tui.browser.widgets.marks import ACCENT, DIM, INK, RAISED
from tui.browser.widgets.page import Choice, Document, Page, PageLoader, Pane, Replay, Tab, Table, message
from tui.browser.widgets.table import TableView
from tui.browser.widgets.view import View, key
from tui.results import Results

T = TypeVar("T")
VIEWS: dict[type, type[View[Any]]] = {Table: TableView, Document: DocumentView, Replay: BoardView}
THEME = Theme("prizefight", ACCENT, accent=ACCENT, foreground="#e0e1e4", background=INK, panel=RAISED)
FLICKER_SECONDS = 0.04  # seconds for which the old screen stays, so that a quick load does not flicker
TYPE_AHEAD = 0.5  # seconds for which keys wait for the screen that is loading
REST = 4  # times as long as a refresh took, so that watching a large run takes little from it


@dataclass(eq=False)
class HistoryEntry:
    place: PageLoader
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


class Browser(App[None]):
    TITLE = "Prizefight"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = None
    COMMANDS: ClassVar[set[type[Provider] | Callable[[], type[Provider]]]] = {Shortcuts}
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape", "leave", "back"),
        Binding("backspace", "leave", "back"),  # without priority, since the prompt needs it too
        key("slash", "seek", "search"),
        key("question_mark", "help", "help"),
        key("q,ctrl+c", "quit", "quit"),
        key("tab", "turn(1)", "to the next tab", show=False),
        key("shift+tab", "turn(-1)", "to the tab before", show=False),
        key("colon,ctrl+p", "command_palette", "go to an entrant or a tab", show=False),
        *(key(name, f"tab_of('{sign}')", show=False) for sign, name in NUMBER_ROW.items()),
        *(key(letter, f"choose('{letter}')", show=False) for letter in ascii_letters),
    ]

    def __init__(self, results: Results, refresh_seconds: float = 1) -> None:
        super().__init__()
        self.results, self.trail = results, [HistoryEntry(home)]
        self.view: View[Any] | None = None
        self.progress: Progress | None = None
        self.loaded = asyncio.Event()  # whether what was last asked for is on the screen
        self._refresh_seconds, self._watch_store = refresh_seconds, Watch(results.store)
        self._threads, self._asked = ThreadPoolExecutor(4), 0
        self._crumbs, self._tabs, self._keys = Crumbs(), Tabs(), Line(id="keys")
        self._views, self._input = Container(id="views"), Input(compact=True, select_on_focus=False)
        self._prompt = Horizontal(Label("/"), self._input, id="prompt")
        self.register_theme(THEME)
        self.theme = THEME.name

    def compose(self) -> ComposeResult:
        yield from (self._crumbs, self._tabs, self._views, self._prompt, self._keys)

    async def on_mount(self) -> None:
        self.run_worker(self._keep_fresh())
        await self._go()

    async def _in_thread(self, function: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function)

    async def _go(self) -> None:
        """Shows the end of the trail. Keys wait for a quick load, and are not held up by a slow one."""
        self._asked += 1
        self.loaded.clear()
        self._prompt.display = False
        visit = self.trail[-1]
        self.run_worker(self._load(self.results))
        if not await self._loads_within(FLICKER_SECONDS):
            tab, option = visit.find(visit.page) if visit.page else (None, 0)
            self._present(visit.views.get((tab.title, option)) if tab else None)
            await self._loads_within(TYPE_AHEAD)

    async def _loads_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.loaded.wait(), seconds)
        return self.loaded.is_set()

    async def _load(self, results: Results) -> bool:
        """Whether it was shown, which it is not if the reader has moved on or quit."""
        asked, visit = self._asked, self.trail[-1]
        page, pane = await self._in_thread(partial(visit.load, results))
        if asked != self._asked or not self._views.is_attached:
            return False
        tab, option = visit.find(page)
        visit.page, visit.tab = page, tab.title
        view = visit.views.get((tab.title, option))
        if isinstance(view, kind := VIEWS[type(pane.body)]):
            view.show(pane)
        else:
            if view:
                view.remove()
            visit.views[tab.title, option] = view = kind(pane, self.go_to)
            self._views.mount(view)
        self._present(view)
        self.loaded.set()
        return True

    def _present(self, view: View[Any] | None) -> None:
        self.view = view
        for child in self._views.children:
            child.display = child is view
        if not self._prompt.display:
            self._views.screen.set_focus(view, scroll_visible=False)
        self.on_moved()

    async def _keep_fresh(self) -> None:
        behind = False
        await self.loaded.wait()
        await asyncio.sleep(2 * FLICKER_SECONDS)  # the first screen is drawn first
        while True:
            await self.loaded.wait()
            started, before = time.monotonic(), self.progress
            # While a run is going its clocks move, and its end may come with no write at all.
            changed, live = False, bool(before and before.running)
            with suppress(InfrastructureError):  # a database that is away may come back
                changed = await self._in_thread(self._watch_store.changed)
                live |= await self._in_thread(partial(in_use, self.results.store))
            if changed or live or not before:
                with suppress(InfrastructureError):  # the page says what is wrong
                    self.progress = await self._in_thread(partial(progress, self.results.store))
                self.on_moved()
            if changed or live or behind:
                results = replace(self.results) if changed else self.results
                behind, self.results = not await self._load(results), results
            await asyncio.sleep(max(self._refresh_seconds, REST * (time.monotonic() - started)))

    @property
    def _choice(self) -> Choice | None:
        visit = self.trail[-1]
        choice = visit.find(visit.page)[0].choice if visit.page else None
        return choice if choice and len(choice.options) > 1 else None

    def on_moved(self) -> None:
        """Brings the lines around the view up to date."""
        visit, view = self.trail[-1], self.view
        titles = [Text(visit.page.title if visit.page else "…") for visit in self.trail]
        titles[-1].stylize("bold")
        self._crumbs.update(titles, status_line(self.progress))
        choice, label = self._choice, Text()
        if page := visit.page:
            tab, option = visit.find(page)
            if choice:
                label = Text.assemble((f" {choice.name}: ", DIM), (f"{choice.options[option]} ", "bold"))
            self._tabs.update([tab.title for tab in page.tabs], page.tabs.index(tab), label)
        query = f"/{view.search_text}  " if view and view.search_text else ""
        position = Text.assemble((query, ACCENT), view.position if view else "Loading…")
        self._keys.update(key_hints(view, choice, len(self.trail) > 1, self._prompt.display), position)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "choose":
            return self._choice is not None and self._choice.key == str(parameters[0]).lower()
        if action == "tab_of" and str(parameters[0]) not in tab_keys(len(self._tabs.titles)):
            return False  # a replay has its own use for - and =
        return action == "quit" or len(self.screen_stack) == 1  # the palette has keys of its own

    async def go_to(self, place: PageLoader) -> None:
        self.trail.append(HistoryEntry(place))
        await self._go()

    async def action_leave(self) -> None:
        if self._prompt.display or (self.view and self.view.search_text):
            self._input.value, self._prompt.display = "", False
            if self.view:
                self.view.seek("")
            self._present(self.view)
        elif len(self.trail) > 1:
            left = self.trail.pop()
            await self._go()
            self._views.remove_children(list(left.views.values()))

    async def action_tab(self, number: int) -> None:
        if (page := self.trail[-1].page) and number < len(page.tabs):
            self.trail[-1].tab = page.tabs[number].title
            await self._go()

    async def action_tab_of(self, sign: str) -> None:
        await self.action_tab(tab_keys(len(self._tabs.titles)).index(sign))

    async def action_turn(self, step: int) -> None:
        await self.action_tab((self._tabs.active + step) % max(len(self._tabs.titles), 1))

    async def action_choose(self, letter: str) -> None:
        if (visit := self.trail[-1]).page and (choice := self._choice):
            option = visit.find(visit.page)[1] + (1 if letter.islower() else -1)
            visit.chosen[choice.key] = choice.options[option % len(choice.options)]
            await self._go()

    async def action_help(self) -> None:
        if self.view and (page := self.trail[-1].page) and page.title != "Help":
            await self.go_to(help_page(self.view, self.BINDINGS, self._choice))

    def action_command_palette(self) -> None:
        self.push_screen(CommandPalette(placeholder="Go to an entrant or a tab…"))

    def action_seek(self) -> None:
        if self.view and self.view.SEEKING:
            self._input.value, self._prompt.display = "", True
            self.screen.set_focus(self._input, scroll_visible=False)
            self.on_moved()

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input is self._input and self._prompt.display and self.view:
            self.view.seek(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._prompt.display = False
        self._present(self.view)
