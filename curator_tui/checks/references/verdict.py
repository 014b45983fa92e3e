"""What a look at the repo concludes about one reference."""

from typing import NamedTuple

from curator_tui.checks.references.gitlog import Commit


class Verdict(NamedTuple):
    detail: str
    commit: str | None = None
    replacement: str | None = None
    hint: bool = False
    by_name_only: bool = False
    """The evidence is a file of that name in some other folder."""


def removed(what: str, commit: Commit) -> Verdict:
    return Verdict(f"{what} was removed in {commit}.", commit.id)


def renamed(what: str, commit: Commit, now: str, replacement: str | None) -> Verdict:
    return Verdict(f"{what} was renamed in {commit} and is now `{now}`.", commit.id, replacement)


def unproven(what: str) -> Verdict:
    detail = f"{what} is missing, but this clone is shallow: run `git fetch --unshallow` to check."
    return Verdict(detail, hint=True)
