"""Drawings of a folder tree: their paths are rebuilt from the indentation, and looked up."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from curator_tui.checks.references.evidence import Proof, RepoEvidence, StaleClaim, removed, renamed
from curator_tui.checks.references.excerpt import Excerpt, Stretch, is_placeholder, may_be_elsewhere
from curator_tui.checks.references.mentions import has_extension
from curator_tui.checks.references.paths import PERSONAL
from curator_tui.checks.references.worktree import parents, split

_ROW = re.compile(
    r"(?m)^(?P<indent>[ \t\xa0│┃|]*(?P<branch>[├└┣┗╰][─━]*|[|`+\\]--+)?[ \t\xa0]*)(?:[📁📂📄] ?)?"
    r"(?P<name>[\w.@~/$\[\]{}<>*+-]+)(?P<rest>[^\n]*)"
)
_REMARK = re.compile(r"\s*(?:$|#|//|←|<-|[-—–(] ?)|\s{2}")
_NOT_KEPT = re.compile(
    r"(?i)\b(?:generated|(?:git-?)?ignored|optional|planned|future|created|runtime|todo|if|removed)\b"
)
_MOST_ROOTS = 50


@dataclass
class DrawnRow:
    """A row of a drawing, with the rows that are indented under it."""

    written: str
    offset: int
    depth: int
    remark: str
    children: list["DrawnRow"] = field(default_factory=list)

    def under(self, folder: str) -> str:
        return posixpath.normpath(folder + self.written.lstrip("/"))

    def walk(self, folder: str) -> Iterator[str]:
        """The paths of all that is drawn beneath it, if it stands for `folder`."""
        for child in self.children:
            if not is_placeholder(child.written):
                yield (path := child.under(folder))
                yield from child.walk(f"{path}/")


def is_drawing(block: Stretch) -> bool:
    rows = list(_ROW.finditer(block.text))
    if sum(bool(row["branch"]) for row in rows) > 1:
        return True
    is_indented = len({len(row["indent"]) for row in rows}) > 1
    folders = sum(row["name"].endswith("/") for row in rows)
    return is_indented and folders > 1 and all(_REMARK.match(row["rest"]) for row in rows)


def stale_nodes(evidence: RepoEvidence, excerpt: Excerpt) -> Iterator[StaleClaim]:
    for block in filter(is_drawing, excerpt.blocks):
        top = _read(block)
        roots = [node for node in top.children if node.children]
        # Several top rows are the contents of one folder, or each the root of its own drawing.
        for root in roots if len(roots) == len(top.children) else [top]:
            yield from _Drawing(evidence, excerpt, root).stale()


def _read(block: Stretch) -> DrawnRow:
    top = DrawnRow("", block.offset, -1, "")
    trail = [top]
    for row in _ROW.finditer(block.text):
        if not _REMARK.match(row["rest"]):
            continue
        node = DrawnRow(
            row["name"], block.offset + row.start("name"), len(row["indent"]), row["rest"]
        )
        while trail[-1].depth >= node.depth:
            trail.pop()
        # Nothing stands inside a file, so what is drawn there is a list of its functions.
        if not has_extension(trail[-1].written) or trail[-1].written.startswith("."):
            trail[-1].children.append(node)
        trail.append(node)
    return top


class _Drawing:
    """A drawing, laid over the folder of the repo that it fits best."""

    def __init__(self, evidence: RepoEvidence, excerpt: Excerpt, root: DrawnRow) -> None:
        self._evidence = evidence
        self._tree = evidence.tree
        self._excerpt = excerpt
        self._root = root
        self._moved = "", ""
        """The old and the new path of the drawing's root, if it has moved."""

    def stale(self) -> Iterator[StaleClaim]:
        root = self._root
        drawn = sum(1 for _ in root.walk(""))
        if not drawn or root.written.startswith(("~", "$")) or re.match(r"/\w+/\w", root.written):
            return
        if old := self._root_that_moved():
            yield from self._after_a_move(old)
            return
        named = self._named_folders()
        fits = {folder: self._fit(folder) for folder in (*named, *self._excerpt.folders, "")}
        folder = max(fits, key=fits.__getitem__)
        # Rows that fit a deeper folder are stale if they moved there and the text does not say so.
        for own in self._excerpt.folders:
            if fits[own][2] * 2 > drawn and not root.written:
                folder = folder if self._is_mentioned(folder.removeprefix(own)) else own
        known = sum(fits[folder][1:])
        is_named = folder in named and root.written.strip("/").count("/") > 0
        if known * 2 < drawn or (known < 2 and not is_named):
            return
        is_sure = (is_named or fits[folder][1] >= 0.7 * drawn) and not is_placeholder(root.written)
        is_sure &= not may_be_elsewhere(self._excerpt, root.offset, root.offset)
        if folder and not self._tree.has(folder):
            yield from self._judge(root, folder[:-1], is_sure)
        else:
            yield from self._below(root, folder, is_sure)

    def _root_that_moved(self) -> str | None:
        """The folder that the first row names, if it held the drawn files and has gone."""
        name = self._root.written.removeprefix("./").strip("/")
        places = [f"{base}{name}/" for base in (*self._excerpt.folders, "")]
        if not name or any(map(self._tree.has, places)):
            return None
        gone = self._evidence.history.gone
        return next((place for place in places if place in gone and self._fit(place)[2]), None)

    def _after_a_move(self, old: str) -> Iterator[StaleClaim]:
        """The first row, and the rows that did not arrive where the folder went."""
        root, now = self._root, self._evidence.history.successor(old) or ""
        name = root.written.removeprefix("./").strip("/") + "/"
        # Under the heading "packages/web", `src/` may well mean `packages/web/src/`.
        if not (now.endswith(f"/{name}") and self._is_mentioned(now.removesuffix(name))):
            fix = now.removeprefix(old.removesuffix(name)) or None
            for stale in self._judge(root, old[:-1], is_sure=False):
                yield stale._replace(replacement=fix)
        if now:
            self._moved = old, now
            yield from self._below(root, now, is_sure=False)

    def _is_mentioned(self, folder: str) -> bool:
        """Whether the words around the drawing name this folder."""
        excerpt = self._excerpt
        around = (*excerpt.headings, excerpt.introduction, *(part.text for part in excerpt.prose))
        return folder.rstrip("/").rpartition("/")[2].lower() in " ".join(around).lower()

    def _named_folders(self) -> list[str]:
        """Those that the first row may stand for; with no such row, those that hold the others."""
        name = self._root.written.removeprefix("./").strip("/")
        index = self._tree.index
        if name:
            found = index.ending(f"{name}/") + self._evidence.history.gone.ending(f"{name}/")
        else:
            first = self._root.children[0].written.strip("/")
            found = [p.rstrip("/").removesuffix(first) for p in index.ending(f"{first}/")]
        return sorted(found, key=lambda folder: (folder.count("/"), folder))[:_MOST_ROOTS]

    def _fit(self, folder: str) -> tuple[float, int, int]:
        """A score, how many rows exist there, and how many once did."""
        paths = list(self._root.walk(folder))
        missing = [path for path in paths if not self._tree.has(path)]
        gone = sum(self._gone(path) is not None for path in missing)
        present = len(paths) - len(missing)
        is_near = folder.startswith(self._excerpt.folders)
        return present + 0.9 * gone + 0.05 * is_near, present, gone

    def _gone(self, path: str) -> str | None:
        """The path by which history knows a missing row."""
        old, now = self._moved
        before = old + path.removeprefix(now)
        spellings = (path, f"{path}/", before, f"{before}/")
        return next((one for one in spellings if one in self._evidence.history.gone), None)

    def _below(self, parent: DrawnRow, folder: str, is_sure: bool) -> Iterator[StaleClaim]:
        """The stale rows under `parent`. Of a missing branch, only its top row."""
        for node in parent.children:
            path = node.under(folder)
            if self._tree.has(path):
                yield from self._below(node, f"{path}/", is_sure)
            else:
                yield from self._judge(node, path, is_sure)

    def _judge(self, node: DrawnRow, path: str, is_sure: bool) -> Iterator[StaleClaim]:
        is_local = (
            self._tree.ignores(path) or self._tree.ignores(f"{path}/") or PERSONAL.search(path)
        )
        if is_local or _NOT_KEPT.search(node.remark) or re.search(r"[*{<$]|\.\.\.", node.written):
            return
        if gone := self._gone(path):
            yield self._departed(node, gone).about("tree", node.written, node.offset)
        elif is_sure and self._evidence.history.is_whole and self._should_exist(node, path):
            detail = f"`{path}` is not in the repo, and its history has no such path."
            yield Proof(detail).about("tree", node.written, node.offset)

    def _departed(self, node: DrawnRow, gone: str) -> Proof:
        history = self._evidence.history
        commit, now = history.last(gone).commit, history.successor(gone)
        if now is None:
            return removed(f"`{gone}`", commit)
        # A row can take a new name, but a move to another folder needs the drawing redone.
        (old_folder, old_name), (folder, name) = split(gone.rstrip("/")), split(now.rstrip("/"))
        start, found, end = node.written.rpartition(old_name)
        fix = start + name + end if found and folder == old_folder else None
        return renamed(f"`{gone}`", commit, now, fix)

    def _should_exist(self, node: DrawnRow, path: str) -> bool:
        is_a_path = node.written.endswith("/") or has_extension(node.written)
        if not is_a_path or is_placeholder(node.written):
            return False
        if self._evidence.source.may_create(split(path)[1]):
            return False
        # Drawings leave out levels, and extensions.
        folder, name = next(parents(path), ""), split(path)[1]
        namesakes = self._tree.index.ending(name) + self._tree.index.ending(f"{name}/")
        return not any(other.startswith(folder) for other in namesakes)
