"""The versions of a file that git holds: its commits, and the stages of the index."""

import contextlib
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from curator_tui import git
from curator_tui.file_names import name_on_disk
from curator_tui.store.places import STORE_FOLDER

WORK_TREE, INDEX, ANCESTOR, OURS, THEIRS = "", ":0", ":1", ":2", ":3"


class FileCommit(NamedTuple):
    """A commit that changed the file."""

    id: str
    author: str
    subject: str
    is_certain: bool
    """False for the oldest commit of a shallow clone, which may only have the change already."""


def is_commit(version: str) -> bool:
    return version not in (WORK_TREE, INDEX, ANCESTOR, OURS, THEIRS)


def _ask(root: Path, *arguments: str) -> bytes:
    if (output := git.run(root, "--literal-pathspecs", *arguments)) is None:
        raise LookupError(arguments)
    return output


_about_a_commit = lru_cache(maxsize=256)(_ask)
"""A commit never changes, and the app asks again after every verdict. A failure is not kept."""


class Versions:
    """One file's versions, each named as git names it: a commit, or a stage of the index."""

    def __init__(self, root: Path, name: str) -> None:
        self._root, self.name = root, name
        self._in_git = name_on_disk(root, name)
        self.data, self.parents = cache(self._data), cache(self._parents)
        self.changes = cache(self._changes)

    def _git(self, *arguments: str) -> str:
        return (self._output(*arguments) or b"").decode(errors="replace").strip()

    def _output(self, *arguments: str) -> bytes | None:
        is_lasting = any(re.match(r"[0-9a-f]{40}", argument) for argument in arguments)
        with contextlib.suppress(LookupError):
            return (_about_a_commit if is_lasting else _ask)(self._root, *arguments)
        return None

    def _data(self, version: str) -> bytes | None:
        return self._output("cat-file", "blob", f"{version}:./{self._in_git}")

    def _commit(self, *names: str) -> list[str]:
        found = (self._git("rev-parse", "--quiet", "--verify", name) for name in names)
        return [commit for commit in found if commit]

    def _parents(self, version: str) -> list[str]:
        if version == WORK_TREE:
            return [INDEX] if self.data(INDEX) is not None else [OURS, THEIRS]
        if heads := {INDEX: ("HEAD", "MERGE_HEAD"), OURS: ("HEAD",)}.get(version):
            return self._commit(*heads)
        if version == ANCESTOR:
            return []
        if version == THEIRS:
            return self._commit("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")[:1]
        parents = self._git("rev-list", "--parents", "-1", version).split()[1:]
        if len(parents) == 1:
            return self._git("rev-list", "-1", parents[0], "--", self._in_git).split() or parents
        return parents

    def _changes(self, version: str) -> frozenset[str]:
        """The ids of the changes that the log had at that version. Empty if git cannot tell."""
        is_side = version in (OURS, THEIRS, ANCESTOR)
        where = self.parents(version) if is_side else ["--cached" if version == INDEX else version]
        pattern, log = '"id": *"[0-9a-f]+"', f"{STORE_FOLDER}/log"
        found = self._git("grep", "-hoE", "-e", pattern, *where, "--", log) if where else ""
        return frozenset(re.findall("[0-9a-f]{8,}", found))

    def ancestors(self) -> list[str]:
        """What the two sides of a conflict started from. Crossed merges leave several commits."""
        merged, picked = self._commit("MERGE_HEAD"), self.parents(THEIRS)
        if merged:
            return self._git("merge-base", "--all", "HEAD", *merged).split()
        return self._commit(*(f"{commit}^" for commit in picked)) or [ANCESTOR]

    def commit(self, version: str) -> FileCommit:
        shape = ("log", "-1", "--format=%an%n%s", version)
        author, _, subject = self._git(*shape).partition("\n")
        return FileCommit(version, author, subject, is_certain=bool(self.parents(version)))


def is_on_default_branch(root: Path, commit: str) -> bool:
    """With a remote, its branch counts: only what has arrived there can have been reviewed."""
    tip = git.default_branch(root)
    return bool(tip) and git.run(root, "merge-base", "--is-ancestor", commit, str(tip)) is not None
