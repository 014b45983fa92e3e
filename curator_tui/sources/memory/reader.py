"""Reading the files of one layout of Markdown memory as records."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from curator_tui.git import main_checkout
from curator_tui.model.strings import LIST_MARKER, digest, fingerprint, plural
from curator_tui.sources.local_paths import ignored, place_of, shown_path
from curator_tui.sources.memory import adr, formats
from curator_tui.sources.memory.layouts import CLAUDE_MEMORY, MemoryLayout, Split, is_index
from curator_tui.sources.memory.page import (
    WHOLE_FILE,
    Memory,
    MemoryPage,
    lessons,
    statements,
    topics,
)
from curator_tui.sources.records import FullyRead, Item, Notice, Problem, Record, Target, or_problem

_Found = Memory | Problem | Notice
_PAGE_SPLITS: dict[Split, Callable[[MemoryPage], Iterable[Memory]]] = {
    "statements": statements,
    "topics": topics,
    "lessons": lessons,
    "learnings": formats.learnings,
    "jules": formats.jules,
}


def read(layout: MemoryLayout, path: Path, target: Target) -> Iterator[Item]:
    """The records at `path`. The layout's other files are read too, as they refer to each other."""
    top = layout.locate(path) or path
    if path != top and re.fullmatch(layout.index_file, path.name):
        path = path.parent
    files = layout.files_at(top)
    wanted = [file for file in files if file.is_relative_to(path)]
    status = [f for f in files if re.fullmatch(layout.status_files, files[f]) and f != path]
    private = ignored(target.root, wanted) if target.scope == "project" else []
    if len(private) == len(wanted):
        private = []  # The person was asked before a wholly ignored source got this far.
    opened = [
        page
        for file, name in files.items()
        if file not in (*status, *private)
        for page in or_problem(file, map(MemoryPage, [file], [name]))
    ]
    folder = _Folder(layout, top, [page for page in opened if isinstance(page, MemoryPage)], target)
    found = [*(one for one in opened if isinstance(one, Problem)), *folder.memories()]
    yield from folder.records(found, path)
    if left_out := [file.name for file in status if file in wanted]:
        yield Notice(f"Left out {', '.join(left_out)}: the state of the work, which soon changes.")
    if private:
        count = plural(len(private), "file")
        yield Notice(f"Left out {count} that git ignores. --private reads all.")
    unread = [*status, *private, *(Path(one.where) for one in found if isinstance(one, Problem))]
    yield FullyRead(layout.name, folder.place(path), tuple(map(folder.place, unread)))


class _Folder(NamedTuple):
    """The opened files of one layout. For a layout of a single file, `path` is that file."""

    layout: MemoryLayout
    path: Path
    pages: Sequence[MemoryPage]
    target: Target

    def memories(self) -> Iterable[_Found]:
        match self.layout.split:
            case "indexed":
                return formats.indexed(self.pages)
            case "subagents":
                return formats.subagents(self.pages, self.path)
            case "codex":
                return formats.codex(self.pages, self.target)
            case "adr":
                return adr.decisions(self.pages, self._id_of, self._shown)
            case split:
                return (memory for page in self.pages for memory in _PAGE_SPLITS[split](page))

    def records(self, found: Iterable[_Found], within: Path) -> Iterator[Item]:
        """The records, problems and notices that concern the files at one path."""
        pages = {page.path: page for page in self.pages}
        uses: Counter[tuple[Path, str]] = Counter()
        for one in found:
            if isinstance(one, Memory):
                path = one.spans[0].path
                if one.key:
                    # Agents number their records themselves, and may use a number twice.
                    uses[path, one.key] += 1
                    if (count := uses[path, one.key]) > 1:
                        one = one._replace(key=f"{one.key} {count}")
                if path.is_relative_to(within):
                    yield self._record(pages[path], one)
            elif isinstance(one, Notice) or Path(one.where).is_relative_to(within):
                yield one

    def place(self, path: Path) -> str:
        return place_of(path, self.target, self.path)

    def _record(self, page: MemoryPage, memory: Memory) -> Record:
        layout = self.layout
        values = {"lane": layout.lane, "actor": layout.actor or layout.name, **memory.values}
        words = (str(values.get(name) or "") for name in ("title", "text", "why"))
        key = [memory.key] if memory.key is not None else map(fingerprint, words)
        line = "" if memory.key == WHOLE_FILE else f", line {memory.spans[0].start + 1}"
        return Record(
            self._id_of(page, *key),
            values | {"origin": {"place": self.place(page.path), "file": page.name}},
            f"{page.path}{line}",
            layout.name,
            spans=memory.spans,
            is_known_by_text=memory.key is None,
            old_ids=tuple(digest(CLAUDE_MEMORY, self._repo, k) for k in _old_keys(page, memory)),
        )

    def _shown(self, page: MemoryPage) -> str:
        is_inside = page.path.is_relative_to(self.target.root)
        return shown_path(page.path, self.target.root) if is_inside else page.name

    @property
    def _repo(self) -> str:
        """Part of an id in the global store, where the file names of many repos meet."""
        return main_checkout(self.target.root).name if self.target.scope == "global" else ""

    def _id_of(self, page: MemoryPage, *key: str) -> str:
        name = page.name if self.layout.name == CLAUDE_MEMORY else self._shown(page)
        stem = name.lower().removesuffix(".md")
        return digest(self.layout.name, self._repo, stem, *filter(None, key))


def _old_keys(page: MemoryPage, memory: Memory) -> Iterable[str]:
    """What Curator 0.1 made this memory's ids from, so that its entries are recognised."""
    if memory.key == WHOLE_FILE:
        return [page.path.stem.lower()]
    if not is_index(page.path):
        return []
    span, by_line = memory.spans[0], _old_statements(page)
    return dict.fromkeys(by_line[at] for at in range(span.start, span.end) if at in by_line)


@lru_cache(maxsize=1)
def _old_statements(page: MemoryPage) -> dict[int, str]:
    """By line, the fingerprint of the statement that Curator 0.1 took it to be part of.

    This repeats that version's splitting exactly, fences included, and so must not be improved.
    """
    found: list[dict[int, str]] = []
    fenced = is_open = False
    for at, line in enumerate(page.lines[page.top :], start=page.top):
        is_fence = line.lstrip().startswith(("```", "~~~"))
        if found and (fenced or is_fence):
            found[-1][at] = line
        elif re.match(r"#{1,6}\s|\s*$|---+$|\s*<!--.*-->\s*$", line):
            is_open = False
        elif is_open and not re.match(rf"{LIST_MARKER}\s", line):
            found[-1][at] = line
        else:
            found.append({at: re.sub(rf"^\s*{LIST_MARKER}\s+", "", line)})
            is_open = True
        fenced ^= is_fence
    prints = (fingerprint("\n".join(lines.values())) for lines in found)
    return {at: text for lines, text in zip(found, prints, strict=True) for at in lines}
