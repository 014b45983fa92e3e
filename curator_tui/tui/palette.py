"""The command palette: every action and every lane, by name."""

from collections.abc import Callable, Iterator
from functools import partial

from textual.command import DiscoveryHit, Hit, Hits, Provider

from curator_tui.tui.actions import CURSOR, MAIN
from curator_tui.tui.panes.browser import View
from curator_tui.tui.screen import ReviewScreen
from curator_tui.tui.text import literal


class Commands(Provider):
    def _commands(self) -> Iterator[tuple[str, Callable[[], object]]]:
        yield "Theme: change the colours", self.app.search_themes
        screen = self.screen
        if isinstance(screen, ReviewScreen):
            for name, action in MAIN.items():
                if name not in (*CURSOR, "palette"):
                    key = screen.controller.keys[name]
                    label = f"{action.label.capitalize()} ({key}): {action.help}"
                    yield label, partial(screen.action_do, name)
            for place in screen.browser.places:
                yield f"Go to {place.title}", partial(screen.browser.show, View(place.name))

    async def discover(self) -> Hits:
        for label, command in self._commands():
            yield DiscoveryHit(literal(label), command, text=label)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for label, command in self._commands():
            # A match in the name counts for more than one in the explanation.
            name = label.partition(":")[0]
            if score := matcher.match(name) or (query.lower() in label.lower()) / 100:
                yield Hit(score, literal(label), command, text=label)
