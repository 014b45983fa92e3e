"""Judging a make target or a package script by the files that define it, now and before."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from curator_tui.checks.references import gitlog
from curator_tui.checks.references.commands import Call
from curator_tui.checks.references.gitlog import Commit
from curator_tui.checks.references.index import parents, split
from curator_tui.checks.references.manifests import (
    MAKE,
    PACKAGE,
    PATHSPECS,
    Manifest,
    kind_of,
    parse,
)
from curator_tui.checks.references.tree import Tree
from curator_tui.checks.references.verdict import Verdict, removed, renamed, unproven

_SEARCH = ("--no-renames", "--diff-filter=MD", "--max-count=3000", "--", *PATHSPECS)
_EMPTY = Manifest({})


class _Drop(NamedTuple):
    commit: Commit
    path: str
    recipe: str
    renamed_to: str | None


class ScriptJudge:
    def __init__(self, tree: Tree, is_shallow: Callable[[], bool]) -> None:
        self._tree = tree
        self._is_shallow = is_shallow
        self._now = {p: parse(p, tree.read(p)) for p in sorted(filter(kind_of, tree.files))}

    def judge(self, written: str, call: Call, folders: Sequence[str]) -> Verdict | None:
        kind = MAKE if call.runner == "make" else PACKAGE
        named = self._named(call, kind, folders)
        # A line that names no place may be meant for any, as a heading above it can say which.
        files = named or [path for path in self._now if kind_of(path) == kind]
        if any(self._now[path].may_run(call.name) for path in files):
            return None
        if call.folder.startswith(("/", "~", "$", "..")) and not named:
            return None
        what = f"The {kind} `{call.name}`"
        drops = [
            drop
            for drop in self._drops.get(call.name, ())
            if kind_of(drop.path) == kind and (drop.path in named or not named)
        ]
        above = {"", *folders, *(parent for folder in folders for parent in parents(folder))}
        drops = [drop for drop in drops if split(drop.path)[0] in above] or drops
        if not drops and named and kind == PACKAGE and (owner := self._sibling_with(call.name)):
            return Verdict(f"{what} is in {owner}, but not in {named[0]}, where this runs.")
        if not drops:
            is_surely_a_script = kind == MAKE or " run " in written
            return unproven(what) if files and is_surely_a_script and self._is_shallow() else None
        drop = drops[0]
        # With no script of that name, these run a dependency's program, as the script did.
        if call.runner not in ("make", "npm") and drop.recipe.split()[:1] == [call.name]:
            return None
        what += f" of {drop.path}"
        if now := self._successor(drop):
            return renamed(what, drop.commit, now, written.removesuffix(call.name) + now)
        return removed(what, drop.commit)

    def _named(self, call: Call, kind: str, folders: Sequence[str]) -> list[str]:
        """The files that the line picks with `cd`, `-C` or `--filter`."""
        if not (call.package or call.folder):
            return []
        places = {
            posixpath.normpath(base + (call.package or call.folder)) for base in (*folders, "")
        }
        files = {path: manifest for path, manifest in self._now.items() if kind_of(path) == kind}
        named = [
            path
            for path, manifest in files.items()
            if posixpath.dirname(path) in places or call.package == manifest.package != ""
        ]
        # Any Makefile may include any fragment.
        return named and [*named, *(path for path in files if path.endswith(".mk"))]

    def _sibling_with(self, name: str) -> str | None:
        """That another package has a script of this name shows that no program is meant."""
        for path, manifest in self._now.items():
            recipe = manifest.recipes.get(name) if "/" in path else None
            if recipe and kind_of(path) == PACKAGE and not recipe.startswith(name):
                return path
        return None

    def _successor(self, drop: _Drop) -> str | None:
        seen = set()
        while (name := drop.renamed_to) and name not in seen:
            if name in self._now.get(drop.path, _EMPTY).recipes:
                return name
            seen.add(name)
            drop = next((d for d in self._drops.get(name, ()) if d.path == drop.path), drop)
        return None

    @cached_property
    def _drops(self) -> dict[str, list[_Drop]]:
        """Each time that a file lost a name, newest first."""
        root = self._tree.root
        deleted = {*self._tree.deleted, *(change.path for change in gitlog.staged(root))}
        paths = sorted({*self._now, *filter(kind_of, deleted)})
        edits = [(Commit(), path, f"HEAD:{path}", "") for path in paths] + [
            (commit, change.path, change.old_blob, change.new_blob)
            for commit, changes in gitlog.log(root, *_SEARCH) or ()
            for change in changes
            if kind_of(change.path)
        ]
        owners = {blob: path for _, path, *pair in edits for blob in pair if blob.strip("0")}
        parsed = {blob: parse(owners[blob], data) for blob, data in gitlog.blobs(root, owners)}
        drops = defaultdict(list)
        for commit, path, old, new in edits:
            before = parsed.get(old, _EMPTY).recipes
            after = parsed.get(new, _EMPTY) if new else self._now.get(path, _EMPTY)
            for name in before.keys() - after.recipes.keys() if after.is_readable else ():
                added = after.recipes.keys() - before.keys()
                twins = [other for other in added if after.recipes[other] == before[name] != ""]
                twin = twins[0] if len(twins) == 1 else None
                drops[name].append(_Drop(commit, path, before[name], twin))
        return drops
