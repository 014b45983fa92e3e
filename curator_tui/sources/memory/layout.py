"""A layout of Markdown memory, and the source that it makes."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from curator_tui.git import main_checkout
from curator_tui.model.names import LaneName
from curator_tui.model.strings import digest, fingerprint, plural
from curator_tui.sources.memory import released
from curator_tui.sources.memory.page import Memory, Page
from curator_tui.sources.places import ignored, place_of
from curator_tui.sources.records import (
    Complete,
    Item,
    Notice,
    Problem,
    Record,
    Source,
    Target,
    guarded,
)

_DEEPEST = 4


class Folder(NamedTuple):
    """The pages of one layout. A layout of one file has that file as its `path`."""

    path: Path
    pages: Sequence[Page]
    target: Target
    source: str

    def place(self, path: Path) -> str:
        return place_of(path, self.target, self.path)

    def shown(self, page: Page) -> str:
        is_inside = page.path.is_relative_to(self.target.root)
        return page.path.relative_to(self.target.root).as_posix() if is_inside else page.name

    def id_of(self, page: Page, *key: str) -> str:
        # File names repeat from repo to repo, and the global store holds them all.
        space = main_checkout(self.target.root).name if self.target.scope == "global" else ""
        name = page.name if self.source == released.NAME else self.shown(page)
        return digest(self.source, space, name.lower().removesuffix(".md"), *filter(None, key))


Reader = Callable[[Folder], Iterable[Memory | Problem | Notice]]


def each_page(split: Callable[[Page], Iterable[Memory]]) -> Reader:
    return lambda folder: (memory for page in folder.pages for memory in split(page))


def named(pattern: str) -> Callable[[Path], Path | None]:
    """Finds the folder or file, at a path or above it, whose path ends so."""

    def locate(path: Path) -> Path | None:
        for place in (path, *path.parents[:_DEEPEST]):
            # A repo may itself be called "decisions", or lie in such a folder.
            if (place / ".git").exists():
                break
            if re.search(rf"(?i)/(?:{pattern})$", place.as_posix()):
                return place
        return None

    return locate


def in_repo(*patterns: str) -> Callable[[Path], Iterator[Path]]:
    """Finds these globs in any letter case. A link could lead anywhere, so none is followed."""

    def find(root: Path) -> Iterator[Path]:
        for pattern in patterns:
            caseless = re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", pattern)
            yield from (path for path in sorted(root.glob(caseless)) if path.resolve() == path)

    return find


class Layout(NamedTuple):
    name: str
    title: str
    locate: Callable[[Path], Path | None]
    """The layout's folder or file, if a path is that or lies in it."""
    find: Callable[[Path], Iterable[Path]]
    read: Reader
    lane: LaneName = "fact"
    """For a memory that names none."""
    actor: str | None = None
    private: bool = False
    removable: bool = True
    files: str = ".*"
    """A pattern for the names of the Markdown files that hold memory."""
    passing: str = "(?!)"
    """The same for those that only say how the work stands. They are read when they are named."""
    whole: str = "(?!)"
    """The same for one that stands for its whole folder."""

    @property
    def source(self) -> Source:
        recognise, read = partial(_recognise, self), partial(_read, self)
        return Source(
            *(self.name, self.title, recognise, read, self.find, self.private),
            is_markdown=True,
            removable=self.removable,
        )


def _files(layout: Layout, home: Path) -> dict[Path, str]:
    """Each with its name in the layout's folder."""
    if not home.is_dir():
        return {home: home.name} if home.is_file() else {}
    found = (path for path in home.rglob("*.[mM][dD]") if path.is_file() and not path.is_symlink())
    names = {path: path.relative_to(home).as_posix() for path in sorted(found)}
    return {path: name for path, name in names.items() if re.fullmatch(layout.files, name)}


def _recognise(layout: Layout, path: Path) -> bool:
    path = _absolute(path)
    if not (path.is_dir() or path.suffix.lower() == ".md") or not (home := layout.locate(path)):
        return False
    # A folder that was emptied still has something to tell: that its memories are gone.
    files = _files(layout, home)
    return any(file.is_relative_to(path) for file in files) or (
        path == home and not layout.private and path.is_dir() and not any(path.iterdir())
    )


def _absolute(path: Path) -> Path:
    return path.absolute().parent.resolve() / path.name if path.is_file() else path.resolve()


def _read(layout: Layout, path: Path, target: Target) -> Iterator[Item]:
    """The whole layout is read, as its files refer to each other. Only `path` is handed on."""
    path = _absolute(path)
    home = layout.locate(path) or path
    if path != home and re.fullmatch(layout.whole, path.name):
        path = path.parent
    files = _files(layout, home)
    passing = [f for f, name in files.items() if re.fullmatch(layout.passing, name) and f != path]
    wanted = [file for file in files if file.is_relative_to(path)]
    private = ignored(target.root, wanted) if target.scope == "project" else []
    # A source that is ignored as a whole has needed consent to come this far.
    private = private if len(private) < len(wanted) else []
    pages: list[Page] = []
    results: list[Memory | Problem | Notice] = []
    for file in (file for file in files if file not in (*passing, *private)):
        for opened in guarded(file, map(Page, [file], [files[file]])):
            (results.append(opened) if isinstance(opened, Problem) else pages.append(opened))
    folder = Folder(home, pages, target, layout.name)
    results += layout.read(folder)
    yield from _items(layout, folder, results, path)
    if left_out := [file.name for file in passing if file.is_relative_to(path)]:
        yield Notice(f"Left out {', '.join(left_out)}: the state of the work, which soon changes.")
    if private:
        yield Notice(
            f"Left out {plural(len(private), 'file')} that git ignores. --private reads all."
        )
    unread = [*passing, *private, *(Path(one.where) for one in results if isinstance(one, Problem))]
    yield Complete(layout.name, folder.place(path), tuple(map(folder.place, unread)))


def _items(
    layout: Layout, folder: Folder, results: Iterable[Memory | Problem | Notice], wanted: Path
) -> Iterator[Item]:
    pages = {page.path: page for page in folder.pages}
    keys: Counter[tuple[Path, str]] = Counter()
    for result in results:
        if isinstance(result, Memory):
            path = result.spans[0].path
            if result.key:
                # Agents number their records themselves, and use a number twice.
                keys[path, result.key] += 1
                if (count := keys[path, result.key]) > 1:
                    result = result._replace(key=f"{result.key} {count}")
            if path.is_relative_to(wanted):
                yield _record(layout, folder, pages[path], result)
        elif isinstance(result, Notice) or Path(result.where).is_relative_to(wanted):
            yield result


def _record(layout: Layout, folder: Folder, page: Page, memory: Memory) -> Record:
    origin = {"place": folder.place(page.path), "file": page.name}
    values = {"lane": layout.lane, "actor": layout.actor or layout.name, **memory.values}
    words = (str(values.get(name) or "") for name in ("title", "text", "why"))
    key = [memory.key] if memory.key is not None else map(fingerprint, words)
    return Record(
        folder.id_of(page, *key),
        values | {"origin": origin},
        f"{page.path}, line {memory.spans[0].start + 1}" if memory.key != "" else str(page.path),
        layout.name,
        spans=memory.spans,
        is_unnamed=memory.key is None,
        earlier_ids=released.ids(page, memory, folder.target),
    )
