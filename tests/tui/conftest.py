import asyncio
import subprocess
import time
from contextlib import asynccontextmanager

import pytest

from tests.support.command import Command
from tests.tui.stock import Stock
from tui.browser.app import Browser
from tui.cli import main
from tui.results import Results


class Reader:
    """Presses keys, and reads what the terminal would be sent."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def line(self, holding):
        """The first line that holds some text, with its spaces closed up."""
        return " ".join(next((line for line in self.text.split("\n") if holding in line), self.text).split())

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self._wait(self.app.loaded.is_set)
        await self._wait(self.app.loaded.is_set)
        await self.pilot.pause()
        return self.text

    async def show(self, view, *keys):
        """Goes to a view of this page by its tab's number and `v`, and then presses the keys."""
        for number, tabs in enumerate(self.app.history[-1].page.groups.values(), start=1):
            if view in (titles := [tab.title for tab in tabs]):
                return await self.press(str(number), *"v" * titles.index(view), *keys)
        raise LookupError(view)

    async def until(self, text):
        await self._wait(lambda: text in self.text)

    async def _wait(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert self.app.return_code is None and time.monotonic() < deadline, self.text
            await asyncio.sleep(0.02)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def stock(store):
    return Stock(store)


@pytest.fixture
def reading(tmp_path, url, monkeypatch, capsys):
    """Like `prizefight`, for commands that only read results. It runs here, to save their imports."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PRIZEFIGHT_DATABASE", url or "")

    class InProcess(Command):
        def __call__(self, *arguments, exit=0):
            monkeypatch.setattr("sys.argv", ["prizefight", *map(str, arguments)])
            with pytest.raises(SystemExit) as ending:
                main()
            stdout, stderr = capsys.readouterr()
            assert ending.value.code == exit, stderr
            return subprocess.CompletedProcess(arguments, exit, stdout, stderr)

    return InProcess(tmp_path)


@pytest.fixture
def browse(store, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)

    @asynccontextmanager
    async def browse(view=None, size=(80, 24), **options):
        async with Browser(Results(store, **options), refresh_seconds=0.2).run_test(size=size) as pilot:
            await (reader := Reader(pilot)).press()
            if view:
                await reader.show(view)
            yield reader

    return browse
