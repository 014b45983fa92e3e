"""The dialogs for briefs: the builder, and the list of open work with which a round ends."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Horizontal
from textual.widgets import Input, Static

from curator_tui.api import Curator
from curator_tui.brief.prompt import Brief
from curator_tui.brief.work import Work
from curator_tui.errors import CuratorError
from curator_tui.model.fields import parse_whole
from curator_tui.model.strings import estimate_tokens, plural
from curator_tui.tui import markdown, text
from curator_tui.tui.actions import dialog_bindings
from curator_tui.tui.background import Job
from curator_tui.tui.controller import Controller
from curator_tui.tui.dialogs.pages import Dialog
from curator_tui.tui.widgets import KeyBar, MessageLine, Row, RowList, TextPane

_KEYWORDS = {
    **{name: name for name in ("thread", "issue", "branch")},
    "for": "reader",
    "agent": "reader",
    **{name: name for name in ("budget", "session", "product", "suite", "position", "test")},
}
"""By what is typed before the colon, the keyword of `rounds.brief`."""


def typed_scope(work: Work) -> str:
    """A piece of work as it is typed into the builder."""
    return " ".join(f"{kind}:{_quoted(name)}" for kind, name in work.scope.items())


def _quoted(name: str) -> str:
    return f'"{name}"' if " " in name else name


def _written(task: str, scope: str, curator: Curator) -> Brief:
    keywords: dict[str, Any] = {}
    for word in re.findall(r'(?:"[^"]*"?|\S)+', scope):
        kind, colon, name = word.replace('"', "").partition(":")
        if not (kind in _KEYWORDS if colon else any(k.startswith(kind) for k in _KEYWORDS)):
            raise CuratorError(f"A scope is KIND:NAME, and KIND is {', '.join(_KEYWORDS)}.")
        if name:
            is_number = kind in ("position", "budget")
            keywords[_KEYWORDS[kind]] = parse_whole(name, kind) if is_number else name
    return curator.rounds.brief(task, **keywords)


def _show_brief(pane: TextPane, brief: Brief) -> None:
    """Its title gives the size. The pane keeps its place while only that changes."""
    nothing = text.literal("Nothing to take up yet. Type a task, or name a scope.", text.MUTED)
    pane.show(markdown.styled(brief.text) if brief.text else nothing, "Brief")
    reader = f" for {brief.reader}" if brief.reader else ""
    over = f", over {brief.budget:,}" if brief.tokens > brief.budget else ""
    pane.border_title = text.literal(f"Brief{reader} · about {plural(brief.tokens, 'token')}{over}")


class Builder(Dialog[str]):
    """The dialog in which a brief is put together. It gives the text to copy."""

    KEYS = "Prompt builder"
    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings(KEYS)
    AUTO_FOCUS = "#task"

    def __init__(self, controller: Controller, scope: str = "") -> None:
        super().__init__()
        self._controller = controller
        self._brief = Brief([], frozenset(), frozenset(), None, 0)
        self._ticks: dict[str, bool] = {}
        """By key, the parts that the person has ticked in or out."""
        self._task_input = Input(id="task", compact=True, placeholder="What is the agent to do?")
        hint = "thread:ID issue:NAME branch:NAME for:AGENT|chat budget:TOKENS"
        self._scope_input = Input(scope, compact=True, placeholder=hint, select_on_focus=False)
        self._list = RowList(id="rows")
        self._preview = TextPane(id="detail")

    def compose(self) -> ComposeResult:
        for label, control in (("Task", self._task_input), ("Scope", self._scope_input)):
            yield Horizontal(Static(f" {label}", classes="label"), control, classes="field")
        yield from (Container(self._list, self._preview, id="panes"), MessageLine())
        hints = [("choose", "copy"), ("tab", "scope, parts"), ("mark", "tick in or out")]
        yield KeyBar(hints, [("leave", "cancel")])

    def on_mount(self) -> None:
        self._list.border_title = "Parts"
        self.on_input_changed()

    def _look_up(self, done: Callable[[Brief], None]) -> None:
        work = partial(_written, self._task_input.value, self._scope_input.value)
        self._controller.read("prompt", Job(work, done), self.refuse)

    def on_input_changed(self) -> None:
        self._look_up(self._show)

    def _show(self, brief: Brief) -> None:
        self._brief = brief.ticked(self._ticks)
        self.say("")
        self._list.show(len(brief.parts), self._row)
        _show_brief(self._preview, self._brief)

    def _row(self, at: int) -> Row:
        part = self._brief.parts[at]
        box, role = ("[x]", "plain") if part.key in self._brief.chosen else ("[ ]", "muted")
        cells = [(f"{box} {part.kind:11}", "accent"), *markdown.cells(part.text, role)]
        return Row(cells, f"{estimate_tokens(part.text):,}")

    def on_key(self, event: events.Key) -> None:
        if event.key == "down" and isinstance(self.focused, Input):
            self.focus_next()

    def action_mark(self) -> None:
        if self._brief.parts:
            key = self._brief.parts[self._list.cursor].key
            self._ticks[key] = key not in self._brief.chosen
            self._show(self._brief)

    def on_row_list_chosen(self) -> None:
        self.action_mark()

    def on_input_submitted(self) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        """The last letters may not have been looked up yet."""
        self._look_up(self._show_and_copy)

    def _show_and_copy(self, brief: Brief) -> None:
        self._show(brief)
        self.action_copy()

    def action_copy(self) -> None:
        if self.is_active and self._brief.text:
            self.dismiss(self._brief.text)


class OpenWork(Dialog[None]):
    """One brief for each piece of work that is still open. It stays while they are copied."""

    KEYS = "Briefs"
    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings(KEYS)

    def __init__(
        self, controller: Controller, work: Sequence[Work], copy: Callable[[str, str], None]
    ) -> None:
        """`copy` takes a text, and what to call it."""
        super().__init__()
        self._controller, self._work, self._copy = controller, work, copy
        self._copied: set[int] = set()
        self._list = RowList(id="rows", on_move=self._show_selected)
        self._preview = TextPane(id="detail")

    def compose(self) -> ComposeResult:
        yield from (Container(self._list, self._preview, id="panes"), MessageLine())
        hints = [("choose", "copy its brief"), ("builder", "change it first")]
        yield KeyBar([*hints, ("next_pane", "read it")], [("cancel", "done")])

    def on_mount(self) -> None:
        self._list.border_title = f"Still open ({len(self._work):,})"
        self._list.show(len(self._work), self._row)
        self._show_selected()

    def _row(self, at: int) -> Row:
        work = self._work[at]
        is_copied = at in self._copied
        cells = markdown.cells(work.title, "muted" if is_copied else "plain")
        return Row(cells, "copied" if is_copied else "", byline=work.reader or "", wraps=True)

    def _look_up(self, topic: str, done: Callable[[Brief], None]) -> None:
        work = self._work[self._list.cursor]

        def written(curator: Curator) -> Brief:
            return curator.rounds.brief(
                thread=work.thread, issue=work.issue, branch=work.branch, reader=work.reader
            )

        self._controller.read(topic, Job(written, done), self.refuse, screen=self)

    def _show_selected(self) -> None:
        def show(brief: Brief) -> None:
            self._preview.scroll_to(y=0, animate=False)
            _show_brief(self._preview, brief)

        self._look_up("prompt", show)

    def _deliver(self, at: int, block: str) -> None:
        self._copy(block, f"brief {at + 1} of {len(self._work)}")
        self._copied.add(at)
        self._list.move_to(at + 1)

    def action_choose(self) -> None:
        at = self._list.cursor
        self._look_up("brief", lambda brief: self._deliver(at, brief.text))

    action_copy = on_row_list_chosen = action_choose

    def action_builder(self) -> None:
        at = self._list.cursor
        builder = Builder(self._controller, typed_scope(self._work[at]))
        self._controller.ask(builder, partial(self._deliver, at))

    def action_next_pane(self) -> None:
        self.focus_next()
