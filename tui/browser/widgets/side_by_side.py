"""Shows two texts next to each other, which scroll together."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from rich.text import Text

from tui.browser.drawing import FAINT, fit, wrap
from tui.browser.page import Pane, SideBySide
from tui.browser.widgets.pane import Opener, PaneWidget


class SideBySideWidget(PaneWidget[SideBySide]):
    """The first line of each text is its heading, which stays in view."""

    def __init__(self, pane: Pane, go_to: Opener) -> None:
        super().__init__(pane, go_to)
        self._rows: list[tuple[Text, Text]] = []
        self._laid_out: tuple[SideBySide, int] | None = None

    @property
    def length(self) -> int:
        return max(len(self._rows) - self.page, 0) + 1

    def draw_body(self, width: int, height: int) -> Sequence[Text]:
        body, half = self.body, (width - 3) // 2
        if self._laid_out != (body, half):
            columns = wrap(body.left[1:], half), wrap(body.right[1:], half)
            for row in chain(*columns):
                row.rstrip()  # the space at a break may not fit
            self._rows, self._laid_out = [*zip_longest(*columns, fillvalue=Text())], (body, half)
        self.page = max(height - 1, 1)
        rows = [(body.left[0], body.right[0]), *self._rows[self.cursor : self.cursor + self.page]]
        return [Text.assemble(fit(left, half), (" │ ", FAINT), fit(right, half)) for left, right in rows]
