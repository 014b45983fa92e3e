"""A list with a cursor that asks for, and draws, only the rows in view."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import BindingType
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.timer import Timer

from curator_tui.model.strings import printable
from curator_tui.tui.keys import cursor_bindings

ROLES = ("plain", "muted", "heading", "accent", "good", "bad", "warn")
_SHRINK_SECONDS = 0.6


class Row(NamedTuple):
    cells: Sequence[tuple[str, str]]
    """Text and role. What does not fit is cut."""
    right: str = ""
    selectable: bool = True
    marked: bool = False


class RowList(ScrollView, can_focus=True, inherit_bindings=False):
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
        """Painting a line costs many times more than working out what it holds."""
        top = self.scroll_offset.y
        for y in range(self.size.height):
            if self._painted.get(y, ()) != self._state(top + y):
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
        state = self._painted[y] = self._state(y + self.scroll_offset.y)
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
