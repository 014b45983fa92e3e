"""The timeline of changes, in which any change can be undone."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content

from curator_tui.model import times
from curator_tui.model.entry import Entry, short
from curator_tui.model.strings import one_line, plural
from curator_tui.review.receipts import Receipt
from curator_tui.review.timeline import Event, timeline
from curator_tui.store.change import Edit
from curator_tui.tui import markdown, text
from curator_tui.tui.actions import dialog_bindings
from curator_tui.tui.background import Job
from curator_tui.tui.controller import Controller
from curator_tui.tui.dialogs.choices import Menu
from curator_tui.tui.dialogs.pages import Dialog
from curator_tui.tui.widgets import KeyBar, MessageLine, Row, RowList, TextPane

_FIRST_LOAD = 500
_SHOWN_EDITS = 20


class HistoryScreen(Dialog[None]):
    """The dialog that lists every change, newest first."""

    KEYS = "History"
    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings(KEYS)

    def __init__(self, controller: Controller, about: Sequence[Entry]) -> None:
        """`about` is the selected entry with its chain, to narrow the timeline to."""
        super().__init__()
        self._controller, self._workspace, self._about = controller, controller.workspace, about
        self._actor: str | None = None
        self._narrowed = False
        self._limit = _FIRST_LOAD
        self._events: list[Event] = []
        self._list = RowList(id="rows", on_move=self._describe)
        self._detail = TextPane(id="detail")

    def compose(self) -> ComposeResult:
        with Container(id="panes"):
            yield from (self._list, self._detail)
        yield MessageLine()
        by_entry = [("by_entry", "only the selected entry")] if self._about else []
        yield KeyBar(
            [("undo", "undo this change"), ("by_actor", "by actor"), *by_entry],
            [("cancel", "back"), ("help", "help")],
        )

    def on_mount(self) -> None:
        self._load(0)

    def _load(self, cursor: int) -> None:
        about = self._about if self._narrowed else ()
        self._events = timeline(self._workspace, about=about, actor=self._actor, limit=self._limit)
        parts = ["History", self._actor, about and one_line(markdown.words(about[-1].headline), 30)]
        self._list.border_title = text.literal(" · ".join(str(part) for part in parts if part))
        self._list.show(len(self._events), self._row, cursor)
        self._describe()

    def _row(self, index: int) -> Row:
        event = self._events[index]
        change, undone = event.change, event.undone
        verb = (
            f"{change.verb + (' (undone)' if undone else ''):10} ",
            "muted" if undone else "heading",
        )
        cells = [
            verb,
            (f"{one_line(change.actor, 10):10} ", "accent"),
            *markdown.cells(event.summary()),
        ]
        return Row(cells, times.age(change.time))

    def _describe(self) -> None:
        if not self._events:
            self._detail.show(text.literal("Every write and verdict will be listed here."), "")
            return
        if self._list.cursor >= self._limit - 1:
            self._limit *= 4
            self._load(self._list.cursor)
            return
        store, change = event = self._events[self._list.cursor]
        branch = f" on {change.branch}" if change.branch else ""
        rows = [text.literal(f"By {change.actor}{branch}, {times.ago(change.time)}", text.MUTED)]
        for edit in store.history.edits(change, limit=_SHOWN_EDITS):
            rows += [Content(""), *_edit_view(event, edit)]
        if (more := store.history.size(change) - _SHOWN_EDITS) > 0:
            rows.append(text.literal(f"\nand {plural(more, 'more entry')}", text.MUTED))
        if change.verb in ("render", "bootstrap") and isinstance(
            files := change.detail("files"), dict
        ):
            rows.append(text.literal("\nWrote " + ", ".join(files)))
        self._detail.show(text.lines(rows), change.verb.capitalize(), short(change.id))

    def action_undo(self) -> None:
        if not self._events:
            return
        change = self._events[self._list.cursor].change

        def undone(receipt: Receipt) -> None:
            self._controller.record(receipt.changes)
            self.say(f"Undid {change.verb} {short(change.id)}.", text.GOOD)
            self._load(self._list.cursor + (self._actor in (None, self._workspace.actor)))

        self._controller.write(Job(lambda curator: curator.undo(change.id), undone), self.refuse)

    def action_by_entry(self) -> None:
        self._narrowed = bool(self._about) and not self._narrowed
        self._load(0)

    def action_by_actor(self) -> None:
        actors = sorted({name for s in self._workspace.stores for name in s.history.actors()})

        def chosen(index: int | None) -> None:
            if index is not None:
                self._actor = [None, *actors][index]
                self._load(0)

        options = [(name, "") for name in ("everyone", *actors)]
        self.app.push_screen(Menu("Whose changes?", options), chosen)


def _edit_view(event: Event, edit: Edit) -> list[Content]:
    if (entry := event.store.get(edit["entry"])) is None:
        return [text.literal(f"{short(edit['entry'])} is not in this checkout.", text.MUTED)]
    said = ["created as {status} {lane}".format_map(edit["create"])] if "create" in edit else []
    if not entry.is_purged:
        before = event.before(entry.id)
        if edit.get("create", {}).get("text", entry.text) != entry.text:
            said.append(f"it then said: {one_line(edit['create']['text'])}")
        for name, value in edit.get("set", {}).items():
            old, new = (
                "nothing" if v is None else one_line(str(v)) for v in (before.get(name), value)
            )
            said.append(f"{name}: {old} → {new}")
    said += [f"{name} {amount:+g}" for name, amount in edit.get("add", {}).items()]
    heading = text.literal(one_line(markdown.words(entry.title or entry.text)))
    heading += text.literal(f" {entry.short_id}", text.MUTED)
    return [
        heading,
        *(text.hanging(Content("  "), text.literal(line, text.ACCENT)) for line in said),
    ]
