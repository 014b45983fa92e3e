"""A folder with an index, MEMORY.md, and a file for each memory, as Claude and Gemini keep."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from curator_tui.errors import CuratorError
from curator_tui.model.strings import MAX_TEXT_BYTES, canonical
from curator_tui.sources.memory.homes import INDEX
from curator_tui.sources.memory.page import Memory, Page, Section
from curator_tui.sources.memory.splitting import statements, topics
from curator_tui.sources.reading import files_in, head, time_at
from curator_tui.sources.records import Problem, Row, Span
from curator_tui.text.markdown import front_matter

_TYPES: dict[str, Row] = {
    "user": {"lane": "preference", "source": "inferred"},
    "feedback": {"lane": "rule"},
    "project": {"lane": "fact", "domain": "project"},
    "reference": {"lane": "fact", "domain": "reference"},
}
_POINTER = (
    r"(?:(?:[-*+]|\d+[.)])\s+)?(?:See\s+)?[*_]*"
    r"(?:\[.*?\]\((?!\w+://)<?([^)#]*\.md)>?(?:#[^)]*)?\)|\[\[(.+?)\]\])[*_\s:.—–-]*(.*)"
)


def is_index(path: Path) -> bool:
    return path.name.lower() == INDEX.lower()


def is_typed(path: Path) -> bool:
    """Whether its front matter is that of one of Claude's memories."""
    header = front_matter.read(head(path).splitlines()) if path.suffix.lower() == ".md" else {}
    return header.get("type", "").strip("\"'").lower() in _TYPES


def folder_of(path: Path) -> Path | None:
    """The folder of memories that a path is, or is in. A project's own folder is never one."""
    for folder in [path] if path.is_dir() else path.parents[:3]:
        files = files_in(folder, "*.[mM][dD]")
        has_index = any(map(is_index, files))
        signs = [(folder / ".git").exists(), any(file.stem.upper() == "README" for file in files)]
        if folder.name == "memory" and not all(signs) and (has_index or any(map(is_typed, files))):
            return folder
        if any(signs):
            break
        if has_index and (folder == path or any(map(is_typed, files))):
            return folder
    return path if is_typed(path) else None


def memories(pages: Sequence[Page]) -> Iterator[Memory | Problem]:
    by_name = {page.name.lower(): page for page in pages if not is_index(page.path)}
    pointers: dict[str, list[tuple[str, Span]]] = defaultdict(list)
    for index in (page for page in pages if is_index(page.path)):
        for section, at, name, said in list(_pointers(index)):
            # A remark on a file that is not here is a memory of its own.
            if name in by_name or not said:
                said = ": ".join(filter(None, [section.title, said])) if said else ""
                pointers[name].append((said, index.span(at, at + 1)))
                index.lines[at] = ""
        yield from statements(index)
    for name, page in by_name.items():
        try:
            yield from _memory(page, pointers[name])
        except CuratorError as error:
            yield Problem(str(page.path), str(error))


def _pointers(index: Page) -> Iterator[tuple[Section, int, str, str]]:
    """The lines that are a link and a remark, each with the file's name and the remark."""
    code = [range(block.start, block.end) for block in index.blocks if block.kind == "code"]
    for section, at in ((s, at) for s in index.sections for at in range(s.body, s.end)):
        found = re.fullmatch(_POINTER, index.lines[at].strip())
        following = "".join(index.lines[at + 1 : at + 2])
        goes_on = re.match(r"\s+\S", following) and not re.fullmatch(_POINTER, following.strip())
        if found and not goes_on and not any(at in lines for lines in code):
            file = unquote(found[1] or f"{found[2].removesuffix('.md')}.md")
            name = posixpath.normpath(posixpath.join(posixpath.dirname(index.name), file))
            yield section, at, name.lower(), found[3].strip()


def _memory(page: Page, pointers: list[tuple[str, Span]]) -> Iterator[Memory]:
    body = "\n".join(page.lines[page.top :]).strip()
    if len(body.encode()) > MAX_TEXT_BYTES:
        yield from topics(page)
        return
    own = _description(page)
    text = body or own
    remarks = dict.fromkeys(filter(None, [own, *(said for said, _ in pointers)]))
    # The index often repeats the description, with or without a heading before it.
    news = [
        said
        for said in remarks
        if not any(
            canonical(said) in canonical(other) for other in (text, *remarks.keys() - {said})
        )
    ]
    values = {
        **_TYPES.get(page.header.get("type", "").lower(), {"lane": "fact"}),
        "text": text or "\n".join(news),
        "title": page.header.get("name"),
        "description": "\n".join(news) or None,
        "created": time_at(page.header, "modified"),
    }
    if values["text"]:
        whole = page.span(0, len(page.lines))._replace(is_the_file=True)
        yield Memory(values, (whole, *(span for _, span in pointers)), "")


def _description(page: Page) -> str:
    """It may go on over several lines."""
    header = "\n".join(page.lines[: page.top])
    found = re.search(r"(?im)^description\s*:[ \t]*(?:[>|][+-]?)?(.*(?:\n[ \t]+.*)*)", header)
    said = " ".join(found[1].split()) if found else ""
    is_quoted = len(said) > 1 and said[0] == said[-1] and said[0] in "\"'"
    return said[1:-1].replace('\\"', '"') if is_quoted else said
