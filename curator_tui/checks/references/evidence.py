"""The evidence about a repo, and the proof that a check draws from it."""

from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from curator_tui.checks.references.gitlog import Commit, HistoryReader
from curator_tui.checks.references.manifests import Manifests
from curator_tui.checks.references.source import SourceNames
from curator_tui.checks.references.worktree import PathHistory, WorkTree

ClaimKind = Literal["path", "tree", "symbol", "env", "route", "command", "tool", "version"]


class RepoEvidence:
    """All that the checks know of a repo. Each part is read once, when first needed."""

    def __init__(self, root: Path, *, may_write: bool = True) -> None:
        self._root = root
        self._reader = HistoryReader(root, may_write=may_write)

    @property
    def is_shallow(self) -> bool:
        return self._reader.is_shallow

    @property
    def gaps(self) -> list[str]:
        """Of the parts that were needed so far, those whose history git could not read in full."""
        return self._reader.gaps

    @cached_property
    def tree(self) -> WorkTree:
        return WorkTree(self._root)

    @cached_property
    def history(self) -> PathHistory:
        return PathHistory(self.tree, self._reader)

    @cached_property
    def source(self) -> SourceNames:
        return SourceNames(self.tree, self._reader)

    @cached_property
    def manifests(self) -> Manifests:
        return Manifests(self.tree, self._reader)

    def unproven(self, what: str) -> "Proof":
        """A hint about something that is missing, where there is no history to ask."""
        why = "git cannot read this clone's history to check"
        if self.is_shallow:
            why = "this clone is shallow: run `git fetch --unshallow` to check"
        return Proof(f"{what} is missing, but {why}.", hint=True, is_weak=True)


class StaleClaim(NamedTuple):
    """A claim that the repo disproves, with its place in the text."""

    reference: str
    """As written, without backticks or line number."""
    offset: int
    detail: str
    commit: str | None
    """The full id; None when the evidence is the work tree, or there is none."""
    replacement: str | None
    hint: bool
    """A shallow or partial clone gave no evidence either way."""
    kind: ClaimKind
    is_weak: bool = False


class Proof(NamedTuple):
    """Why a claim is false. Its fields are those of `StaleClaim`."""

    detail: str
    commit: str | None = None
    replacement: str | None = None
    hint: bool = False
    is_weak: bool = False
    """True if wording that suggests an example or a plan is enough to drop the finding."""

    def about(self, kind: ClaimKind, reference: str, offset: int) -> StaleClaim:
        detail, commit, replacement, hint, is_weak = self
        return StaleClaim(reference, offset, detail, commit, replacement, hint, kind, is_weak)


def removed(what: str, commit: Commit) -> Proof:
    return Proof(f"{what} was removed in {commit}.", commit.id)


def renamed(what: str, commit: Commit, now: str, replacement: str | None) -> Proof:
    return Proof(f"{what} was renamed in {commit} and is now `{now}`.", commit.id, replacement)
