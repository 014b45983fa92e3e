"""Driving the app with Textual's Pilot, and reading it as a person would: off the screen."""

import asyncio
import contextlib
import threading

from curator_tui.store.workspace import Workspace
from curator_tui.tui.app import CuratorApp

SIZES = [(80, 24), (120, 36)]


class Gate:
    """Stops a function of the app's threads, for as long as the test says."""

    def __init__(self, monkeypatch, owner, name):
        self.reached, self._open = threading.Event(), threading.Event()
        function = getattr(owner, name)

        def gated(*given):
            self.reached.set()
            # Without a limit, a screen that waits for this thread would hang the whole run.
            assert self._open.wait(60), f"The test never got to let {name} go on."
            return function(*given)

        monkeypatch.setattr(owner, name, gated)

    def open(self):
        self._open.set()


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        return "\n".join(self.lines)

    @property
    def cursor_row(self):
        rows = self.app.screen.query_one("#rows")
        drawn = [y for y, line in enumerate(rows._lines) if line.row == rows.cursor]
        return " ".join(rows.render_line(y).text.strip() for y in drawn)

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def settle(self):
        """Wait until the keys that were pressed have taken effect."""
        await self.pilot.pause()
        while self.app.is_busy:
            await self.until(lambda: not self.app.is_busy)
            await self.pilot.pause()

    async def type(self, text):
        await self.pilot.press(*text)
        await self.settle()

    async def until(self, holds, tries=1000):
        """Wait for work in the background. The limit only ends a hang; it times nothing."""
        for _ in range(tries):
            if holds():
                return
            await asyncio.sleep(0.03)
        raise AssertionError(f"Still waiting, with this on the screen:\n{self.screen}")

    async def see(self, text):
        await self.until(lambda: text in self.screen)

    async def go(self, place):
        """Step through the sidebar to a place, such as "files" or "rule"."""
        browser = self.app.screen.browser
        names = [one.name for one in browser.places]
        while (here := browser.place.name) != place:
            await self.press("]" if names.index(here) < names.index(place) else "[")
            assert place in (there := browser.place.name, here) or (
                (names.index(here) < names.index(place))
                == (names.index(there) < names.index(place))
                and there != here
            ), f"The sidebar has no {place}."

    async def find(self, words):
        """Put the cursor on an entry, by way of Everything and the filter."""
        await self.press("i", "h", "G", "l", "/")
        await self.type(words)
        await self.press("enter")


@contextlib.asynccontextmanager
async def opened(repo, size=SIZES[1]):
    workspace = Workspace(repo.root)
    async with CuratorApp(workspace).run_test(size=size) as pilot:
        await pilot.pause()
        yield Driver(pilot)
    workspace.close()
