"""The form for a rule's guard. Beside it are the past calls that the guard would have stopped."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from textual.content import Content

from curator_tui.api import Curator
from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.fields import FLAG, WORDS, Field
from curator_tui.model.guard import LISTS, Guard, parse_guard
from curator_tui.model.strings import one_line
from curator_tui.tui import markdown, text
from curator_tui.tui.background import Job
from curator_tui.tui.controller import Controller
from curator_tui.tui.dialogs.form import Form, FormValues
from curator_tui.tui.panes.guard import call_line
from curator_tui.tui.widgets import TextPane

if TYPE_CHECKING:
    from curator_tui.harvest.replay import CallHistory

_FIELDS: list[Field[object]] = [
    Field("run", WORDS, "Refuse this command, such as: git push -f|--force."),
    Field("on_branch", WORDS, "With Run: only on this branch, such as: main|master."),
    Field("edit", WORDS, "Or refuse edits to these files, such as: dist/**."),
    Field("before", WORDS, "Or refuse this command after an edit, until Require has run."),
    Field("require", WORDS, "With Before: the command that has to run first."),
    Field("changed", WORDS, "With Before: only after an edit to these files."),
    Field("deny", FLAG, "Yes always refuses. No lets a second try pass, as you may have asked."),
]
_MOST_CALLS = 100


def _guard_in(values: FormValues) -> Guard | None:
    """None if every pattern is empty."""
    parsed = {field.name: field.parse(values.get(field.name)) for field in _FIELDS}
    return parse_guard(parsed) if any(parsed[name] for name in LISTS) else None


class GuardForm(Form):
    """Saving it with no pattern lifts the guard."""

    def __init__(
        self,
        controller: Controller,
        rule: Entry,
        first: Guard | None,
        save: Callable[[Guard | None], Job[Any]],
    ) -> None:
        self._rule = rule
        self._history: CallHistory | None = None
        self._gaps: list[str] = []
        super().__init__(
            controller,
            f"Guard “{one_line(markdown.words(rule.text), 64)}”",
            _FIELDS,
            lambda values: save(_guard_in(values)),
            values=first.to_record() if first else {"deny": False},
            beside=("Tried on past calls", text.literal("Reading the transcripts…")),
        )

    def on_mount(self) -> None:
        self._try_it()

    def on_input_changed(self) -> None:
        self._try_it()

    def on_choice_changed(self) -> None:
        self._try_it()

    def _try_it(self) -> None:
        typed = self._typed()

        def show(trial: Content) -> None:
            self.query_one(TextPane).show(trial, "Tried on past calls")

        self._controller.read("guard", Job(lambda c: self._trial(c, typed), show), screen=self)

    def _trial(self, curator: Curator, typed: FormValues) -> Content:
        """This runs in the reader's thread."""
        if self._history is None:
            self._gaps, self._history = curator.upkeep.guard_gaps(), curator.upkeep.past_calls()
        gaps = [markdown.styled(gap).stylize(text.WARN) for gap in self._gaps]
        try:
            guard = _guard_in(typed)
        except CuratorError as error:
            return text.lines([text.literal(error.without_flags), *gaps])
        if guard is None:
            lifts = " Saving it empty lifts the guard." if self._rule.field("guard") else ""
            advice = f"Fill in Run, Edit, or Before with Require.{lifts}"
            return text.lines([text.literal(advice), *gaps])
        replay = self._history.replay(guard)
        gaps += (text.literal(problem, text.WARN) for problem in replay.problems[:1])
        calls = (call_line(one.time, one.call) for one in replay.stopped[:_MOST_CALLS])
        return text.lines([text.literal(str(replay), "bold"), *gaps, *calls])
