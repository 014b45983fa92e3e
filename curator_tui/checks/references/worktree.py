"""The repo's paths: those that it has now, and those that history shows it lost."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.checks.references import gitlog
from curator_tui.checks.references.gitlog import ChangedFile, Commit, HistoryReader, Records
from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited
from curator_tui.model.globs import compile_globs
from curator_tui.model.strings import composed
from curator_tui.store.places import STORE_FOLDER

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_LISTING = ("ls-files", "-z", "-t", "--cached", "--deleted", "--others", "--exclude-standard")
_WITHOUT_THE_LOG = ("--", ".", f":(exclude){STORE_FOLDER}/log")
"""The log can have more files than the rest of the repo, and no claim is about one of them."""

_SEARCH = ("--diff-filter=ADR", "--max-count=20000", "-l2000")
_EMPTY_BLOBS = ("e69de29bb2d1d6434b8b29ae775ad8c2e48c5391", "473a0f4c3be8a93681a267e3b1e9a7dcda11")
_SURELY_THE_SAME = 75
"""How much of a file must stay, in percent, for a new name to be trusted."""
_ASSET = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|ico|mp4|woff2?|ttf)$")
_ARCHIVE = re.compile(r"(?i)archive|legacy|deprecated|backup|attic|(?<![a-z])(?:old|bak)(?![a-z])")


def parents(path: str) -> Iterator[str]:
    """The folders above a path, nearest first, each with its slash. The root is left out."""
    end = len(path) - 1
    while (end := path.rfind("/", 0, end)) > 0:
        yield path[: end + 1]


def split(path: str) -> tuple[str, str]:
    """The folder, with its slash unless it is the root, and the name."""
    at = path.rfind("/") + 1
    return path[:at], path[at:]


class PathIndex:
    """A set of paths to search by ending or by glob without a scan. Folders end in a slash."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)

    def __contains__(self, path: str) -> bool:
        return path in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def ending(self, tail: str) -> list[str]:
        """The paths whose last segments are these."""
        return self._by_ending.get(tail, [])

    def matching(self, glob: str) -> Iterator[str]:
        """The paths whose last segments match a glob. It must have a segment with no star."""
        fixed = (self._by_segment.get(part, []) for part in glob.split("/") if _is_fixed(part))
        pattern = re.escape(glob).replace(r"\*\*/", "(?:.*/)?").replace(r"\*\*", ".*")
        matcher = re.compile("(?:^|/)" + pattern.replace(r"\*", "[^/]*") + "/?$")
        candidates: list[str] = min(fixed, key=len, default=[])
        return filter(matcher.search, candidates)

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self._paths:
            index[path].append(path)
            for folder in parents(path):
                index[path[len(folder) :]].append(path)
        return index

    @cached_property
    def _by_segment(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self._paths:
            for segment in path.split("/"):
                index[segment].append(path)
        return index


def _is_fixed(segment: str) -> bool:
    return bool(segment) and "*" not in segment


class WorkTree:
    """The files that are in the checkout now, tracked or not."""

    def __init__(self, root: Path) -> None:
        self.root = root
        lines = gitlog.required(root, *_LISTING, *_WITHOUT_THE_LOG)
        listed = [(line[0], line[2:]) for line in lines if line]
        self.deleted = {path for tag, path in listed if tag == "R"}
        self.untracked = {path for tag, path in listed if tag == "?"}
        self.files = {path.rstrip("/") for _, path in listed} - self.deleted
        self.index = PathIndex(self.files.union(*map(parents, self.files)))
        self._ignore_files: dict[str, GitIgnoreSpec | None] = {}

    @cached_property
    def staged(self) -> list[gitlog.ChangedFile]:
        return gitlog.staged(self.root)

    def has(self, path: str) -> bool:
        """Whether a path exists. Ignored files count, as does anything beneath a submodule."""
        if path in self.index or f"{path}/" in self.index:
            return True
        if any(folder[:-1] in self.files for folder in parents(f"{path}.")):
            return True
        # The answer must be the same on a disk that ignores letter case or the form of accents.
        if listed := self._by_spelling.get(composed(path).rstrip("/").casefold()):
            return composed(path).rstrip("/") in listed
        place = os.path.join(self.root, path)
        if not os.path.isdir(place):
            return os.path.lexists(place)
        # Removing a folder's files often leaves the empty folder behind.
        return any(names and "__pycache__" not in folder for folder, _, names in os.walk(place))

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in (composed(path).rstrip("/") for path in self.index):
            found[path.casefold()].append(path)
        return found

    def ignores(self, path: str) -> bool:
        rules = [(folder, f"{folder}.gitignore") for folder in (*parents(path), "")]
        for folder, name in (*rules, ("", ".git/info/exclude")):
            spec = self._ignore_file(name)
            if spec and (is_ignored := spec.check_file(path[len(folder) :]).include) is not None:
                return is_ignored
        return False

    def read(self, name: str) -> bytes:
        """A file's bytes. Empty if it cannot be read, or is a link that leads out of the repo."""
        path = os.path.join(self.root, name)
        try:
            if os.path.islink(path) and not Path(path).resolve().is_relative_to(
                self.root.resolve()
            ):
                return b""
            return read_limited(path, 4, "a source file") if os.path.isfile(path) else b""
        except (OSError, ValueError, RuntimeError, CuratorError):
            return b""

    def _ignore_file(self, name: str) -> "GitIgnoreSpec | None":
        if name not in self._ignore_files:
            lines = text_of(self.read(name)).splitlines()
            self._ignore_files[name] = compile_globs(lines) if lines else None
        return self._ignore_files[name]


def text_of(data: bytes) -> str:
    """The bytes as text with plain line ends, or an empty string if they are not text."""
    try:
        return decode(data, "")[0].replace("\r\n", "\n")
    except CuratorError:
        return ""


class Departure(NamedTuple):
    """A file leaving its path, by deletion or by a rename."""

    age: int
    """The commit's place in the log; 0 is the work tree."""
    commit: Commit
    path: str
    renamed_to: str | None


class PathHistory:
    """Which paths left the repo, in which commit, and where they are now."""

    def __init__(self, tree: WorkTree, reader: HistoryReader) -> None:
        self._tree, self._reader = tree, reader
        self.is_whole = not reader.is_shallow
        """Whether a path that it does not know was never there."""
        records: Records = [(Commit(), list(_moves(_uncommitted(tree))))]
        records += reader.records("paths", self._read)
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
        """Where a path that is gone stands today. A move to an archive counts as a removal."""
        if path not in self._successors:
            now = self._follow_folder(path) if path.endswith("/") else self._follow(self.last(path))
            is_archived = now and _ARCHIVE.search(now) and not _ARCHIVE.search(path)
            self._successors[path] = None if is_archived else now
        return self._successors[path]

    def _read(self, revisions: str) -> Records:
        # Only exact renames can be told when a clone lacks the contents of old files.
        commits = self._reader.log(*_SEARCH, "-M", revisions, "--")
        if commits is None:
            commits = self._reader.log(*_SEARCH, "-M100%", revisions, "--")
        self.is_whole &= commits is not None
        return [(commit, list(_moves(changes))) for commit, changes in commits or ()]

    def _follow(self, departure: Departure) -> str | None:
        path = None
        while departure.renamed_to:
            path = departure.renamed_to
            later = [step for step in self._departures.get(path, ()) if step.age < departure.age]
            if not later:
                return path if path in self._tree.files else None
            departure = later[-1]
        return None

    def _follow_folder(self, folder: str) -> str | None:
        """Where a folder went: where most of its files did, in the same layout. Images aside."""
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


def _uncommitted(tree: WorkTree) -> list[ChangedFile]:
    return [
        *tree.staged,
        *(ChangedFile("D", path) for path in sorted(tree.deleted)),
        *(ChangedFile("A", path) for path in tree.untracked),
    ]


def _moves(changes: list[ChangedFile]) -> Iterator[tuple[str, str]]:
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


def _is_the_same_file(change: ChangedFile, renamed_to: str) -> bool:
    if split(change.path)[1] == split(renamed_to)[1]:
        return True
    return change.kept >= _SURELY_THE_SAME and not change.old_blob.startswith(_EMPTY_BLOBS)


def _without_extension(path: str) -> str:
    folder, name = split(path)
    return folder + (name.rpartition(".")[0] or name)
