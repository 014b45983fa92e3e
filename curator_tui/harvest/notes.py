"""What is kept of one transcript: the person's best turns and the failed commands."""

from dataclasses import dataclass, field

from curator_tui.harvest.clipping import end_of, start_of
from curator_tui.harvest.commands.watching import (
    KEPT_LENGTH,
    Failure,
    Open,
    failure_of,
    has_worked,
    try_repair,
)
from curator_tui.harvest.guidance.cues import guidance_in
from curator_tui.harvest.guidance.own_words import own_passages
from curator_tui.harvest.transcripts.events import (
    Called,
    Edited,
    Event,
    Opened,
    Returned,
    Said,
    Typed,
)
from curator_tui.model.strings import canonical, digest, fingerprint

_MOST_KEPT = 1000
"""Of turns, and of failures, so that a file of any size takes little memory."""
_MOST_CALLS = 50
_CONTEXT = 300


@dataclass
class Turn:
    conversation: str
    quote: str
    text: str
    """The part of the quotation that reads as guidance."""
    score: float
    time: str
    row: str
    before: str = ""
    after: str = ""

    @property
    def key(self) -> str:
        return digest(fingerprint(self.quote), self.conversation)


@dataclass
class Notes:
    """It holds all that is needed to go on reading, when the transcript has grown."""

    conversation: str
    is_subagent: bool = False
    home: str | None = None
    turns: dict[str, Turn] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)
    last_said: str = ""
    last_turn: str = ""
    """Its key, if it was kept."""
    calls: dict[str, Called] = field(default_factory=dict)
    """Those that have not returned."""
    returned: list[str] = field(default_factory=list)
    """Digests of the latest that have, as some agents record a call twice."""
    pending: list[Open] = field(default_factory=list)

    def take(self, event: Event) -> None:
        match event:
            case Opened() if event.conversation not in ("", self.conversation):
                # A subagent's file may go on with a copy of its parent's header.
                self.conversation, self.home, self.pending = event.conversation, None, []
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
                self.home = event.folder if self.home is None else self.home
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
        """Before it is saved. Doing this for every event would take too long."""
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
            self.turns = dict(
                sorted(self.turns.items(), key=lambda kept: -kept[1].score)[:_MOST_KEPT]
            )

    def _returned(self, call: Called, result: Returned) -> None:
        if result.status is None:
            return
        is_repair = bool(self.pending) and has_worked(call, result)
        for pending in self.pending:
            pending.commands_left -= 1
            if is_repair:
                try_repair(pending, call, self.home or "")
                self._keep(pending.failure)
        self.pending = [p for p in self.pending if p.commands_left > 0 and not p.failure.repair]
        if failed := failure_of(self.conversation, call, result):
            self.pending.append(failed)
            self._keep(failed.failure)

    def _keep(self, failure: Failure) -> None:
        """One of each sort from a conversation. When full, only repaired ones get in."""
        room = _MOST_KEPT * (2 if failure.repair else 1 if failure.fault else 0)
        if len(self.failures) < room:
            sort = digest(failure.conversation, failure.fault, *(failure.repair or ()))
            self.failures.setdefault(sort, failure)
