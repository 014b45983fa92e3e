"""Widgets that know nothing of what they show: a list, a pane of text, and two bars."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import ClassVar, NamedTuple

from rich.cells import cell_len, chop_cells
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
from curator_tui.tui.text import HANG, KEY, MUTED, RULE, RULE_IN_VIEW, WARN, literal

ROLES = ("plain", "muted", "heading", "accent", "good", "bad", "warn", "code", "kind")
_SHRINK_SECONDS = 0.6
_ROOM_FOR_TWO_LINES = 14
"""A list that is lower than this gives each row one line."""
_LINES_IN_VIEW = 4
_KEPT_LINES = 256

Cells = Sequence[tuple[str, str]]
"""Stretches of text, each with its role."""


class Row(NamedTuple):
    """What one row of a `RowList` shows."""

    cells: Cells
    """What does not fit is cut."""
    right: str = ""
    selectable: bool = True
    marked: bool = False
    byline: str = ""
    """Who and where. It stands before `right`, if there is room."""
    flag: str = ""
    """A warning, before those."""
    wraps: bool = False
    """Whether it may take a second line. A dot then shows where it starts."""
    spaced: bool = False
    """Whether a blank line stands above it, if there is room."""


def _split(cells: Cells, width: int, *, at_a_space: bool = False) -> tuple[Cells, Cells]:
    """What fits in the width, and the rest."""
    whole = "".join(text for text, _ in cells)
    if cell_len(whole) <= width:
        return cells, ()
    end = len(chop_cells(whole[: 2 * width], width)[0]) if width > 1 else 0
    if at_a_space and (space := whole.rfind(" ", end // 2, end + 1)) > 0:
        end = space + 1
    head, tail = [], []
    for text, role in cells:
        head.append((text[: max(end, 0)], role))
        tail.append((text[max(end, 0) :], role))
        end -= len(text)
    return head, tail


def _length(cells: Cells) -> int:
    return sum(cell_len(text) for text, _ in cells)


def _spread(left: Cells, right: Cells, width: int) -> Cells:
    """One line, with `right` at its end and `left` cut to fit."""
    room = width - _length(right)
    if _length(left) > room:
        left = [*_split(left, room - 1)[0], ("…" if room > 0 else "", "muted")]
    return (*left, (" " * (room - _length(left)), "plain"), *right)


@lru_cache(_KEPT_LINES)
def _lines_of(row: Row, width: int, is_tall: bool) -> tuple[Cells, ...]:
    """A row's one or two lines, without the gutter."""

    def shown(text: str) -> str:
        return printable(text).replace("\n", " ").replace("\t", " ")

    def ending(*notes: str) -> Cells:
        words = " · ".join(filter(None, notes))
        flag = (f" {shown(row.flag)}" if row.flag else "", "warn")
        gap = " · " if row.flag else " "
        return flag, (f"{gap}{shown(words)} " if words else " ", "muted")

    cells = [(shown(text), role) for text, role in row.cells]
    full, short = ending(row.byline, row.right), ending(row.right)
    if _length(cells) + _length(full) <= width:
        return (_spread(cells, full, width),)
    if not (row.wraps and is_tall):
        return (_spread(cells, full if 4 * _length(full) <= width else short, width),)
    first, rest = _split(cells, width - 1, at_a_space=True)
    has_room = _length(full) <= max(width - _length(rest), width * 0.55)
    return first, _spread(rest, full if has_room else short, width)


class _Line(NamedTuple):
    """A line of a `RowList` as it is drawn."""

    row: int
    cells: Cells
    at_cursor: bool


class RowList(ScrollView, can_focus=True, inherit_bindings=False):
    """A list with a cursor. It asks for, and draws, only the rows in view.

    It scrolls by rows, so its vertical offset is the index of the top row.
    """

    BINDINGS: ClassVar[list[BindingType]] = cursor_bindings()
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"row--{role}" for role in (*ROLES, "cursor")}

    class Chosen(Message):
        """A row was double-clicked."""

    def __init__(self, *, id: str, on_move: Callable[[], None] = lambda: None) -> None:
        super().__init__(id=id)
        self.cursor = 0
        self.count = 0
        self._row = lru_cache(_KEPT_LINES)(lambda _: Row(()))
        # A call, not a message: the next key must already see the new selection.
        self._moved = on_move
        self._lines: list[_Line] = []
        self._strips: dict[tuple[Cells, bool, bool], Strip] = {}
        """Drawn lines, which scrolling only moves."""
        self._top = 0
        """The row that those lines start with."""
        self._shrinking: Timer | None = None
        self._role_styles: dict[tuple[str, bool, bool], Style] = {}

    def show(self, count: int, row: Callable[[int], Row], cursor: int | None = None) -> None:
        """Replace the rows, keeping the cursor at its height on the screen where it can."""
        above, has_fewer = self.cursor - self.scroll_offset.y, count < self.count
        self.count, self._row = count, lru_cache(_KEPT_LINES)(row)
        # A new size lays the whole screen out again, so a list that shrinks waits for a pause.
        if self._shrinking:
            self._shrinking.stop()
        if has_fewer or self._scroll_height() < self.virtual_size.height:
            self._shrinking = self.set_timer(_SHRINK_SECONDS, self.fit)
        else:
            self.fit()
        self.cursor = self._nearest(self.cursor if cursor is None else cursor, 1)
        self._reveal(self.cursor - above if self.scroll_offset.y else 0)

    def _lines_at(self, index: int) -> list[_Line]:
        row = self._row(index)
        at_cursor = index == self.cursor and row.selectable
        # The gutter says in characters what the highlight says in colour.
        gutter = (">" if at_cursor else " ") + ("✓" if row.marked else " ") * row.selectable
        is_tall = self.size.height >= _ROOM_FOR_TWO_LINES
        if row.wraps and is_tall:
            gutter = gutter + " " if gutter.strip() else " • "
        # The scroll bar's column is always left free, so that its coming changes no line.
        width = self.size.width - len(gutter)
        laid = _lines_of(row._replace(cells=tuple(row.cells)), width, is_tall)
        role = "accent" if at_cursor or row.marked else "muted"
        return [_Line(index, (), False)] * (row.spaced and is_tall and index > 0) + [
            _Line(index, ((" " * len(gutter) if second else gutter, role), *cells), at_cursor)
            for second, cells in enumerate(laid)
        ]

    def _lay_out(self) -> None:
        """Repaint only the lines that changed, as painting costs far more than comparing."""
        has_scrolled, height = self._top != self.scroll_offset.y, self.size.height
        self._top, old, self._lines = self.scroll_offset.y, self._lines, []
        for index in range(self._top, self.count):
            if len(self._lines) >= height:
                break
            self._lines += self._lines_at(index)
        # Scrolling repaints every line by itself.
        for y in range(0 if has_scrolled else height):
            if old[y : y + 1] != self._lines[y : y + 1]:
                self.refresh_line(self._top + y)

    def _top_for(self, last: int, first: int = 0) -> int:
        """The first row, from `first` on, that can be at the top with `last` still in view."""
        room = self.size.height
        for index in range(last, max(first, 0) - 1, -1):
            if (room := room - len(self._lines_at(index))) < 0:
                return min(index + 1, last)
        return max(first, 0)

    def _scroll_height(self) -> int:
        """The last rows of a long list are not loaded to be measured: they count double."""
        if not (height := self.size.height):
            return self.count
        if self.count > 2 * height:
            return self.count + height * 2 // 3
        last_top = self._top_for(self.count - 1)
        return last_top + height if last_top else 0

    def fit(self) -> None:
        self.virtual_size = Size(0, self._scroll_height())

    def move_to(self, index: int) -> None:
        """Move the cursor, and ask for the rows again, as their marks may have changed."""
        self._row.cache_clear()
        self._step_to(index, 1)

    def _step_to(self, index: int, direction: int) -> None:
        self.cursor = self._nearest(index, direction)
        self._reveal(self.scroll_offset.y)
        self._moved()

    def action_go(self, where: str) -> None:
        page = max(len({line.row for line in self._lines}) - 1, 1)
        steps = {"down": 1, "up": -1, "page_down": page, "page_up": -page}
        step = steps.get(where, self.count if where == "bottom" else -self.count)
        self._step_to(self.cursor + step, 1 if step > 0 else -1)

    def _nearest(self, index: int, direction: int) -> int:
        index = max(0, min(index, self.count - 1))
        for step in (direction, -direction):
            for at in range(index, self.count if step > 0 else -1, step):
                if at < self.count and self._row(at).selectable:
                    return at
        return 0

    def _reveal(self, top: int) -> None:
        """Scroll so that the cursor shows, with a row above it for its group's heading."""
        if self.size.height and self.count:
            top = self._top_for(self.cursor, min(top, self.cursor - 1))
            if top + self.size.height > self.count:
                top = min(top, self._top_for(self.count - 1))
        else:
            top = 0
        if top != self.scroll_offset.y:
            self.scroll_to(y=top, animate=False, immediate=True, force=True)
        self._lay_out()

    def reveal_below(self, rows: int) -> None:
        """Scroll so that this many rows show under the cursor."""
        last = min(self.cursor + rows, self.cursor + self.size.height, self.count - 1)
        self._reveal(max(self.scroll_offset.y, self._top_for(last)))

    def on_resize(self) -> None:
        self._strips.clear()
        self.show(self.count, self._row.__wrapped__)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._role_styles.clear()
        self._strips.clear()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and offset.y < len(self._lines):
            self.move_to(self._lines[offset.y].row)
            if event.chain > 1:
                self.post_message(self.Chosen())

    def render_line(self, y: int) -> Strip:
        if self._top != self.scroll_offset.y:
            self._lay_out()  # The mouse has scrolled.
        _, cells, at_cursor = self._lines[y] if y < len(self._lines) else _Line(0, (), False)
        if (key := (cells, at_cursor, self.has_focus)) not in self._strips:
            if len(self._strips) > _KEPT_LINES:
                self._strips.clear()
            strip = Strip(
                Segment(text, self._style(role, at_cursor)) for text, role in cells if text
            )
            blank = self._style("plain", at_cursor)
            self._strips[key] = strip.adjust_cell_length(self.size.width, blank)
        return self._strips[key]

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


def _wrapped(line: Content, width: int) -> list[Content]:
    """One line of text in lines of this width, as the marks of `text.py` ask."""
    if line.plain.endswith((RULE, RULE_IN_VIEW)):
        title = line[:-1].truncate(width, ellipsis=True)
        return [title + literal("─" * (width - title.cell_length), MUTED)]
    prefix = Content("")
    if HANG in line.plain:
        *before, line = line.split(HANG, allow_blank=True)
        prefix = Content("").join(before)
        if prefix.cell_length > width * 0.6:
            prefix, line = Content(""), prefix + line
    room = width - prefix.cell_length
    first, *rest = line.wrap(room) if line.cell_length > room else [line]
    if not prefix:
        return [first, *rest]
    indent = " " * prefix.cell_length
    return [prefix + first, *(indent + row for row in rest)]


class TextPane(ScrollView, can_focus=True, inherit_bindings=False):
    """Text that scrolls with the cursor keys.

    It wraps the text itself, as a child widget would lay the whole screen out on every change.
    """

    BINDINGS: ClassVar[list[BindingType]] = cursor_bindings()

    def __init__(self, content: Content | None = None, *, id: str, title: str = "") -> None:
        super().__init__(id=id)
        self._text = content or Content("")
        self._lines: list[Content] = []
        self._in_view = range(0)
        """The lines that wait at the bottom of the pane until scrolling reaches them."""
        self._strips: dict[object, Strip] = {}
        """Drawn lines. Blank lines and headings are the same from one subject to the next."""
        self.auto_links = False
        self._subject = (title, "")
        self.border_title = literal(title)

    def show(self, content: Content, title: str, subtitle: str = "") -> None:
        """New titles mean a new subject, which is read from its top."""
        if (title, subtitle) == self._subject and content.is_same(self._text):
            return
        self._text = content
        if (title, subtitle) != self._subject:
            self._subject = (title, subtitle)
            self.border_title, self.border_subtitle = literal(title), literal(subtitle)
            if self.scroll_y:
                self.scroll_to(y=0, animate=False, immediate=True)
        self._wrap()
        self.refresh()

    def on_resize(self) -> None:
        self._strips = {}
        self._wrap()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips = {}

    def _wrap(self) -> None:
        self._lines, start = [], None
        # A column is left for the scroll bar, so that its coming changes no line.
        width, height = self.size.width - 1, self.size.height
        for line in self._text.split(allow_blank=True) if width > 1 else ():
            if start is None and line.plain.endswith(RULE_IN_VIEW):
                start = len(self._lines)
            self._lines += _wrapped(line, width)
        kept = self._lines[start:][: min(_LINES_IN_VIEW, height // 3)] if start else []
        self._in_view = range(start or 0, (start or 0) + len(list(takewhile(bool, kept))))
        self.virtual_size = Size(0, max(len(self._lines), height))

    def render_line(self, y: int) -> Strip:
        top, kept = self.scroll_offset.y, self._in_view
        at, kept_from = top + y, self.size.height - len(kept)
        if kept and kept.start > top + kept_from and y >= kept_from - 1:
            at = kept[y - kept_from] if y >= kept_from else -1
        line = self._lines[at] if 0 <= at < len(self._lines) else Content("")
        line = literal("… more below", WARN) if at < 0 else line or Content(" ")
        if (key := (line.plain, *line.spans)) not in self._strips:
            if len(self._strips) > _KEPT_LINES:
                self._strips.clear()
            width, style = max(self.size.width, 1), self.visual_style
            self._strips[key] = Visual.to_strips(self, line, width, 1, style, pad=True)[0]
        return self._strips[key]

    def action_go(self, where: str) -> None:
        page, whole = max(self.size.height - 1 - len(self._in_view), 1), self.max_scroll_y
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
        parts = (literal(key, KEY) + literal(f" {does}") for key, does in hints + always)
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
