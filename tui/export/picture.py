"""The browser's opening screen as an SVG picture."""

import asyncio
import re

from tui.browser.app import Browser
from tui.results import Results

SIZE = 100, 16
# Rich's SVG would fetch its font from a host, and it has a link in a comment.
OUTSIDE = re.compile(r"\s*(@font-face \{.*?\}|<!--.*?-->)", re.DOTALL)


def picture(results: Results) -> str:
    async def take() -> str:
        browser = Browser(results)
        async with browser.run_test(size=SIZE) as pilot:
            while browser.progress is None and browser.return_code is None:
                await pilot.pause(0.05)
            await pilot.pause()
            return browser.export_screenshot(title="prizefight browse", simplify=True)

    head, style_end, body = asyncio.run(take()).partition("</style>")
    return OUTSIDE.sub("", head) + style_end + body
