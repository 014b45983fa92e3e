"""What a look at the repo concludes about one claim."""

from typing import Literal, NamedTuple

from curator_tui.checks.references.gitlog import Commit

Kind = Literal["path", "tree", "symbol", "env", "command", "tool", "version"]


class Stale(NamedTuple):
    reference: str
    """As written, without backticks or line number."""
    offset: int
    detail: str
    commit: str | None
    """The full id; None when the evidence is the work tree, or there is none."""
    replacement: str | None
    hint: bool
    """A shallow clone gave no evidence either way."""
    kind: Kind
    is_weak: bool = False


class Verdict(NamedTuple):
    detail: str
    commit: str | None = None
    replacement: str | None = None
    hint: bool = False
    is_weak: bool = False
    """It stands only if nothing in the wording suggests an example or a plan."""

    def on(self, kind: Kind, reference: str, offset: int) -> Stale:
        detail, commit, replacement, hint, is_weak = self
        return Stale(reference, offset, detail, commit, replacement, hint, kind, is_weak)


def removed(what: str, commit: Commit) -> Verdict:
    return Verdict(f"{what} was removed in {commit}.", commit.id)


def renamed(what: str, commit: Commit, now: str, replacement: str | None) -> Verdict:
    return Verdict(f"{what} was renamed in {commit} and is now `{now}`.", commit.id, replacement)


def unproven(what: str) -> Verdict:
    detail = f"{what} is missing, but this clone is shallow: run `git fetch --unshallow` to check."
    return Verdict(detail, hint=True, is_weak=True)
