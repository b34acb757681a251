"""Lists the keys that work on a screen, as a line of hints and as a page."""

from collections.abc import Iterable
from typing import Any

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.keys import format_key

from tui.browser.drawing import ACCENT, DIM, WARN
from tui.browser.page import Block, Choice, Document, PageLoader, Pane, one_tab
from tui.browser.widgets.pane import PaneWidget

NAMES = {"enter": "enter", "backspace": "backspace", "pagedown": "page down", "pageup": "page up"}


def _keys(binding: Binding) -> list[str]:
    return [NAMES.get(key) or format_key(key) for key in binding.key.split(",")]


def _bindings(bindings: Iterable[BindingType]) -> list[Binding]:
    return [binding for binding in bindings if isinstance(binding, Binding) and binding.description]


def key_hints(
    widget: PaneWidget[Any] | None, choice: Choice | None, can_leave: bool, typing: bool
) -> list[Text]:
    """The most useful hints come first, since a narrow screen drops the last ones."""
    if typing:
        hints = [("enter", "keep"), ("esc", "cancel")]
    else:
        own = [
            (_keys(binding)[0], binding.description)
            for binding in _bindings(widget.BINDINGS if widget else ())
            if widget and binding.show and widget.check_action(binding.action.partition("(")[0], ())
        ]
        hints = [
            ("?", "help"),
            *(
                [("esc", "clear")]
                if widget and widget.search_text
                else [("esc", "back")]
                if can_leave
                else []
            ),
            *([(choice.key, choice.name)] if choice else []),
            *([("/", widget.SEARCH_NAME)] if widget and widget.SEARCH_NAME else []),
            *own,
            (":", "go to"),
            ("q", "quit"),
        ]
    return [Text.assemble((key, f"bold {ACCENT}"), " ", (does, DIM)) for key, does in hints]


def help_page(
    widget: PaneWidget[Any], everywhere: Iterable[BindingType], choice: Choice | None
) -> PageLoader:
    def lines(bindings: Iterable[Binding]) -> list[str]:
        return [f"{'  '.join(_keys(binding)):22}{binding.description}" for binding in bindings]

    own = _bindings(widget.BINDINGS)
    moving = [
        binding for binding in _bindings(PaneWidget.BINDINGS) if binding.key not in {b.key for b in own}
    ]
    if choice:
        own.append(
            Binding(f"{choice.key},{choice.key.upper()}", "", f"the next {choice.name}, or the previous one")
        )
    tabs = Binding("the number row", "", "to the tab that has that key")
    blocks = [
        *([Block(Text("Notes", f"bold {WARN}"), widget.pane.notes)] if widget.pane.notes else []),
        Block(Text("On this screen", "bold"), lines([*own, *moving])),
        Block(Text("Everywhere", "bold"), lines([tabs, *_bindings(everywhere)])),
    ]
    return one_tab("Help", "Keys", lambda _: Pane(Document(blocks)))
