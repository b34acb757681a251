"""What helps a reader to navigate: the breadcrumbs, the tabs, the line of keys and the help page."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.events import Click
from textual.keys import format_key

from tui.browser.drawing import ACCENT, DIM, FAINT, INK, WARN, as_text, bold, fit
from tui.browser.page import Block, Choice, Document, PageLoader, Pane, one_tab
from tui.browser.widgets.pane import AnyPane, Canvas, PaneWidget

KEY_NAMES = {"enter": "enter", "backspace": "backspace", "pagedown": "page down", "pageup": "page up"}


class StatusBar(Canvas):
    """A line with a left and a right part. If both do not fit, the left part is shortened."""

    parts: Sequence[Text] = ()
    right = Text()

    def update(self, parts: Sequence[Text], right: Text) -> None:
        if (parts, right) != (self.parts, self.right):
            self.parts, self.right = [as_text(part) for part in parts], as_text(right)
            self.redraw()

    def left(self, width: int) -> Text:
        """Join as many of the parts as fit."""
        parts = list(self.parts)
        while (text := Text("  ").join(parts)).cell_len > width and len(parts) > 1:
            parts.pop()
        return text

    def draw(self, width: int, height: int) -> Sequence[Text]:
        right = fit(self.right, min(self.right.cell_len, width * 3 // 5))
        gap = "  " if right else ""
        room = max(width - right.cell_len - len(gap), 1)
        return [Text.assemble(fit(self.left(room), room), gap, right)]


class Breadcrumbs(StatusBar):
    def left(self, width: int) -> Text:
        parts = [*(fit(part, min(part.cell_len, width // 2)) for part in self.parts[:-1]), *self.parts[-1:]]
        for skipped in range(len(parts)):
            shown = [Text("…", DIM), *parts[skipped:]] if skipped else parts
            text = Text.assemble((" » ", DIM)).join(shown)
            if text.cell_len <= width:
                return text
        return Text().join(parts[-1:])


class Tabs(Canvas):
    """The first line has the tabs, and the second the views of the tab that is open."""

    titles: Sequence[str] = ()
    views: Sequence[str] = ()
    active, view, choice = 0, "", Text()
    _ends: Sequence[Sequence[int]] = (), ()

    def update(
        self, titles: Sequence[str], active: int, views: Sequence[str], view: str, choice: Text
    ) -> None:
        if (titles, active, views, view, choice) != (
            self.titles,
            self.active,
            self.views,
            self.view,
            self.choice,
        ):
            self.titles, self.active, self.views, self.view = titles, active, views, view
            self.choice = as_text(choice)
            self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Text]:
        # To fit the width, remove the gaps first, and then shorten the other tabs' titles.
        for gap, space, letters in [(" ", " ", 20), ("", " ", 20), *(("", "", n) for n in range(20, -1, -1))]:
            tabs = [
                Text(f" {key}{space}{title} ", f"bold reverse {ACCENT} on {INK}")
                if key == self.active + 1
                else Text.assemble((f" {key}{space}", ACCENT), (title[:letters], DIM), gap)
                for key, title in enumerate(self.titles, start=1)
            ]
            if sum(tab.cell_len for tab in tabs) < width:
                break
        views = [
            Text(f"[{view}]", f"bold {ACCENT}") if view == self.view else Text(f" {view} ", DIM)
            for view in (self.views if len(self.views) > 1 else ())
        ]
        self._ends = [[*accumulate(each.cell_len for each in row)] for row in (tabs, views)]
        listed = Text().join(views)
        choice = fit(self.choice, min(self.choice.cell_len, max(width - listed.cell_len - 3, 8)))
        rule = "─" * (width - listed.cell_len - choice.cell_len - 2)
        return [Text().join(tabs), Text.assemble(listed, (rule, FAINT), choice, ("──", FAINT))]

    async def on_click(self, event: Click) -> None:
        number = sum(end <= event.x for end in self._ends[event.y])
        await self.app.run_action(f"view({number})" if event.y else f"tab({number})")


def _keys(binding: Binding) -> list[str]:
    return [KEY_NAMES.get(key) or format_key(key) for key in binding.key.split(",")]


def _bindings(bindings: Iterable[BindingType]) -> list[Binding]:
    return [binding for binding in bindings if isinstance(binding, Binding) and binding.description]


def key_hints(
    widget: AnyPane | None, choice: Choice | None, has_views: bool, can_leave: bool, typing: bool
) -> list[Text]:
    """The most useful hints come first, since a narrow screen drops the last ones."""
    hints = [("?", "help")]
    if widget and widget.search_text:
        hints.append(("esc", "clear"))
    elif can_leave:
        hints.append(("esc", "back"))
    if has_views:
        hints.append(("v", "view"))
    if choice:
        hints.append((choice.key, choice.name))
    if widget and widget.SEARCH_NAME:
        hints.append(("/", widget.SEARCH_NAME))
    for binding in _bindings(widget.BINDINGS if widget else ()):
        if widget and binding.show and widget.check_action(binding.action.partition("(")[0], ()):
            hints.append((_keys(binding)[0], binding.description))
    hints = [("enter", "keep"), ("esc", "cancel")] if typing else [*hints, (":", "go to"), ("q", "quit")]
    return [Text.assemble((key, f"bold {ACCENT}"), " ", (does, DIM)) for key, does in hints]


def help_page(widget: AnyPane, everywhere: Iterable[BindingType], choice: Choice | None) -> PageLoader:
    def block(heading: str, *bindings: Binding) -> Block:
        return Block(bold(heading), [f"{'  '.join(_keys(each)):22}{each.description}" for each in bindings])

    own = _bindings(widget.BINDINGS)
    moving = [each for each in _bindings(PaneWidget.BINDINGS) if each.key not in {b.key for b in own}]
    if choice:
        own.append(Binding(f"{choice.key},{choice.key.upper()}", "", f"the next or previous {choice.name}"))
    tabs = Binding("the number row", "", "to the tab that has that key")
    notes = [Block(Text("Notes", f"bold {WARN}"), widget.pane.notes)] if widget.pane.notes else []
    keys = block("On this screen", *own, *moving), block("Everywhere", tabs, *_bindings(everywhere))
    return one_tab("Help", "Keys", lambda _: Pane(Document([*notes, *keys])))
