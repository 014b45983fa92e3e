"""Widgets that know nothing of what they show: a list, a pane of text, and two bars."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import BindingType
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.timer import Timer
from textual.visual import Visual
from textual.widget import Widget
from textual.widgets import Static

from curator_tui.model.strings import printable
from curator_tui.tui.actions import ACTIONS, cursor_bindings, keys_of
from curator_tui.tui.text import ACCENT, literal

ROLES = ("plain", "muted", "heading", "accent", "good", "bad", "warn")
_SHRINK_SECONDS = 0.6


class Row(NamedTuple):
    """What one line of a `RowList` shows."""

    cells: Sequence[tuple[str, str]]
    """Text and role. What does not fit is cut."""
    right: str = ""
    selectable: bool = True
    marked: bool = False


class RowList(ScrollView, can_focus=True, inherit_bindings=False):
    """A list with a cursor. It asks for, and draws, only the rows in view."""

    BINDINGS: ClassVar[list[BindingType]] = cursor_bindings()
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"row--{role}" for role in (*ROLES, "cursor")}

    class Chosen(Message):
        """A row was double-clicked."""

    def __init__(self, *, id: str, on_move: Callable[[], None] = lambda: None) -> None:
        super().__init__(id=id)
        self.cursor = 0
        self.count = 0
        self._row: Callable[[int], Row] = lambda _: Row(())
        # A call, not a message: the next key must already see the new selection.
        self._moved = on_move
        self._painted: dict[int, tuple[Row, bool] | None] = {}
        self._unpainted: dict[int, tuple[Row, bool] | None] = {}
        """By index, rows that were worked out to see whether they differ, and did."""
        self._shrinking: Timer | None = None
        self._role_styles: dict[tuple[str, bool, bool], Style] = {}

    def show(self, count: int, row: Callable[[int], Row], cursor: int | None = None) -> None:
        """Replace the rows, keeping the cursor at its height on the screen where it can."""
        height = self.cursor - self.scroll_offset.y
        self.count, self._row = count, row
        # A new size lays the whole screen out again, so a list that shrinks waits for a pause.
        if self._shrinking:
            self._shrinking.stop()
        if count < self.virtual_size.height:
            self._shrinking = self.set_timer(_SHRINK_SECONDS, self.fit)
        else:
            self.fit()
        self.cursor = self._nearest(self.cursor if cursor is None else cursor, 1)
        self._reveal(self.cursor - height if self.scroll_offset.y else 0)
        self._repaint_what_differs()

    def _state(self, index: int) -> tuple[Row, bool] | None:
        """A row, and whether the cursor is on it."""
        if index >= self.count:
            return None
        row = self._row(index)
        return row, index == self.cursor and row.selectable

    def _repaint_what_differs(self) -> None:
        """Repaint only the lines that changed, as painting costs far more than comparing."""
        top, self._unpainted = self.scroll_offset.y, {}
        for y in range(self.size.height):
            if self._painted.get(y, ()) != (state := self._state(top + y)):
                self._unpainted[top + y] = state
                self.refresh_line(top + y)

    def fit(self) -> None:
        self.virtual_size = Size(0, self.count if self.count > self.size.height else 0)

    def move_to(self, index: int, direction: int = 1) -> None:
        self.cursor = self._nearest(index, direction)
        self._reveal(self.scroll_offset.y)
        self._repaint_what_differs()
        self._moved()

    def action_go(self, where: str) -> None:
        page = max(self.size.height - 1, 1)
        steps = {"down": 1, "up": -1, "page_down": page, "page_up": -page}
        step = steps.get(where, self.count if where == "bottom" else -self.count)
        self.move_to(self.cursor + step, 1 if step > 0 else -1)

    def _nearest(self, index: int, direction: int) -> int:
        index = max(0, min(index, self.count - 1))
        for step in (direction, -direction):
            for at in range(index, self.count if step > 0 else -1, step):
                if at < self.count and self._row(at).selectable:
                    return at
        return 0

    def _reveal(self, top: int) -> None:
        """Scroll so that the cursor shows, with a row above it for its group's heading."""
        height = self.size.height or self.count
        top = max(min(top, self.cursor - 1), self.cursor - height + 1)
        top = max(0, min(top, self.count - height))
        if top != self.scroll_offset.y:
            self.scroll_to(y=top, animate=False, immediate=True, force=True)

    def reveal_below(self, rows: int) -> None:
        """Scroll so that this many rows show under the cursor."""
        self._reveal(max(self.scroll_offset.y, self.cursor + rows + 1 - self.size.height))

    def on_resize(self) -> None:
        self.show(self.count, self._row)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._role_styles.clear()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := offset.y + self.scroll_offset.y) < self.count:
            self.move_to(index)
            if event.chain > 1:
                self.post_message(self.Chosen())

    def render_line(self, y: int) -> Strip:
        width, base = self.scrollable_content_region.width, self._style("plain", False)
        index = y + self.scroll_offset.y
        state = self._painted[y] = self._unpainted.pop(index, None) or self._state(index)
        if state is None:
            return Strip.blank(width, base)
        row, at_cursor = state
        # The gutter says in characters what the highlight says in colour.
        gutter = (">" if at_cursor else " ") + ("*" if row.marked else " ")
        right = f" {row.right} " if row.right else " "
        room = width - cell_len(right)
        cells: list[tuple[str, str]] = []
        for text, role in ((gutter if row.selectable else " ", "accent"), *row.cells):
            text = printable(text).replace("\n", " ").replace("\t", " ")
            if cell_len(text) > room:
                text = set_cell_size(text, room - 1) + "…" if room > 0 else ""
            room -= cell_len(text)
            cells.append((text, role))
        cells += [(" " * room, "plain"), (right, "muted")]
        segments = [Segment(text, self._style(role, at_cursor)) for text, role in cells]
        return Strip(segments).adjust_cell_length(width, base)

    def _style(self, role: str, at_cursor: bool) -> Style:
        key = (role, at_cursor, self.has_focus)
        if key not in self._role_styles:
            style = self.rich_style + self.get_component_rich_style(f"row--{role}")
            if at_cursor:
                cursor = self.get_component_rich_style("row--cursor")
                style = (
                    self.rich_style + cursor if self.has_focus else style + cursor.background_style
                )
            self._role_styles[key] = style
        return self._role_styles[key]


class TextPane(ScrollView, can_focus=True, inherit_bindings=False):
    """Text that scrolls with the cursor keys.

    It wraps the text itself, as a child widget would lay the whole screen out on every change.
    """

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


Hint = tuple[str, str]
"""An action's name, or a key that belongs to text inputs, and what it does here."""


class KeyBar(Widget):
    """The bottom line: the keys that apply. It drops the last of them rather than get cut off."""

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
            literal(key, f"bold {ACCENT}") + literal(f" {does}") for key, does in hints + always
        )
        return Content("  ").join(parts)


class StatusBar(Widget):
    """The top line, in the fullest of several versions that fits."""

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


class MessageLine(Static):
    """The line above the key bar, which says what a key did or why it did nothing."""

    def __init__(self, *, folds_away: bool = True) -> None:
        super().__init__(id="message")
        self.folds_away = folds_away
        """Whether it takes no room while it is empty."""
        self._words = ""

    def show(self, words: str, style: str = "") -> None:
        if words != self._words:
            # Laying the screen out again is needed only if the line wraps, or did.
            wraps = max(map(cell_len, (words, self._words))) > self.size.width
            self._words = words
            self.update(literal(words, style), layout=wraps)
            if self.folds_away:
                self.display = bool(words)
