"""One-line bars that drop their least important parts rather than get cut off."""

from collections.abc import Sequence

from rich.cells import cell_len
from textual.content import Content
from textual.widget import Widget

from curator_tui.tui import text
from curator_tui.tui.actions import ACTIONS
from curator_tui.tui.keys import keys_of

Hint = tuple[str, str]
"""An action's name, or a key that belongs to text inputs, and what it does here."""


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
        keys = keys_of(self)
        hints, always = (
            [(keys[name] if name in ACTIONS else name, does) for name, does in part]
            for part in (self._hints, self._always)
        )
        while hints and cell_len("  ".join(map(" ".join, hints + always))) > self.size.width:
            hints.pop()
        parts = (
            text.literal(key, f"bold {text.ACCENT}") + text.literal(f" {does}")
            for key, does in hints + always
        )
        return Content("  ").join(parts)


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
