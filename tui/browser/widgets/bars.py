"""The bars around a pane: the breadcrumbs, the tabs, and the keys that work here."""

from collections.abc import Sequence

from rich.text import Text
from textual.events import Click

from tui.browser.drawing import ACCENT, DIM, FAINT, INK, as_text, fit
from tui.browser.widgets.pane import Canvas

# This maps each character to the name of its key.
NUMBER_ROW = {**{digit: digit for digit in "1234567890"}, "-": "minus", "=": "equals_sign"}


def tab_keys(count: int) -> str:
    """With more than nine tabs, the last has the key 0, and those between have the rest of the number row."""
    return "123456789"[:count] if count < 10 else "123456789-=".ljust(count)[: count - 1] + "0"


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
    titles: Sequence[str] = ()
    active, choice = 0, Text()
    _ends: Sequence[int] = ()

    def update(self, titles: Sequence[str], active: int, choice: Text) -> None:
        if (titles, active, choice) != (self.titles, self.active, self.choice):
            self.titles, self.active, self.choice = titles, active, as_text(choice)
            self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Text]:
        keys = tab_keys(len(self.titles))
        # To fit the width, remove the gaps first, and then shorten the other tabs' titles.
        for gap, space, letters in [(" ", " ", 20), ("", " ", 20), *(("", "", n) for n in range(20, -1, -1))]:
            tabs = [
                Text(f" {key}{space}{title} ", f"bold reverse {ACCENT} on {INK}")
                if number == self.active
                else Text.assemble((f" {key}{space}", ACCENT), (title[:letters], DIM), gap)
                for number, (key, title) in enumerate(zip(keys, self.titles, strict=True))
            ]
            if sum(tab.cell_len for tab in tabs) < width:
                break
        self._ends = [sum(tab.cell_len for tab in tabs[: number + 1]) for number in range(len(tabs))]
        choice = fit(self.choice, min(self.choice.cell_len, width - 4))
        rule = Text.assemble(("─" * (width - choice.cell_len - 2), FAINT), choice, ("──", FAINT))
        return [Text().join(tabs), rule]

    async def on_click(self, event: Click) -> None:
        await self.app.run_action(f"tab({sum(end <= event.x for end in self._ends)})")
