"""Which paths left the repo, in which commit, and where they are now."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from curator_tui.checks.references import gitlog
from curator_tui.checks.references.gitlog import Change, Commit
from curator_tui.checks.references.index import PathIndex, parents, split
from curator_tui.checks.references.tree import Tree

_SEARCH = ("--diff-filter=ADR", "--max-count=20000", "-l2000")


class Departure(NamedTuple):
    age: int
    """The commit's place in the log; 0 is the work tree."""
    commit: Commit
    path: str
    renamed_to: str | None


class History:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        # Only exact renames can be told when a clone lacks the contents of old files.
        commits = gitlog.log(tree.root, *_SEARCH, "-M")
        if commits is None:
            commits = gitlog.log(tree.root, *_SEARCH, "-M100%") or []
        self._departures: dict[str, list[Departure]] = defaultdict(list)
        """Newest first. A folder has those of the last commit that took files from it."""
        for age, (commit, changes) in enumerate([(Commit(), _uncommitted(tree)), *commits]):
            for path, renamed_to in _moves(changes):
                self._note(Departure(age, commit, path, renamed_to))
        self.gone = PathIndex(path for path in self._departures if path not in tree.index)
        self._successors: dict[str, str | None] = {}

    def last(self, path: str) -> Departure:
        return self._departures[path][0]

    def successor(self, path: str) -> str | None:
        """Where a path that is gone stands today."""
        if path not in self._successors:
            is_folder = path.endswith("/")
            self._successors[path] = (
                self._vote(path) if is_folder else self._follow(self.last(path))
            )
        return self._successors[path]

    def _note(self, departure: Departure) -> None:
        self._departures[departure.path].append(departure)
        for folder in parents(departure.path):
            known = self._departures[folder]
            if not known or known[0].age == departure.age:
                known.append(departure)

    def _follow(self, departure: Departure) -> str | None:
        path = None
        while departure.renamed_to:
            path = departure.renamed_to
            later = [step for step in self._departures.get(path, ()) if step.age < departure.age]
            if not later:
                break
            departure = later[-1]
        return path if path in self._tree.files else None

    def _vote(self, folder: str) -> str | None:
        """A folder went where most of its files did."""
        departures = self._departures[folder]
        renamed = [departure for departure in departures if departure.renamed_to]
        if len(renamed) * 2 < len(departures):
            return None
        votes: Counter[str] = Counter()
        for departure in renamed:
            if now := self._follow(departure):
                depth = departure.path.count("/", len(folder))
                votes[[*parents(now), *[""] * (depth + 1)][depth]] += 1
        for place, count in votes.most_common(1):
            if place and count * 2 > votes.total():
                return place
        return None


def _uncommitted(tree: Tree) -> list[Change]:
    return [
        *gitlog.staged(tree.root),
        *(Change("D", path) for path in sorted(tree.deleted)),
        *(Change("A", path) for path in tree.untracked),
    ]


def _moves(changes: list[Change]) -> Iterator[tuple[str, str | None]]:
    """Git misses the rename of a file that was also rewritten, but its name gives it away."""
    yield from ((change.path, change.renamed_to) for change in changes if change.status == "R")
    deleted = [change.path for change in changes if change.status == "D"]
    if not deleted:
        return
    added: dict[str, list[str]] = defaultdict(list)
    for path in (change.path for change in changes if change.status == "A"):
        for key in _likenesses(path):
            added[key].append(path)
    rivals = Counter(key for path in deleted for key in _likenesses(path))
    for path in deleted:
        keys = (key for key in _likenesses(path) if rivals[key] == len(added[key]) == 1)
        yield path, next((added[key][0] for key in keys), None)


def _likenesses(path: str) -> tuple[str, ...]:
    """The same file with another extension, and the same name in another folder."""
    folder, name = split(path)
    stem = name.rpartition(".")[0] or name
    says_little = stem.lower() in ("__init__", "index", "main", "mod", "readme", "package")
    return (f"/{folder}{stem}",) if says_little else (f"/{folder}{stem}", name)
