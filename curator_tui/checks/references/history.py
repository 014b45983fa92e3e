"""Which paths left the repo, in which commit, and where they are now."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from curator_tui.checks.references import gitlog
from curator_tui.checks.references.cache import HistoryCache, Records
from curator_tui.checks.references.gitlog import Change, Commit
from curator_tui.checks.references.index import PathIndex, parents, split
from curator_tui.checks.references.tree import Tree

_SEARCH = ("--diff-filter=ADR", "--max-count=20000", "-l2000")
_EMPTY_BLOBS = ("e69de29bb2d1d6434b8b29ae775ad8c2e48c5391", "473a0f4c3be8a93681a267e3b1e9a7dcda11")
_SURELY_THE_SAME = 75
"""How much of a file must stay, in percent, for a new name to be trusted."""
_ASSET = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|ico|mp4|woff2?|ttf)$")
_SHELVED = re.compile(r"(?i)archive|legacy|deprecated|backup|attic|(?<![a-z])(?:old|bak)(?![a-z])")


class Departure(NamedTuple):
    age: int
    """The commit's place in the log; 0 is the work tree."""
    commit: Commit
    path: str
    renamed_to: str | None


class History:
    def __init__(self, tree: Tree, cache: HistoryCache) -> None:
        self._tree = tree
        records: Records = [(Commit(), list(_moves(_uncommitted(tree))))]
        records += cache.records("paths", self._read)
        self._departures: dict[str, list[Departure]] = defaultdict(list)
        """Newest first. A folder has those of all its files."""
        for age, (commit, moves) in enumerate(records):
            for path, renamed_to in moves:
                departure = Departure(age, commit, path, renamed_to or None)
                for place in (path, *parents(path)):
                    self._departures[place].append(departure)
        self.gone = PathIndex(path for path in self._departures if path not in tree.index)
        self._successors: dict[str, str | None] = {}

    def last(self, path: str) -> Departure:
        return self._departures[path][0]

    def successor(self, path: str) -> str | None:
        """Where a path that is gone stands today, unless it was only put on a shelf."""
        if path not in self._successors:
            now = self._vote(path) if path.endswith("/") else self._follow(self.last(path))
            is_shelved = now and _SHELVED.search(now) and not _SHELVED.search(path)
            self._successors[path] = None if is_shelved else now
        return self._successors[path]

    def _read(self, revisions: str) -> Records:
        root = self._tree.root
        # Only exact renames can be told when a clone lacks the contents of old files.
        commits = gitlog.log(root, *_SEARCH, "-M", revisions, "--")
        if commits is None:
            commits = gitlog.log(root, *_SEARCH, "-M100%", revisions, "--") or []
        return [(commit, list(_moves(changes))) for commit, changes in commits]

    def _follow(self, departure: Departure) -> str | None:
        path = None
        while departure.renamed_to:
            path = departure.renamed_to
            later = [step for step in self._departures.get(path, ()) if step.age < departure.age]
            if not later:
                return path if path in self._tree.files else None
            departure = later[-1]
        return None

    def _vote(self, folder: str) -> str | None:
        """A folder went where most of its files did, in the same layout. Images have no say."""
        ever = self._departures[folder]
        ever = [step for step in ever if not _ASSET.search(step.path)] or ever
        latest = [step for step in ever if step.age == ever[0].age]
        votes: Counter[str] = Counter()
        for departure in latest:
            inner = "/" + departure.path[len(folder) :]
            if (now := self._follow(departure)) and now.endswith(inner):
                votes[now.removesuffix(inner) + "/"] += 1
        for place, count in votes.most_common(1):
            if count * 2 > len(latest) and count * 4 > len({step.path for step in ever}):
                return place
        return None


def _uncommitted(tree: Tree) -> list[Change]:
    return [
        *tree.staged,
        *(Change("D", path) for path in sorted(tree.deleted)),
        *(Change("A", path) for path in tree.untracked),
    ]


def _moves(changes: list[Change]) -> Iterator[tuple[str, str]]:
    """Each path that left, with its new path if that is certain."""
    deleted = [change.path for change in changes if change.status == "D"]
    added = [change.path for change in changes if change.status == "A"]
    for change in changes:
        if change.renamed_to and _is_the_same_file(change, change.renamed_to):
            yield change.path, change.renamed_to
        elif change.renamed_to:
            deleted.append(change.path)
            added.append(change.renamed_to)
    # Git misses a file that was rewritten in another language, but its name gives it away.
    by_stem = defaultdict(list)
    for path in added if deleted else ():
        by_stem[_without_extension(path)].append(path)
    for path in deleted:
        twins = by_stem.get(_without_extension(path), [])
        yield path, twins[0] if len(twins) == 1 else ""


def _is_the_same_file(change: Change, renamed_to: str) -> bool:
    if split(change.path)[1] == split(renamed_to)[1]:
        return True
    return change.kept >= _SURELY_THE_SAME and not change.old_blob.startswith(_EMPTY_BLOBS)


def _without_extension(path: str) -> str:
    folder, name = split(path)
    return folder + (name.rpartition(".")[0] or name)
