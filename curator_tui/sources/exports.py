"""The log of what was sent to other tools, so that nothing goes twice or comes back as new."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from curator_tui.model.names import Verb
from curator_tui.sources.records import Problem
from curator_tui.store.draft import Draft
from curator_tui.store.store import Store

VERB: Verb = "export"


@dataclass
class Sent:
    written: int = 0
    known: int = 0
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, object]:
        return vars(self) | {"problems": [problem._asdict() for problem in self.problems]}


def log(draft: Draft, entry_id: str, key: str) -> None:
    """`key` is the echo, or else the id, of the record that an import would read back."""
    sent = draft.details.setdefault("sent", {})
    if isinstance(sent, dict):
        sent[entry_id] = key


def logged(store: Store) -> Iterator[tuple[str, str]]:
    """Each exported entry's id, with its key."""
    for change in store.history.changes(verb=VERB):
        if isinstance(sent := change.detail("sent"), dict):
            yield from ((entry_id, str(key)) for entry_id, key in sent.items())
