"""The log as other branches have it: in the shared log, and in git's commits.

The shared log is a copy of each change in git's common folder, which all worktrees can read.
`checkouts.py` works the entries out from it.
"""

import contextlib
import re
from collections.abc import Iterator, Mapping
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import get_args

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.files import MEGABYTE, decode, write_atomically
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import THREAD_UPDATE, Note
from curator_tui.model.names import ON_RECORD, Verdict
from curator_tui.store.change import EXCERPT, Change, Document, Edit
from curator_tui.store.derived import document_of
from curator_tui.store.log import Log, parse_file, place_of
from curator_tui.store.places import STORE_FOLDER, in_git_folder
from curator_tui.store.schema import EACH, encode
from curator_tui.store.store import Slice, Store

_LARGEST_COPY = 2 * MEGABYTE
"""Only an import is larger, and its source still has it."""
_VERDICT_DAYS = 30
_DECIDING = rf'"verb":\s*"({"|".join((*get_args(Verdict), "thread", "undo", "purge"))})"'


class SharedLog:
    """The copies of every checkout's changes, which show this one what the others have written."""

    def __init__(self, root: Path, store: Store) -> None:
        self._root, self._store = root, store
        folder = in_git_folder(str(root), "log")
        self.log = Log(Path(folder)) if folder else None

    def keep(self, path: Path) -> None:
        """Copy a new change file. A sandbox may forbid that, which must not fail the write."""
        with contextlib.suppress(OSError):
            if self.log and path.stat().st_size <= _LARGEST_COPY:
                copy = self.log.folder / path.relative_to(self._store.log.folder)
                write_atomically(copy, path.read_bytes(), durable=False)

    def state(self) -> object:
        """A value that changes whenever what other checkouts have written may have."""
        with contextlib.suppress(OSError):
            return self.log and (
                self.log.folder_times(),
                git.state(self._root),
                self._store.generation,
            )
        return None

    def not_reverted(self, missing: Mapping[str, Change]) -> list[Change]:
        """Those of the missing changes that no commit has taken out. It asks git."""
        if not missing:
            return []
        oldest = min(times.parse_time(change.time) for change in missing.values())
        gone = self.drop_reverted(f"--since={times.stamp(oldest - timedelta(days=7))}")
        return [change for path, change in missing.items() if path not in gone]

    def take_verdicts(self, branch: str | None) -> None:
        """Bring in what was decided in other checkouts about this branch's notes and proposals.

        Only an excerpt of each change is written here, as one verdict may cover the entries of
        many branches. It needs no lock: whoever writes it writes the same file.
        """
        if not self._store.exists:
            return
        since = times.days_ago(_VERDICT_DAYS)
        missing = self.missing_here(f"{since[:4]}/{since[5:10]}", _DECIDING)
        taken_out = cache(lambda: reverted(self._root, f"--since={since}"))
        for change in sorted((c for _, c in missing), key=lambda c: (c.number, c.id)):
            excerpt = change.excerpt(self._edits_for(branch, change))
            if not excerpt.edits or self._store.history.starting_with(excerpt.id):
                continue
            if taken_out().isdisjoint(place_of(one)[1] for one in (change, excerpt)):
                self._store.log.append(excerpt)
                self._store.refresh()

    def _edits_for(self, branch: str | None, change: Change) -> tuple[Edit, ...]:
        """A change's edits to this branch's entries, with what they replace and what they add."""
        # A change from this very branch is missing because git was told to take it out.
        if change.branch == branch and not any(map(_is_carried_over, change.edits)):
            return ()
        here = {e.id: e for e in self._store.get_all([edit["entry"] for edit in change.edits])}
        known = {None, *here, *(edit["entry"] for edit in change.edits if "create" in edit)}
        ours = {
            edit["entry"]
            for edit in change.edits
            if (entry := here.get(edit["entry"])) and self._awaits(entry, edit, branch)
            # An entry is not retired for a successor that this checkout would lack.
            if edit.get("set", {}).get("superseded_by") in known
        }

        # A proposal that replaces one item takes effect as an edit of the list.
        lists = {
            edit.get("set", {}).get("covered_by") or here[edit["entry"]].supersedes
            for edit in change.edits
            if edit["entry"] in ours and change.verb == "approve"
        }
        ours |= {e["entry"] for e in change.edits if "text" in e.get("set", {})} & lists & {*here}

        def is_wanted(edit: Edit) -> bool:
            values = edit.get("create", {}) | edit.get("set", {})
            is_for_us = edit["entry"] not in here and self._is_addressed_to(branch, change, values)
            links = (values.get("supersedes"), values.get("superseded_by"))
            return is_for_us or not ours.isdisjoint(
                (edit["entry"], *links, *(values.get("evidence") or ()))
            )

        wanted = [edit.copy() for edit in change.edits if is_wanted(edit)]
        for edit in (edit for edit in wanted if edit["entry"] in here):
            edit.pop("create", None)
        return tuple(wanted)

    def _is_addressed_to(self, branch: str | None, change: Change, values: Document) -> bool:
        """Whether a new entry is a pin on this branch, or a person's pin or note in its thread."""
        kind, _, name = str(values.get("on")).partition(":")
        if kind == "branch":
            return name == branch
        thread_id = name if kind == "thread" else values.get("thread")
        thread = self._store.get(thread_id) if thread_id else None
        return bool(thread and not change.detail("agent") and self._works_on(branch, thread))

    def _works_on(self, branch: str | None, thread: Entry) -> bool:
        notes = self._store.entries(Slice(["note"], ON_RECORD, {"thread": [thread.id]}))
        return self._is_linked and any(entry.branch == branch for entry in (thread, *notes))

    @property
    def _is_linked(self) -> bool:
        """Whether this is a linked worktree, and not the main checkout."""
        return Path(git.top_of(str(self._root)) or self._root, ".git").is_file()

    def _awaits(self, entry: Entry, edit: Edit, branch: str | None) -> bool:
        """Whether this checkout waits to hear of another one's edit to the entry."""
        decided_here = set(document_of(entry).get("_heads", {}).get("status", ()))
        if "status" in edit.get("set", {}) and decided_here.difference(
            edit.get("replaces", {}).get("status", ())
        ):
            return False
        if any(step.change.detail(EXCERPT) for step in self._store.history.steps(entry.id)):
            return True
        if entry.lane == "thread":
            return entry.is_live and self._works_on(branch, entry)
        # Approving a correction also changes files, which only a merge can bring.
        if entry.branch != branch or not is_open(entry) or entry.is_correction:
            return False
        # When a branch decides on a proposal that it inherited, the main checkout gets that by
        # a merge, which someone can review.
        return self._is_linked or entry.is_active or _is_carried_over(edit)

    def drop_reverted(self, *limits: str) -> set[str]:
        """Delete the copies of the changes that git has reverted, and return their paths."""
        dropped = set()
        if self.log and (names := reverted(self._root, *limits)):
            with contextlib.suppress(OSError):
                for folder in self.log.folder_times():
                    dropped |= {f"{folder}/{name}" for name in self.log.names(folder) & names}
            for path in dropped:
                with contextlib.suppress(OSError):
                    (self.log.folder / path).unlink()
        return dropped

    def missing_here(
        self, first_folder: str = "", matching: str = ""
    ) -> Iterator[tuple[str, Change]]:
        """The copied changes that this checkout's log lacks, each with its path.

        A file is parsed only if its text has the pattern `matching`.
        """
        if self.log is None:
            return
        query = f"SELECT id FROM changes WHERE id IN {EACH}"
        with contextlib.suppress(OSError):
            for folder in (f for f in self.log.folder_times() if f >= first_folder):
                names = {name.removesuffix(".json")[-16:]: name for name in self.log.names(folder)}
                held = {key for (key,) in self._store.rows(query, [encode(list(names))])}
                for name in (name for key, name in names.items() if key not in held):
                    with contextlib.suppress(CuratorError, OSError):
                        if re.search(matching, text := self.log.text(folder, name)):
                            yield f"{folder}/{name}", next(parse_file(text, name))


def is_open(entry: Entry) -> bool:
    """Whether it is a note or a proposal that a person can decide on in any checkout."""
    if isinstance(entry, Note) and entry.is_active:
        return entry.kind != THREAD_UPDATE
    # A hand edit is about one checkout's copy of a file.
    return entry.is_proposed and not entry.edited_file


def _is_carried_over(edit: Edit) -> bool:
    """Whether it is a verdict on an entry that came from another checkout with that verdict."""
    return "create" in edit and "set" in edit


# The log as git's commits hold it, whatever is checked out

LOG = f"{STORE_FOLDER}/log"


def ends_of(root: Path, git_range: str) -> tuple[str, str]:
    """The commit where B left A, and B, for `A..B` or `A...B`."""
    start, _, end = git_range.replace("...", "..", 1).partition("..")
    commits = []
    for name in (start or "HEAD", end or "HEAD"):
        asked = ("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        if not (commit := git.run(root, *asked)):
            raise CuratorError(f"git knows no commit '{name}' here.{_if_shallow(root)}")
        commits.append(commit.decode().strip())
    if not (base := git.run(root, "merge-base", *commits)):
        raise CuratorError(f"The ends of {git_range} share no commit.{_if_shallow(root)}")
    return base.decode().strip(), commits[1]


def _if_shallow(root: Path) -> str:
    is_shallow = (git.run(root, "rev-parse", "--is-shallow-repository") or b"").strip() == b"true"
    advice = " This clone is shallow: fetch both branches, with `git fetch --unshallow`."
    return advice if is_shallow else ""


def files_at(root: Path, commit: str) -> dict[str, str]:
    """By blob, the name of each file of the log."""
    rows = (row.split(None, 3) for row in git.paths(root, "ls-tree", "-rz", commit, LOG) or ())
    return {blob: name for _, _, blob, name in rows if name.endswith((".json", ".jsonl"))}


def reverted(root: Path, *limits: str) -> set[str]:
    """The file names of the changes that were taken out of the log by the last commit to move them.

    A commit that deletes a change's file and adds a pack with that change has not taken it out.
    `limits` are options of `git log`.
    """
    listing = ("log", "--all", "--reflog", "--full-history", "--date-order", "--no-renames")
    shape = ("--diff-filter=AD", "--raw", "--no-abbrev", "--format=%H", "-z")
    parts = iter(git.paths(root, *listing, *shape, *limits, "--", LOG) or ())
    commit, events = 0, []
    for part in parts:
        if len(fields := part.split()) != 5:
            commit += 1
            continue
        is_deleted = fields[4] == "D"
        events.append((commit, is_deleted, fields[2 if is_deleted else 3], next(parts)))
    if not any(is_deleted for _, is_deleted, _, _ in events):
        return set()
    packed: dict[str, list[str]] = {}
    packs = {blob: name for _, _, blob, name in events if name.endswith(".jsonl")}
    for blob, change in read_blobs(root, packs, []):
        packed.setdefault(blob, []).append(place_of(change)[1])
    is_out: dict[str, bool] = {}
    # The newest commit comes first, and within a commit the additions do.
    for _, is_deleted, blob, path in sorted(events):
        for name in packed.get(blob) or [path.rpartition("/")[2]]:
            is_out.setdefault(name, is_deleted)
    return {name for name, out in is_out.items() if out}


def read_blobs(
    root: Path, files: Mapping[str, str], damaged: list[str]
) -> Iterator[tuple[str, Change]]:
    """Each change with its blob. What could not be read is added to `damaged`."""
    asked = "".join(f"{blob}\n" for blob in files).encode()
    output, at = (files and git.run(root, "cat-file", "--batch", stdin=asked)) or b"", 0
    for blob, name in files.items():
        start, size = output.find(b"\n", at) + 1, 0
        with contextlib.suppress(IndexError):  # A partial clone may lack the blob.
            size = int(output[at:start].split()[2])
        at = start + size + (not output[at:start].endswith(b"missing\n"))
        try:
            for change in parse_file(decode(output[start : start + size], name)[0], name):
                yield blob, change
        except CuratorError as error:
            damaged.append(f"{name}: {error}")
