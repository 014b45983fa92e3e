"""What the manifests declare now, and what each commit dropped from them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from curator_tui.checks.references import gitlog
from curator_tui.checks.references.cache import HistoryCache, Records, Rows
from curator_tui.checks.references.gitlog import Commit
from curator_tui.checks.references.index import parents, split
from curator_tui.checks.references.manifests import PATHSPECS, Manifest, is_manifest, parse
from curator_tui.checks.references.tree import Tree

DEPENDENCY = "dependency"
SAMPLE = re.compile(r"(?i)(?:^|/)[_.]*(?:examples?|samples?|fixtures?|testdata|templates?)_*/")
"""Folders whose contents say nothing about the project itself."""

_SEARCH = ("--no-renames", "--diff-filter=MD", "--max-count=3000")
_COMMITS_AT_ONCE = 500
_EMPTY = Manifest()


class Drop(NamedTuple):
    commit: Commit
    path: str
    program: str
    """The first word of a recipe."""
    renamed_to: str


class Declared:
    def __init__(self, tree: Tree, cache: HistoryCache) -> None:
        self._tree = tree
        self._cache = cache
        paths = sorted(filter(is_manifest, tree.files), key=lambda path: (path.count("/"), path))
        self.now = {path: parse(path, tree.read(path)) for path in paths}
        """Nearest to the root first."""

    @cached_property
    def dependencies(self) -> dict[str, str]:
        """The first manifest that has each."""
        return {name: path for path in reversed(self.now) for name in self.now[path].dependencies}

    @cached_property
    def are_readable(self) -> bool:
        return all(self.now[path].is_readable or SAMPLE.search(path) for path in self.now)

    def drops(self, what: str, name: str) -> list[Drop]:
        """Each time that a file lost a `DEPENDENCY` or a runner's recipe, newest first."""
        return self._drops.get((what, name), [])

    @cached_property
    def _drops(self) -> dict[tuple[str, str], list[Drop]]:
        records: Records = [(Commit(), self._uncommitted())]
        records += self._cache.records("manifests", self._read)
        drops = defaultdict(list)
        for commit, rows in records:
            for what, name, path, program, renamed_to in rows:
                drops[what, name].append(Drop(commit, path, program, renamed_to))
        return drops

    def _uncommitted(self) -> Rows:
        deleted = {*self._tree.deleted, *(change.path for change in self._tree.staged)}
        paths = {
            f"HEAD:{path}": path for path in sorted({*self.now, *filter(is_manifest, deleted)})
        }
        return [
            row
            for name, data in gitlog.blobs(self._tree.root, paths)
            if data != self._tree.read(path := paths[name])
            for row in _dropped(path, parse(path, data), self.now.get(path, _EMPTY))
        ]

    def _read(self, revisions: str) -> Iterator[tuple[Commit, Rows]]:
        root = self._tree.root
        commits = gitlog.log(root, *_SEARCH, revisions, "--", *PATHSPECS) or []
        for start in range(0, len(commits), _COMMITS_AT_ONCE):
            batch = [
                (commit, [change for change in changes if is_manifest(change.path)])
                for commit, changes in commits[start : start + _COMMITS_AT_ONCE]
            ]
            paths = {
                blob: change.path
                for _, changes in batch
                for change in changes
                for blob in (change.old_blob, change.new_blob)
                if blob.strip("0")
            }
            parsed = {blob: parse(paths[blob], data) for blob, data in gitlog.blobs(root, paths)}
            for commit, changes in batch:
                rows: list[Sequence[str]] = []
                for change in changes:
                    after = _EMPTY if change.status == "D" else parsed.get(change.new_blob)
                    if after and (before := parsed.get(change.old_blob)):
                        rows += _dropped(change.path, before, after)
                yield commit, rows


def _dropped(path: str, before: Manifest, after: Manifest) -> Iterator[tuple[str, ...]]:
    if not after.is_readable:
        return
    added = after.recipes.keys() - before.recipes.keys()
    for name in sorted(before.recipes.keys() - after.recipes.keys()):
        recipe = before.recipes[name]
        twins = [other for other in added if after.recipes[other] == recipe != ""]
        program = "".join(recipe.split()[:1])
        yield before.runner, name, path, program, twins[0] if len(twins) == 1 else ""
    for name in sorted(before.dependencies.keys() - after.dependencies.keys()):
        yield DEPENDENCY, name, path, "", ""


def applies(path: str, folders: Sequence[str]) -> bool:
    """Whether a manifest stands in one of these folders or above one."""
    return split(path)[0] in {"", *folders, *(up for folder in folders for up in parents(folder))}
