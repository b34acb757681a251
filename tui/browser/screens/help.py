"""The keys that work here: a line of them, and a page."""

from collections.abc import Iterable
from typing import Any

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.keys import format_key

from tui.browser.widgets.marks import ACCENT, DIM, WARN
from tui.browser.widgets.page import Block, Choice, Document, Page, PageLoader, Pane, Tab
from tui.browser.widgets.view import View

NAMES = {"enter": "enter", "backspace": "backspace", "pagedown": "page down", "pageup": "page up"}


def _keys(binding: Binding) -> list[str]:
    return [NAMES.get(key) or format_key(key) for key in binding.key.split(",")]


def _bindings(bindings: Iterable[BindingType]) -> list[Binding]:
    return [binding for binding in bindings if isinstance(binding, Binding) and binding.description]


def key_hints(view: View[Any] | None, choice: Choice | None, can_leave: bool, typing: bool) -> list[Text]:
    """The most needed first, since a narrow screen drops the last."""
    if typing:
        hints = [("enter", "keep"), ("esc", "cancel")]
    else:
        own = [
            (_keys(binding)[0], binding.description)
            for binding in _bindings(view.BINDINGS if view else ())
            if view and binding.show and view.check_action(binding.action.partition("(")[0], ())
        ]
        hints = [
            ("?", "help"),
            *([("esc", "clear")] if view and view.search_text else [("esc", "back")] if can_leave else []),
            *([(choice.key, choice.name)] if choice else []),
            *([("/", view.SEEKING)] if view and view.SEEKING else []),
            *own,
            (":", "go to"),
            ("q", "quit"),
        ]
    return [Text.assemble((key, f"bold {ACCENT}"), " ", (does, DIM)) for key, does in hints]


def help_page(view: View[Any], everywhere: Iterable[BindingType], choice: Choice | None) -> PageLoader:
    def lines(bindings: Iterable[Binding]) -> list[str]:
        return [f"{'  '.join(_keys(binding)):22}{binding.description}" for binding in bindings]

    own = _bindings(view.BINDINGS)
    moving = [binding for binding in _bindings(View.BINDINGS) if binding.key not in {b.key for b in own}]
    if choice:
        own.append(Binding(f"{choice.key},{choice.key.upper()}", "", f"the next {choice.name}, or the last"))
    tabs = Binding("the number row", "", "to the tab that has that key")
    blocks = [
        *([Block(Text("Notes", f"bold {WARN}"), view.pane.notes)] if view.pane.notes else []),
        Block(Text("On this screen", "bold"), lines([*own, *moving])),
        Block(Text("Everywhere", "bold"), lines([tabs, *_bindings(everywhere)])),
    ]
    return lambda _: Page("Help", [Tab("Keys", lambda _: Pane(Document(blocks)))])
