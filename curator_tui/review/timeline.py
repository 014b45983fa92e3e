"""Changes in words, for `log` and the history views."""

import heapq
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from curator_tui.model.entry import Entry, short
from curator_tui.model.strings import one_line, plural
from curator_tui.review.describe import marked
from curator_tui.store.change import Change
from curator_tui.store.fold import fold
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace


class Event(NamedTuple):
    """A change, with the store that holds it."""

    store: Store
    change: Change

    @property
    def undone(self) -> bool:
        return self.store.history.is_undone(self.change.id)

    def before(self, entry_id: str) -> Mapping[str, object]:
        """An entry's fields as they were just before this change."""
        steps = self.store.history.steps(entry_id)
        return fold(list(takewhile(lambda step: step.change.id != self.change.id, steps))) or {}

    def summary(self) -> str:
        """What the change was about, in a few words."""
        history, change = self.store.history, self.change
        if change.verb in ("render", "bootstrap") and (files := history.files_written(change)):
            return ", ".join(files)
        if change.verb in ("round", "run", "serve"):
            noun = "round" if change.verb == "round" else "run"
            return f"{noun.capitalize()} {change.detail(noun)}"
        if isinstance(said := change.detail("follows"), dict):
            return f"{'Stopped following ' if said.get('removed') else ''}{said.get('source')}"
        if change.verb == "audit":
            return plural(history.size(change), "finding")
        edited_first = (self.store.get(edit["entry"]) for edit in history.edits(change, limit=2))
        # A proposal that became an item says more than the first words of its list.
        first = sorted(filter(None, edited_first), key=lambda entry: not entry.covered_by)
        size = history.size(change)
        subject = marked(first[0], first[0].headline) if first else ""
        if not size:
            edited = history.tree_edit(change).get("set", {})
            pieces = history.tree().pieces if edited else {}
            titles = (pieces[key].title for key in edited if key in pieces and pieces[key].source)
            subject = one_line(next(titles, ""))
        if size > 9 or (size and not subject):
            subject = plural(size, "entry")
        elif size > 1:
            subject += f" (and {size - 1} more)"
        return f"{short(change.undoes)}: {subject}" if change.undoes else subject

    def to_dict(self) -> dict[str, object]:
        change = self.change
        edits = self.store.history.edits(change)
        entries = (self.store.get(edit["entry"]) for edit in edits)
        purged = {entry.id for entry in entries if entry and entry.is_purged}
        return {
            **change._asdict(),
            "tree": self.store.history.tree_edit(change) or None,
            "rendered": self.store.history.files_written(change) or None,
            "scope": self.store.scope,
            "undone": self.undone,
            "entries": [edit["entry"] for edit in edits],
            "edits": [{"entry": e["entry"]} if e["entry"] in purged else e for e in edits],
        }


def timeline(
    workspace: Workspace,
    *,
    about: Sequence[Entry] = (),
    actor: str | None = None,
    limit: int | None = None,
) -> list[Event]:
    """The changes of all stores, newest first."""
    ids = [entry.id for entry in about]
    lines = [
        [
            Event(store, change)
            for change in store.history.changes(entries=ids, actor=actor, limit=limit or -1)
            if not _is_repeated(store, change)
        ]
        for store in workspace.stores
    ]
    # Within a store the log's order rules, whatever the clocks said.
    return list(heapq.merge(*lines, key=lambda event: event.change.time, reverse=True))[:limit]


def _is_repeated(store: Store, change: Change) -> bool:
    """Whether it is an excerpt of a change that a merge has brought since."""
    return change.original is not change and bool(store.history.starting_with(change.original.id))


def last_round(workspace: Workspace) -> Change | None:
    """The change that closed the round before this one."""
    store = workspace.project
    return next(
        (c for c in store.history.changes(verb="round") if not store.history.is_undone(c.id)), None
    )


def round_after(previous: Change | None) -> int:
    """The number of the round that follows the one which `previous` closed."""
    number = previous.detail("round") if previous else 0
    return number + 1 if isinstance(number, int) else 1


def newness(workspace: Workspace) -> Callable[[Entry], bool]:
    """A test of whether an entry came after the last round was closed."""
    previous = last_round(workspace)
    return lambda entry: previous is not None and entry.created > previous.time
