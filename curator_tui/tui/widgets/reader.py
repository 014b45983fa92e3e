"""A pane of text that scrolls with the cursor keys."""

from typing import ClassVar

from rich.style import Style
from textual.binding import BindingType
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from curator_tui.tui.keys import cursor_bindings
from curator_tui.tui.text import literal


class Reader(ScrollView, can_focus=True, inherit_bindings=False):
    """It wraps the text itself: a child widget would lay the whole screen out on every change."""

    BINDINGS: ClassVar[list[BindingType]] = cursor_bindings()

    def __init__(self, content: Content | None = None, *, id: str, title: str = "") -> None:
        super().__init__(id=id)
        self._text = content or Content("")
        self._strips: list[Strip] | None = None
        self._line_width, self._blank_style = 0, Style()
        self._subject = title
        self.border_title = literal(title)

    def show(self, content: Content, title: str) -> None:
        """A new title means a new subject, which is read from its top."""
        if title == self._subject and content.is_same(self._text):
            return
        self._text, self._strips = content, None
        if title != self._subject:
            self._subject = title
            self.border_title = literal(title)
            if self.scroll_y:
                self.scroll_to(y=0, animate=False, immediate=True)
        self._wrapped()
        self.refresh()

    def on_resize(self) -> None:
        self._strips = None
        self._wrapped()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips = None

    def _wrapped(self) -> list[Strip]:
        if self._strips is None and self.size.width > 1:
            # A column is left for the scroll bar, so that its coming changes no line.
            width = self.size.width - 1
            self._strips = Visual.to_strips(
                self, self._text, width, None, self.visual_style, pad=True
            )
            self._line_width, self._blank_style = width + 1, self.rich_style
            self.virtual_size = Size(0, max(len(self._strips), self.size.height))
        return self._strips or []

    def render_line(self, y: int) -> Strip:
        strips, at = self._wrapped(), y + self.scroll_offset.y
        line = strips[at] if at < len(strips) else Strip([])
        return line.adjust_cell_length(self._line_width, self._blank_style)

    def action_go(self, where: str) -> None:
        page, whole = max(self.size.height - 1, 1), self.max_scroll_y
        steps = {"down": 1, "up": -1, "page_down": page, "page_up": -page, "bottom": whole}
        self.scroll_to(y=self.scroll_y + steps.get(where, -whole), animate=False, immediate=True)
