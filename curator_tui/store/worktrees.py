"""The shared log: a copy of each change in git's common folder, which all worktrees can read."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.files import MEGABYTE, write_atomically
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import NOTE_KINDS, PIN, THREAD_UPDATE, Note
from curator_tui.store.change import Change, Step
from curator_tui.store.derived import as_entry
from curator_tui.store.log import Log
from curator_tui.store.slices import Slice
from curator_tui.store.store import Author, Store

_LARGEST_COPY = 2 * MEGABYTE
"""Only an import is larger, and its source still has it."""
_ANSWER_DAYS = 30
_MAY_BE_ANSWERED = [kind for kind in NOTE_KINDS if kind != "done"]


class SharedLog:
    """Shows a checkout the notes and proposals that other worktrees and branches have written."""

    def __init__(self, root: Path, store: Store) -> None:
        self._root, self._store = root, store
        common = git.common_folder(root)
        self.log = Log(common / "curator" / "log") if common else None

    def keep(self, path: Path) -> None:
        """Copy a new change file. A sandbox may forbid that, which must not fail the write."""
        with contextlib.suppress(OSError):
            if self.log and path.stat().st_size <= _LARGEST_COPY:
                copy = self.log.folder / path.relative_to(self._store.log.folder)
                write_atomically(copy, path.read_bytes(), durable=False)

    def state(self) -> object:
        """A value that changes whenever the result of `open_elsewhere` may have."""
        with contextlib.suppress(OSError):
            return self.log and (
                self.log.folder_times(),
                git.state(self._root),
                self._store.generation,
            )
        return None

    def open_elsewhere(self) -> dict[str, Entry]:
        """Open notes and proposals that this checkout's log does not have."""
        return self.elsewhere(_is_open)

    def elsewhere(self, wanted: Callable[[Entry], bool]) -> dict[str, Entry]:
        """The wanted ones among the entries that only other checkouts have."""
        missing = dict(self._missing_here())
        if found := self._folded(missing, wanted):
            oldest = min(times.parse_time(change.time) for change in missing.values())
            since = times.stamp(oldest - timedelta(days=7))
            if gone := self.drop_reverted(f"--since={since}") & missing.keys():
                return self._folded({k: c for k, c in missing.items() if k not in gone}, wanted)
        return found

    def take_answers(self, branch: str | None) -> None:
        """Bring in the answers that were given in another checkout to notes written here.

        Each pin keeps its id, so the two become one entry when the branches are merged.
        """
        waiting = Slice(["note"], ["active"], {"kind": _MAY_BE_ANSWERED})
        if not (self._store.exists and self._store.count(waiting)):
            return
        since = times.stamp(times.now() - timedelta(days=_ANSWER_DAYS))
        missing = [change for _, change in self._missing_here(f"{since[:4]}/{since[5:10]}")]
        undone = {change.undoes for change in missing}
        for change in missing:
            if change.verb == "answer" and change.id not in undone:
                self._take_answer(change, branch)

    def _take_answer(self, change: Change, branch: str | None) -> None:
        note_edit = next((edit for edit in change.edits if "set" in edit), None)
        pin_edit = next((edit for edit in change.edits if "set" not in edit), None)
        if not (note_edit and pin_edit and "create" in pin_edit):
            return
        # An answer from this very branch is missing because git was told to take it out.
        if change.branch == branch and "create" not in note_edit:
            return
        note, pin_id = self._store.get(note_edit["entry"]), pin_edit["entry"]
        if not (note and note.is_active and note.branch == branch) or self._store.get(pin_id):
            return
        with self._store.change(Author(change.actor, branch), "answer") as draft:
            if draft.get(pin_id) is None:
                draft.details.update(change.details or {})
                draft.create(PIN, {**pin_edit["create"], "created": change.time}, pin_id)
                draft.set(note.id, status="resolved", status_why=note_edit["set"].get("status_why"))

    def drop_reverted(self, *limits: str) -> set[str]:
        """Delete the copies of the changes that git has reverted, and return their paths."""
        from curator_tui.store import commits

        dropped = set()
        if self.log and (names := commits.reverted(self._root, *limits)):
            with contextlib.suppress(OSError):
                for folder in self.log.folder_times():
                    dropped |= {f"{folder}/{name}" for name in self.log.names(folder) & names}
            for path in dropped:
                with contextlib.suppress(OSError):
                    (self.log.folder / path).unlink()
        return dropped

    def _missing_here(self, first_folder: str = "") -> Iterator[tuple[str, Change]]:
        """The copied changes that this checkout's log lacks, each with its path."""
        if self.log is None:
            return
        with contextlib.suppress(OSError):
            for folder in (f for f in self.log.folder_times() if f >= first_folder):
                held = self._store.rows("SELECT name FROM files WHERE folder = ?", [folder])
                for name in self.log.names(folder).difference(name for (name,) in held):
                    # It may be here all the same, in a pack.
                    if not self._store.history.starting_with(name.removesuffix(".json")[-16:]):
                        with contextlib.suppress(CuratorError, OSError):
                            yield f"{folder}/{name}", next(self.log.read(folder, name))

    def _folded(
        self, changes: dict[str, Change], wanted: Callable[[Entry], bool]
    ) -> dict[str, Entry]:
        """The wanted entries that these changes create, oldest first."""
        if not changes:
            return {}
        from curator_tui.store.fold import fold

        steps: dict[str, list[Step]] = defaultdict(list)
        for change in changes.values():
            for position, edit in enumerate(change.edits):
                steps[edit["entry"]].append(Step(change, position, edit))
        found = {}
        for entry_id, own in steps.items():
            if self._store.get(entry_id) is None:
                own += self._store.history.steps(entry_id)
                folded = fold(sorted(own, key=lambda step: (step.change.number, step.change.id)))
                if folded and wanted(entry := as_entry(folded | {"elsewhere": True}, "project")):
                    found[entry_id] = entry
        return dict(sorted(found.items(), key=lambda item: item[1].created))


def _is_open(entry: Entry) -> bool:
    if isinstance(entry, Note) and entry.is_active:
        return entry.kind != THREAD_UPDATE
    return entry.is_proposed
