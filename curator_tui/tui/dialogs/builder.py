"""The prompt builder: a task and a scope in, a block to copy out."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Horizontal
from textual.widgets import Input, Static

from curator_tui.api import Curator
from curator_tui.errors import CuratorError
from curator_tui.model.fields import parse_whole
from curator_tui.model.strings import estimate_tokens, plural
from curator_tui.recall.recall import Pick, Recall
from curator_tui.tui import text
from curator_tui.tui.actions import dialog_bindings
from curator_tui.tui.background import Job
from curator_tui.tui.controller import Controller
from curator_tui.tui.dialogs.pages import Dialog
from curator_tui.tui.widgets import KeyBar, MessageLine, Row, RowList, TextPane

_SCOPES = ("thread", "issue", "agent", "session", "product", "suite", "position", "test")
_OFFERED = 30


class Builder(Dialog[str]):
    """The dialog that builds a prompt block. It gives the block to copy."""

    KEYS = "Prompt builder"
    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings(KEYS)
    AUTO_FOCUS = "#task"

    def __init__(self, controller: Controller, scope: str = "") -> None:
        super().__init__()
        self._controller = controller
        self._picks: list[Pick] = []
        self._flipped: set[str] = set()
        """Entries that the person has ticked in or out, against what recall would do."""
        self._chosen: set[str] = set()
        self._task_input = Input(id="task", compact=True, placeholder="What is the agent to do?")
        hint = "thread:ID issue:NAME agent:NAME product:NAME suite:NAME test:NAME"
        self._scope_input = Input(scope, compact=True, placeholder=hint, select_on_focus=False)
        self._list = RowList(id="rows")
        self._block = TextPane(id="detail")

    def compose(self) -> ComposeResult:
        for label, control in (("Task", self._task_input), ("Scope", self._scope_input)):
            yield Horizontal(Static(f" {label}", classes="label"), control, classes="field")
        yield from (Container(self._list, self._block, id="panes"), MessageLine())
        hints = [("choose", "copy"), ("tab", "scope, entries"), ("mark", "tick in or out")]
        yield KeyBar(hints, [("leave", "cancel")])

    def on_mount(self) -> None:
        self._list.border_title = "Entries"
        self.on_input_changed()

    def _look_up(self, done: Callable[[tuple[Recall, Recall]], None]) -> None:
        work = partial(_recalled, self._task_input.value, self._scope_input.value)
        self._controller.read("prompt", Job(work, done), self.refuse)

    def on_input_changed(self) -> None:
        self._look_up(self._show)

    def _show(self, found: tuple[Recall, Recall]) -> None:
        self._chosen, self._picks = {entry.id for entry in found[0].entries}, found[1].picks
        self.say("")
        self._draw()

    def _is_in(self, pick: Pick) -> bool:
        return (pick.entry.id in self._chosen) != (pick.entry.id in self._flipped)

    def _text(self) -> str:
        return Recall([pick for pick in self._picks if self._is_in(pick)]).text

    def _draw(self) -> None:
        self._list.show(len(self._picks), self._row)
        block = self._text()
        nothing = text.literal(
            "Nothing bears on this yet. Type a task, or name a scope.", text.MUTED
        )
        title = f"Prompt block · about {plural(estimate_tokens(block), 'token')}"
        self._block.show(text.markdown(block) if block else nothing, title)

    def _row(self, at: int) -> Row:
        pick = self._picks[at]
        box, role = ("[x] ", "plain") if self._is_in(pick) else ("[ ] ", "muted")
        return Row([(box + pick.entry.lane + " ", "accent"), (pick.entry.headline, role)])

    def on_key(self, event: events.Key) -> None:
        if event.key == "down" and isinstance(self.focused, Input):
            self.focus_next()

    def action_mark(self) -> None:
        if self._picks:
            self._flipped ^= {self._picks[self._list.cursor].entry.id}
            self._draw()

    def on_row_list_chosen(self) -> None:
        self.action_mark()

    def on_input_submitted(self) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        """The last letters may not have been looked up yet."""
        self._look_up(self._show_and_copy)

    def _show_and_copy(self, found: tuple[Recall, Recall]) -> None:
        self._show(found)
        self.action_copy()

    def action_copy(self) -> None:
        if self.is_active and (block := self._text()):
            self.dismiss(block)


def _recalled(task: str, typed_scope: str, curator: Curator) -> tuple[Recall, Recall]:
    """What an agent would be told, and a longer list to tick more from."""
    scope: dict[str, Any] = {}
    for word in typed_scope.split():
        kind, _, name = word.partition(":")
        if kind not in _SCOPES:
            raise CuratorError(f"A scope is KIND:NAME, and KIND is {', '.join(_SCOPES)}.")
        if name:
            scope[kind] = parse_whole(name, kind) if kind == "position" else name
    return curator.recall(task, **scope), curator.recall(task, top_k=_OFFERED, **scope)
