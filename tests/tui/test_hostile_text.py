import unicodedata

import pytest

from tests.tui.stock import MARKUP

pytestmark = pytest.mark.anyio
# The keys that lead from each screen to the next. Every one of these screens holds hostile text.
TOUR = [
    *("", "s", "v", "v", "2", "v", "v", "3", "4", "v", "v", "5", "enter", "escape v", "v", "v", "f", "6"),
    *("4 enter", "enter", "escape 2", "3", "4", "5", "escape j enter", "2", "3", "escape 1 v enter"),
    *("escape 2 j enter", "enter", "C", "j enter", "escape k enter"),
    *("2", "3", "4", "enter", "2", "colon", "escape"),
]


@pytest.mark.slow
async def test_it_stays_text_on_every_screen(stock, browse):
    stock.hostile()
    async with browse(size=(170, 30)) as reader:
        for keys in TOUR:
            await reader.press(*keys.split())
            await reader.until("Matches of" if keys == "colon" else "")
            assert MARKUP in reader.text.split("\n", 1)[1], keys
            assert not {unicodedata.category(c) for c in reader.text.replace("\n", "")} & {
                "Cc",
                "Cf",
                "Cs",
            }, keys
            strips = reader.app.screen._compositor.render_strips()
            assert not any("@click" in part.style.meta for strip in strips for part in strip if part.style)
            assert {strip.cell_length for strip in strips} == {170}
