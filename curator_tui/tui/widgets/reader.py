"""A pane of text that scrolls with the cursor keys."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from curator_tui.tui.actions import cursor_bindings
from curator_tui.tui.text import literal


class Reader(VerticalScroll, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = cursor_bindings()

    def __init__(self, content: Content | None = None, *, id: str, title: str = "") -> None:
        super().__init__(id=id)
        self._body = Static(content or "", markup=False)
        self._subject = title
        self.border_title = literal(title)

    def compose(self) -> ComposeResult:
        yield self._body

    def show(self, content: Content, title: str) -> None:
        """A new title means a new subject, which is read from its top."""
        self._body.update(content)
        if title != self._subject:
            self._subject = title
            self.border_title = literal(title)
            self.scroll_home(animate=False, immediate=True)

    def action_go(self, where: str) -> None:
        page, whole = max(self.size.height - 1, 1), self.max_scroll_y
        steps = {"down": 1, "up": -1, "page_down": page, "page_up": -page, "bottom": whole}
        self.scroll_relative(y=steps.get(where, -whole), animate=False, immediate=True)
