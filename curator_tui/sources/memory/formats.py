"""The formats of Markdown memory that need more than splitting at headings and bullets."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from curator_tui.git import main_checkout
from curator_tui.model.strings import LIST_MARKER, MAX_TEXT_BYTES, canonical, plural
from curator_tui.sources.memory.layouts import CLAUDE_TYPES, is_index
from curator_tui.sources.memory.page import (
    WHOLE_FILE,
    Memory,
    MemoryPage,
    PageSection,
    day_in,
    is_preamble,
    labelled,
    lessons,
    statements,
    statements_in,
    topics,
)
from curator_tui.sources.reading import time_at
from curator_tui.sources.records import FileLines, Notice, Problem, Row, Target, or_problem
from curator_tui.text.markdown import front_matter

# Claude Code and Gemini: an index, MEMORY.md, and a file for each memory

_LINE_START = re.compile(rf"\s*(?:{LIST_MARKER}\s+)?(?:\[[ xX]\]\s+)?(?:See\s+)?")
_LINK = re.compile(
    r"[*_]{0,3}(?:\[(?:(?!\]\(|\]\](?!\()).){0,300}\]\((?!\w+://)<?([^)#]*\.md)>?(?:#[^)]*)?\)"
    r"|\[\[(.{1,300}?)\]\](?!\())[*_]{0,3}"
)
"""A link to a Markdown file, or a `[[wiki link]]`."""
_SEPARATOR = re.compile(r"(?:[,;|·•]\s*(?:and\s+)?|^\s*(?:(?:and|[&/+])\s+)?)$")
"""Matches the text between two links, if the second starts a new item and is not in a remark."""


class _Pointer(NamedTuple):
    """An item in a line of an index: a link to a memory's file, and a remark on it."""

    link: re.Match[str]
    mentions: list[re.Match[str]]
    """The links within the remark."""
    end: int

    @property
    def remark(self) -> str:
        return self.link.string[self.link.end() : self.end].lstrip("*_ \t:.—–-").strip()


def indexed(pages: Sequence[MemoryPage]) -> Iterator[Memory | Problem]:
    """A memory for each file, and for each statement of the index that is not a link to one."""
    by_name = {page.name.lower(): page for page in pages if not is_index(page.path)}
    links: dict[str, list[tuple[str, FileLines]]] = defaultdict(list)
    for index in (page for page in pages if is_index(page.path)):
        for section, at, pointers in list(_pointer_lines(index)):
            # A remark on a file that is not here is a memory of its own.
            if any(p.remark and _linked_name(index, p.link) not in by_name for p in pointers):
                continue
            line = index.span(at, at + 1)
            for pointer in pointers:
                remark = pointer.remark and ": ".join(filter(None, [section.title, pointer.remark]))
                for link in (pointer.link, *pointer.mentions):
                    said = remark if link is pointer.link else ""
                    links[_linked_name(index, link)].append((said, line._replace(link=link[0])))
            index.hide(at, at + 1)
        yield from statements(index)
    for name, page in by_name.items():
        yield from or_problem(page.path, _memory_file(page, links[name]))


def subagents(pages: Sequence[MemoryPage], folder: Path) -> Iterator[Memory | Problem]:
    """Like `indexed`, with a folder for each subagent, which becomes the memory's author."""
    for found in indexed(pages):
        if isinstance(found, Memory):
            agent, *below = found.spans[0].path.relative_to(folder).parts
            found.values.update({"actor": agent, "tags": [agent]} if below else {})
        yield found


def without_links(line: str, links: Container[str]) -> str:
    """A line of an index without these links and their remarks. Empty if no other link is left."""
    pointers = _pointers_in(line.replace("\xa0", " "))
    items: list[tuple[str, str]] = []
    for before, pointer in zip([None, *pointers], pointers, strict=False):
        separator = line[before.end : pointer.link.start()] if before else ""
        if pointer.link[0] not in links:
            items.append((separator, line[pointer.link.start() : pointer.end]))
        else:
            # The remark goes with its memory, but it may hold the only link to another.
            items += [(", ", link[0]) for link in pointer.mentions if link[0] not in links]
    if not items:
        return ""
    (_, first), *rest = items
    return line[: pointers[0].link.start()] + first + "".join((s or ", ") + i for s, i in rest)


def _pointer_lines(index: MemoryPage) -> Iterator[tuple[PageSection, int, list[_Pointer]]]:
    """The lines that start with a link, and whose text does not go on in the next line."""
    code = [range(block.start, block.end) for block in index.blocks if block.kind == "code"]
    for section, at in ((s, at) for s in index.sections for at in range(s.body, s.end)):
        following = "".join(index.lines[at + 1 : at + 2])
        goes_on = re.match(r"\s+\S", following) and not _pointers_in(following)
        pointers = _pointers_in(index.lines[at])
        if pointers and not goes_on and not any(at in lines for lines in code):
            yield section, at, pointers


def _pointers_in(line: str) -> list[_Pointer]:
    """The items of a line such as `- [a](a.md), [b](b.md): remark`. It must start with a link."""
    start = _LINE_START.match(line)
    first = start and _LINK.match(line, start.end())
    if not first:
        return []
    pointers, previous = [_Pointer(first, [], len(line))], first
    for link in _LINK.finditer(line, first.end()):
        between = line[previous.end() : link.start()]
        if separator := _SEPARATOR.search(between):
            end = previous.end() + len(between[: separator.start()].rstrip())
            pointers[-1:] = pointers[-1]._replace(end=end), _Pointer(link, [], len(line))
        else:
            pointers[-1].mentions.append(link)
        previous = link
    return pointers


def _linked_name(index: MemoryPage, link: re.Match[str]) -> str:
    file = unquote(link[1] or f"{link[2].removesuffix('.md')}.md")
    return posixpath.normpath(posixpath.join(posixpath.dirname(index.name), file)).lower()


def _memory_file(page: MemoryPage, links: list[tuple[str, FileLines]]) -> Iterator[Memory]:
    """A file as one memory. `links` are the index's links to it, each with its remark."""
    body = "\n".join(page.lines[page.top :]).strip()
    if len(body.encode()) > MAX_TEXT_BYTES:
        yield from topics(page)
        return
    own = front_matter.description(page.lines)
    text = body or own
    remarks = dict.fromkeys(filter(None, [own, *(said for said, _ in links)]))
    # The index often repeats the description, with or without a heading before it.
    news = [
        said
        for said in remarks
        if not any(
            canonical(said) in canonical(other) for other in (text, *remarks.keys() - {said})
        )
    ]
    values = {
        **CLAUDE_TYPES.get(page.header.get("type", "").lower(), {"lane": "fact"}),
        "text": text or "\n".join(news),
        "title": page.header.get("name"),
        "description": "\n".join(news) or None,
        "created": time_at(page.header, "modified"),
    }
    if values["text"]:
        whole = page.span(0, len(page.lines))._replace(is_whole_file=True)
        yield Memory(values, (whole, *(span for _, span in links)), WHOLE_FILE)


# Codex: one folder for all projects, whose task groups say where they apply

_CODEX_INDEX_HEADINGS = r"(?i)rollout_summary_files|keywords|what.s in memory"
_CODEX_LANES = {"user preferences": {"lane": "preference", "source": "inferred"}}


def codex(pages: Sequence[MemoryPage], target: Target) -> Iterator[Memory | Notice]:
    """The statements that apply to this repo or, for the global store, to no folder."""
    left_out = 0
    for page in pages:
        applies = True
        for section in page.sections:
            if is_index(page.path) and (section.level == 1 or _applies_to(page, section)):
                applies = _is_for_target(_applies_to(page, section), target)
                left_out += not applies
            is_listing = any(re.fullmatch(_CODEX_INDEX_HEADINGS, h) for h in section.headings)
            if applies and not is_listing:
                yield from _codex_statements(page, section)
    if left_out:
        yield Notice(f"Left out {plural(left_out, 'task group')} of Codex's for other folders.")


def _codex_statements(page: MemoryPage, section: PageSection) -> Iterator[Memory]:
    title = re.sub(r"(?i)^task group:\s*", "", section.title or "")
    for memory in statements_in(page, section):
        text = re.sub(r"(\s*\[Task \d+\])+$", "", memory.values["text"])
        if not re.match(r"(?i)(scope|applies_to):|v\d+$", text):
            kind = _CODEX_LANES.get(section.heading.lower(), {})
            yield memory._replace(values={**kind, "text": text, "title": title})


def _applies_to(page: MemoryPage, section: PageSection) -> str:
    """The `cwd=` part of a task group's `applies_to:` line."""
    found = re.search(r"(?im)^applies_to:.*?(cwd=[^;\n]*)", page.text(section.body, section.end))
    return found[1] if found else ""


def _is_for_target(folders: str, target: Target) -> bool:
    if not folders or target.scope == "global":
        return not folders
    roots = "|".join(re.escape(str(root)) for root in (target.root, main_checkout(target.root)))
    return bool(re.search(rf"(?<![\w./-])({roots})(?![\w-]|\.\w)", folders))


# `.learnings` and `.jules`: files to which an agent appends records of a fixed shape

_LEARNING_HEADING = r"(?i)\[?((LRN|ERR|FEAT)-\d{4,8}-\w+)\]?\s*(.*)"
_LEARNING_LANES = {"correction": "rule", "best_practice": "heuristic"}
_LEARNING_LABELS = (
    "logged|priority|status|area|category|source|tags|related files|see also|promoted"
)
_DATED_HEADING = r"\W*\d{4}-\d\d-\d\d\W*?\s[-–—:]?\s*\[?(.*?)\]?"


def learnings(page: MemoryPage) -> Iterator[Memory]:
    """Records under `## [LRN-date-n] category`. A file that has none is read as lessons."""
    records = [
        (s, found) for s in page.sections if (found := re.fullmatch(_LEARNING_HEADING, s.heading))
    ]
    taken = [range(section.start, page.end_of(section)) for section, _ in records]
    for (section, found), lines in zip(records, taken, strict=True):
        if values := _learning(page, section, found[2].lower(), found[3]):
            yield Memory(values, (page.span(lines.start, lines.stop),), found[1].lower())
    for memory in lessons(page):
        is_taken = any(memory.spans[0].start in lines for lines in taken)
        if not (is_taken or _is_boilerplate(memory.values)):
            yield memory._replace(values={"lane": "heuristic"} | memory.values)


def _is_boilerplate(values: Row) -> bool:
    """Whether it is from the template that the tool puts at the top of each file."""
    template = r"(?i)(errors|feature requests)( log)?|.*(status definitions|skill extraction.*)"
    return not values["title"] or bool(re.fullmatch(template, values["title"]))


def _learning(page: MemoryPage, section: PageSection, kind: str, name: str) -> Row | None:
    lines = page.lines[section.body : page.end_of(section)]
    facts = dict(filter(None, (labelled(line, _LEARNING_LABELS) for line in reversed(lines))))
    own = [
        line
        for line in page.lines[section.body : section.end]
        if not labelled(line, _LEARNING_LABELS)
    ]
    parts = {
        part.heading.lower(): part
        for part in page.below(section)
        if part.level == section.level + 1
    }
    parts.pop("metadata", None)

    def taken(heading: str) -> str:
        part = parts.pop(heading, None)
        return page.text(part.body, page.end_of(part)) if part else ""

    summary, why = taken("summary"), taken("details")
    rest = [page.text(part.start, page.end_of(part)) for part in parts.values()]
    opening = re.sub(r"(^|\n)-{3,}$", "", "\n".join(own).strip())
    text = "\n\n".join(filter(None, [summary, opening.strip(), *rest])) or why
    if not text:
        return None
    category = name.strip().lower().replace(" ", "_")
    values: Row = {
        "lane": _LEARNING_LANES.get(category, "fact") if kind == "lrn" else "fact",
        "text": text,
        "why": why if why != text else None,
        "title": name if len(name.split()) > 2 or kind != "lrn" else None,
        "tags": [facts.get("area", ""), facts.get("tags", "")],
        "created": day_in(facts.get("logged", "")),
    }
    # A resolved learning still holds. A resolved error or feature request is over.
    status = re.sub(r"\W+", "_", facts.get("status", "").lower())
    is_over = status.startswith("wont_fix") or (kind != "lrn" and status.startswith("resolved"))
    retired = {"status": "deprecated", "status_why": f"It is marked {status} in {page.name}."}
    return values | (retired if is_over else {"status": "proposed"})


def jules(page: MemoryPage) -> Iterator[Memory]:
    """Records of `## date - title`, then what was learned, and last what to do about it."""
    for memory in lessons(page):
        values = memory.values
        heading = (values["title"] or "").rpartition(" > ")[2]
        if dated := re.fullmatch(_DATED_HEADING, heading):
            values["title"] = dated[1]
        elif is_preamble(page, memory) and memory.spans[0].start < page.sections[:2][-1].end:
            continue
        lines = values["text"].split("\n")
        for at, line in enumerate(lines):
            if at and (action := labelled(line, "action|prevention")):
                learned = labelled(lines[0], "learning")
                values["why"] = "\n".join([learned[1] if learned else lines[0], *lines[1:at]])
                values["text"] = "\n".join([action[1], *lines[at + 1 :]]).strip() or values["text"]
                break
        yield memory
