"""One-line bars that drop their least important parts rather than get cut off."""

from collections.abc import Sequence

from textual.content import Content
from textual.widget import Widget

from curator_tui.tui import text

Hint = tuple[str, str]


class KeyBar(Widget):
    def __init__(self, hints: Sequence[Hint] = (), always: Sequence[Hint] = ()) -> None:
        super().__init__()
        self._hints, self._always = list(hints), list(always)

    def show(self, hints: Sequence[Hint], always: Sequence[Hint] = ()) -> None:
        """`hints` come most useful first; `always` stay, however narrow the terminal."""
        if (list(hints), list(always)) != (self._hints, self._always):
            self._hints, self._always = list(hints), list(always)
            self.refresh()

    def render(self) -> Content:
        shown = list(self._hints)
        while shown and text.hints([*shown, *self._always]).cell_length > self.size.width:
            shown.pop()
        return text.hints([*shown, *self._always])


class StatusBar(Widget):
    def __init__(self) -> None:
        super().__init__()
        self._versions: Sequence[Sequence[Content]] = [[]]

    def show(self, *versions: Sequence[Content]) -> None:
        """The first version that fits is spread over the width."""
        if versions != self._versions:
            self._versions = versions
            self.refresh()

    def render(self) -> Content:
        for parts in self._versions:
            spare = self.size.width - sum(part.cell_length for part in parts)
            gaps = max(len(parts) - 1, 1)
            if spare >= 3 * gaps:
                return Content(" " * (spare // gaps)).join(parts)
        return Content("  ").join(parts)
