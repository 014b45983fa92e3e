"""What is kept of a transcript: the person's best turns, and the commands that failed."""

from dataclasses import dataclass, field

from curator_tui.harvest.events import Called, Edited, Event, Opened, Returned, Said, Typed
from curator_tui.harvest.guidance import Turn, guidance_in, own_passages
from curator_tui.harvest.repairs import (
    KEPT_LENGTH,
    Failure,
    OpenFailure,
    failure_of,
    has_worked,
    try_repair,
)
from curator_tui.harvest.safeguards import end_of, start_of
from curator_tui.model.strings import canonical, digest

_MOST_KEPT = 1000
"""The limit on turns, and on failures, so that a file of any size takes little memory."""
_MOST_CALLS = 50
_CONTEXT = 300


@dataclass
class TranscriptExtract:
    """One transcript's turns and failures, with the state needed to read on when it grows."""

    conversation: str
    is_subagent: bool = False
    start_folder: str | None = None
    turns: dict[str, Turn] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)
    last_said: str = ""
    last_turn: str = ""
    """The key of the person's latest turn, if that was kept."""
    calls: dict[str, Called] = field(default_factory=dict)
    """The commands that have not returned yet."""
    returned: list[str] = field(default_factory=list)
    """Hashes of the latest commands that did return, as some agents record a call twice."""
    pending: list[OpenFailure] = field(default_factory=list)

    def take(self, event: Event) -> None:
        match event:
            case Opened() if event.conversation not in ("", self.conversation):
                # A subagent's file may go on with a copy of its parent's header.
                self.conversation, self.start_folder, self.pending = event.conversation, None, []
                self.last_said, self.last_turn, self.returned = "", "", []
                self.is_subagent |= event.is_subagent
            case Opened():
                self.is_subagent |= event.is_subagent
            case Typed() if not self.is_subagent:
                self._typed(event)
            case Said() if event.text.strip():
                self.last_said = event.text
                if (turn := self.turns.get(self.last_turn)) and not turn.after:
                    turn.after = canonical(start_of(event.text, _CONTEXT))
            case Called():
                self.start_folder = event.folder if self.start_folder is None else self.start_folder
                self.calls.setdefault(event.call, event)
                if len(self.calls) > _MOST_CALLS:
                    del self.calls[next(iter(self.calls))]
            case Returned() if call := self.calls.pop(event.call, None):
                if (key := digest(call.call, call.command)) not in self.returned:
                    self.returned[:] = *self.returned[-_MOST_CALLS:], key
                    self._returned(call, event)
            case Edited():
                # Whatever works next may work because of the edit.
                self.pending.clear()

    def redact(self) -> None:
        """Remove secrets from the reading state before it is saved. Doing so per event is slow."""
        self.last_said = end_of(self.last_said, _CONTEXT)
        for name, call in self.calls.items():
            self.calls[name] = call._replace(command=start_of(call.command, KEPT_LENGTH))

    def _typed(self, event: Typed) -> None:
        if not (passages := own_passages(event.text)):
            return
        if (last := self.turns.get(self.last_turn)) and event.row and last.row == event.row:
            del self.turns[self.last_turn]
        self.last_turn = ""
        found, quote = max((guidance_in(passage), passage) for passage in passages)
        if not found.text:
            return
        turn = Turn(self.conversation, quote, found.text, found.score, event.time, event.row)
        self.last_turn = turn.key
        if self.turns.setdefault(self.last_turn, turn) is turn:
            turn.before = end_of(self.last_said, _CONTEXT)
        if len(self.turns) > 2 * _MOST_KEPT:
            best = sorted(self.turns.items(), key=lambda kept: -kept[1].score)
            self.turns = dict(best[:_MOST_KEPT])

    def _returned(self, call: Called, result: Returned) -> None:
        if result.status is None:
            return
        is_repair = bool(self.pending) and has_worked(call, result)
        for pending in self.pending:
            pending.commands_left -= 1
            if is_repair:
                try_repair(pending, call, self.start_folder or "")
                self._keep(pending.failure)
        self.pending = [p for p in self.pending if p.commands_left > 0 and not p.failure.repair]
        if failed := failure_of(self.conversation, call, result):
            self.pending.append(failed)
            self._keep(failed.failure)

    def _keep(self, failure: Failure) -> None:
        """Keep one failure per conversation, fault and repair. When full, only repaired ones."""
        room = _MOST_KEPT * (2 if failure.repair else 1 if failure.fault else 0)
        if len(self.failures) < room:
            sort = digest(failure.conversation, failure.fault, *(failure.repair or ()))
            self.failures.setdefault(sort, failure)
