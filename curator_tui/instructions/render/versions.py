"""The versions of a file that git holds, which tell where a hand edit came from.

They answer two questions: which commit made an edit, and whether it was typed at all. A merge of
two renders can leave text that nobody typed.
"""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path

from curator_tui import git
from curator_tui.instructions.render.hand_edits import Comparison, EditCommit, Fact, HandEdit
from curator_tui.instructions.render.last_render import LastRender
from curator_tui.store.places import STORE_FOLDER
from curator_tui.text.markdown.hashes import hashes_of

WORK_TREE, INDEX, ANCESTOR, OURS, THEIRS = "", ":0", ":1", ":2", ":3"
_MOST_COMMITS = 50

Compare = Callable[[bytes | None, Container[str] | None], Comparison | None]
"""Lines up a version's bytes, given which keys it may miss. None if it has no markers."""


def _ask(root: Path, *arguments: str) -> bytes:
    if (output := git.run(root, "--literal-pathspecs", *arguments)) is None:
        raise LookupError(arguments)
    return output


_about_a_commit = lru_cache(maxsize=256)(_ask)
"""A commit never changes, and the app asks again after every verdict. A failure is not kept."""


class Versions:
    """One file's versions, each named as git names it: a commit, or a stage of the index."""

    def __init__(self, root: Path, name: str) -> None:
        self._root, self._name = root, name
        self.data, self.parents = cache(self._data), cache(self._parents)
        self.holds = cache(self._holds)

    def _git(self, *arguments: str) -> str:
        return (self._output(*arguments) or b"").decode(errors="replace").strip()

    def _output(self, *arguments: str) -> bytes | None:
        is_lasting = any(re.match(r"[0-9a-f]{40}", argument) for argument in arguments)
        with contextlib.suppress(LookupError):
            return (_about_a_commit if is_lasting else _ask)(self._root, *arguments)
        return None

    def _data(self, version: str) -> bytes | None:
        return self._output("cat-file", "blob", f"{version}:./{self._name}")

    def _commit(self, *names: str) -> list[str]:
        found = (self._git("rev-parse", "--quiet", "--verify", name) for name in names)
        return [commit for commit in found if commit]

    def _parents(self, version: str) -> list[str]:
        if version == WORK_TREE:
            return [INDEX] if self.data(INDEX) is not None else [OURS, THEIRS]
        if heads := {INDEX: ("HEAD", "MERGE_HEAD"), OURS: ("HEAD",)}.get(version):
            return self._commit(*heads)
        if version == THEIRS:
            return self._commit("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")[:1]
        parents = self._git("rev-list", "--parents", "-1", version).split()[1:]
        if len(parents) == 1:
            return self._git("rev-list", "-1", parents[0], "--", self._name).split() or parents
        return parents

    def _holds(self, version: str, change: str) -> bool:
        """Whether the log had this change at that version."""
        where = self.parents(version) if version in (OURS, THEIRS) else [version]
        where = ["--cached"] if where in ([], [INDEX]) else where
        return bool(self._git("grep", "-lF", "-e", change, *where, "--", f"{STORE_FOLDER}/log"))

    def was_edit_at(self, version: str, edit: HandEdit, last: LastRender) -> bool:
        """Whether a difference was an edit already. Before the render, the file was only older."""
        key = edit.seen.key if edit.seen else edit.piece.key
        return edit.is_new_text or self.holds(
            version, last.written_in(key, spot=edit.kind == "move")
        )

    def commit(self, version: str) -> EditCommit:
        shape = ("log", "-1", "--no-show-signature", "--format=%an%n%s", version)
        author, _, subject = self._git(*shape).partition("\n")
        return EditCommit(version, author, subject, is_certain=bool(self.parents(version)))


def is_on_default_branch(root: Path, commit: str) -> bool:
    """With a remote, its branch counts: only what has arrived there can have been reviewed."""

    def ask(*arguments: str) -> str:
        return (git.run(root, *arguments) or b"").decode(errors="replace").strip()

    names = [ask("config", "init.defaultBranch") or "main", "main", "master"]
    places = ("refs/remotes/origin/", "refs/heads/")
    refs = ["refs/remotes/origin/HEAD", *(place + name for place in places for name in names)]
    tip = next(filter(None, (ask("rev-parse", "--quiet", "--verify", ref) for ref in refs)), None)
    return bool(tip) and git.run(root, "merge-base", "--is-ancestor", commit, str(tip)) is not None


def merge_sides(
    sides: Sequence[Comparison], versions: Versions | None, last: LastRender, compare: Compare
) -> tuple[list[HandEdit], list[Comparison]]:
    """The hand edits of a file that is in conflict, and the versions that were read for them.

    `sides` are the two sides of its conflict markers. Each lacks the other's render, so not all of
    its differences were typed. Git's stages tell: the edits are merged as git merges lines.
    """
    ours, theirs = sides
    both = ours.facts & theirs.facts
    if versions is None or None in (versions.data(OURS), versions.data(THEIRS)):
        found = (edit for side in sides for edit in side.edits)
        return _once(edit for edit in found if edit.is_new_text or edit.fact in both), []
    first = [compare(versions.data(stage), None) for stage in (OURS, THEIRS, ANCESTOR)]
    # A version without markers lacks all that was ever rendered.
    everything = {("absent", key) for key in last.words}
    on_ours, on_theirs, before = (one.facts if one else everything for one in first)
    typed = (on_ours & on_theirs) | (on_ours | on_theirs) - before
    may_miss = {str(fact[1]) for fact in typed if fact[0] == "absent"}
    # A side may lack an entry only because it rendered another successor than the other side.
    on_one_side = {key for key in may_miss if ("absent", key) not in on_ours & on_theirs}
    may_miss -= first[2].rendered_away_twice(on_one_side) if first[2] else set()
    stages = {s: found for s in (OURS, THEIRS) if (found := compare(versions.data(s), may_miss))}
    edits = [
        edit
        for stage, found in stages.items()
        for edit in found.edits
        if edit.fact in typed
        # A heading may only look moved, if the other side has replaced it with the same words.
        if edit.kind != "move" or edit.is_entry or versions.was_edit_at(stage, edit, last)
    ]
    earlier = {one.key: one.hashes for one in first[2].seen} if first[2] else {}
    for edit in edits:
        is_fresh = edit.kind == "reword" and edit.fact not in before
        if is_fresh and earlier.get(edit.piece.key) not in (None, hashes_of(edit.piece.source)):
            edit.conflicts_with = edit.piece.source
    # One side may have deleted by hand what the other has moved to another file.
    edits += first[2].deletions_of_what_left(*stages.values()) if first[2] else ()
    # What was typed or deleted after git stopped is in neither stage.
    staged = {fact[:2] for fact in on_ours | on_theirs}
    later = (edit for side in sides for edit in side.edits if edit.fact[:2] not in staged)
    edits += (e for e in later if e.is_new_text or (e.kind == "delete" and e.fact in both))
    return _once(edits), list(stages.values())


def _once(edits: Iterable[HandEdit]) -> list[HandEdit]:
    """Without repeats. Where one side reworded what the other deleted, the words stay."""
    found = list({edit.fact: edit for edit in reversed(list(edits))}.values())[::-1]
    reworded = {edit.piece.key for edit in found if edit.kind == "reword"}
    return [edit for edit in found if edit.kind != "delete" or edit.piece.key not in reworded]


class Tracer:
    """Follows hand edits back through a file's versions, to the commit that made each."""

    def __init__(
        self, versions: Versions, last: LastRender, compare: Compare, edits: Sequence[HandEdit]
    ) -> None:
        self._versions, self._last, self._steps = versions, last, 0
        may_miss = {edit.piece.key for edit in edits}
        self._at = cache(lambda version: compare(versions.data(version), may_miss))
        self._commit = cache(versions.commit)
        self._edits = edits
        self._kept: dict[Fact, HandEdit | None] = {edit.fact: edit for edit in edits}

    def typed(self, data: bytes | None) -> list[HandEdit]:
        """The edits without those that a merge has caused.

        `data` is the file as it is now. It is None for edits that `merge_sides` has sorted out.
        """
        self._follow(WORK_TREE, data, self._edits)
        return [edit for edit in self._kept.values() if edit]

    def _follow(self, version: str, data: bytes | None, edits: Sequence[HandEdit]) -> None:
        versions, parents = self._versions, self._versions.parents(version)
        self._steps += 1
        earlier = {parent: found for parent in parents if (found := self._at(parent))}
        facts = {parent: found.facts for parent, found in earlier.items()}
        is_merge = len(parents) > 1 and bool(earlier) and data is not None
        # Once a render has followed the merge, what is still there was typed.
        is_fresh = is_merge and any(versions.holds(p, self._last.last_change) for p in parents)
        inherited: dict[str, list[HandEdit]] = defaultdict(list)
        for edit in edits:
            having = [parent for parent in earlier if edit.fact in facts[parent]]
            source = (
                having
                if len(parents) == 1
                else [p for p in having if versions.was_edit_at(p, edit, self._last)]
            )
            if is_fresh and edit.kind == "delete" and edit.is_copy:
                # Both sides added the same line, for two entries, and git kept it once.
                self._kept[edit.fact] = None
            elif source:
                if is_fresh and edit.kind == "add":
                    edit = self._as_typed(edit, earlier[source[0]])
                inherited[source[0]].append(edit)
            elif is_fresh and self._is_from_git(edit, having, data):
                self._kept[edit.fact] = None
            elif version[:1] not in ("", ":") and (earlier or not parents):
                is_known = versions.was_edit_at(version, edit, self._last)
                edit.commit = self._commit(version) if is_known else None
        for parent, own in inherited.items() if self._steps < _MOST_COMMITS else ():
            self._follow(parent, versions.data(parent), own)

    def _is_from_git(self, edit: HandEdit, having: Sequence[str], data: bytes | None) -> bool:
        """For an edit that neither side of a merge had typed."""
        if edit.kind == "delete":
            # Only taking one side whole is no decision about this line.
            return any(self._versions.data(parent) == data for parent in having)
        return edit.is_copy or (not edit.is_new_text and bool(having or edit.kind == "move"))

    def _as_typed(self, edit: HandEdit, side: Comparison) -> HandEdit:
        """Git can put a line under another heading, where the other side has moved sections."""
        typed = next((e for e in side.edits if e.fact == edit.fact and e.kind == "add"), edit)
        if typed.piece.parent != edit.piece.parent:
            self._kept[edit.fact] = edit = typed
        return edit
