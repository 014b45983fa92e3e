"""Reading architecture decision records as decisions, with their reasons, status and successors."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from curator_tui.sources.memory.page import WHOLE_FILE, Memory, MemoryPage, day_in, labelled
from curator_tui.sources.records import Row
from curator_tui.text.prose import fences

_DECISION = r"(the |architecture |proposed )?(decisions?( outcome| summary| made)?|proposal)"
_WHYS = ("rationale|reasons?|reasoning|why", "context.*|background|problem.*|motivation")
_LABELS = r"status|date|created|deciders?|authors?|tags|superseded(?: by)?|supersedes"
_RETIRED = ("superseded", "superceded", "deprecated", "rejected", "withdrawn", "obsolete")
_NUMBER = r"(?i)(?:adr)?[-_ #]*(\d{1,5})(?!\d|-\d\d-\d\d)"
_NUMBERING = (
    r"(?i)^(\[?adr[-_ ]*\d[\w-]*\]?( \([\d-]+\))?:|adr \([\d-]+\):"
    r"|\[?(adr[-_ ]*)?\d[\d-]*\]?(\s*[-–—:.]+|\s))\s*"
)
_LONGEST = {"text": 1200, "why": 600}
"""The longest text and reason, in characters. An approved decision is in every prompt."""


class _Adr(NamedTuple):
    """One decision record, with the records that it says it replaces or is replaced by."""

    page: MemoryPage
    values: Row
    state: str
    replaced_by: str
    """What follows "superseded by", where the status says that."""
    replaces: list[str]


def decisions(
    pages: Sequence[MemoryPage],
    id_of: Callable[[MemoryPage], str],
    shown: Callable[[MemoryPage], str],
) -> Iterator[Memory]:
    """A memory for each record. `shown` gives the name by which a reader finds its file."""
    adrs = [adr for page in pages if (adr := _read(page, shown(page)))]

    def link(old: _Adr, new: _Adr) -> None:
        new.values.setdefault("supersedes", id_of(old.page))
        if old.state in _RETIRED or new.state == "accepted":
            old.values.update(status="superseded", superseded_by=id_of(new.page), status_why=None)

    for adr in adrs:
        if successor := _named(adr.replaced_by, adr, adrs):
            link(adr, successor)
    for adr in adrs:
        for old in filter(None, (_named(mention, adr, adrs) for mention in adr.replaces)):
            if "superseded_by" not in old.values and not _leads_to(adr, old, adrs, id_of):
                link(old, adr)
    for adr in adrs:
        yield Memory(adr.values, (adr.page.span(0, len(adr.page.lines)),), WHOLE_FILE)


def _leads_to(start: _Adr, end: _Adr, adrs: list[_Adr], id_of: Callable[[MemoryPage], str]) -> bool:
    """Whether following successors leads from one record to another. Used to avoid a cycle."""
    successors = {id_of(adr.page): adr.values.get("superseded_by") for adr in adrs}
    at: str | None = id_of(start.page)
    while at and at != id_of(end.page):
        at = successors.pop(at, None)
    return at is not None


def _named(mention: str, own: _Adr, adrs: Sequence[_Adr]) -> _Adr | None:
    """The record that a text starts by naming, by its file or its number."""
    others = [adr for adr in adrs if adr is not own] if mention else []
    first = re.match(r"[\s*_`]*(?:\[[^\]]*\]\()?([^\s()]*)", mention.lower())
    name = (first[1] if first else "").rpartition("/")[2].strip("[]*_`.,;").removesuffix(".md")
    for adr in others:
        if adr.page.path.stem.lower() in (name, name.removeprefix("adr-")):
            return adr
    number = _number(mention.lstrip("[*_` "))
    same = [adr for adr in others if number is not None and _number(adr.page.path.name) == number]
    beside = [adr for adr in same if adr.page.path.parent == own.page.path.parent] or same
    return beside[0] if len(beside) == 1 else None


def _number(text: str) -> int | None:
    return int(found[1]) if (found := re.match(_NUMBER, text)) else None


def _read(page: MemoryPage, name: str) -> _Adr | None:
    opening = page.lines[page.top : page.top + 30]
    facts = dict(filter(None, (labelled(_row_as_label(line), _LABELS) for line in opening[::-1])))
    facts |= {key.replace("_", " ").replace("-", " "): value for key, value in page.header.items()}
    status = (facts.get("status") or _part(page, "status")).strip()
    if status.lower().endswith(" by"):
        status += " " + "".join(
            re.findall(rf"{re.escape(status)}\s*\n(.*)", "\n".join(opening))[:1]
        )
    decided = _part(page, _DECISION) or _labelled_paragraph(page, "decision")
    is_numbered = re.match(r"(?i)(adr\W?)?\d", page.path.name)
    if not (decided or status or (is_numbered and page.blocks)):
        return None
    heading = next((s.heading for s in page.sections if s.level == 1), "")
    heading = heading or page.header.get("title") or PurePosixPath(page.name).stem
    title = re.sub(_NUMBERING, "", heading) or heading
    text, is_cut = _shortened(decided or _first_prose(page) or title, _LONGEST["text"])
    why = next(filter(None, (_part(page, names) for names in _WHYS)), "")
    why = why or _labelled_paragraph(page, f"{_WHYS[0]}|context")
    why, is_why_cut = _shortened(why, _LONGEST["why"])
    state = next(iter(re.findall(r"[^\W\d_]+", status.lower())), "")
    successor = re.search(r"(?i)super[sc]eded[*_]*\s+by[*_:]*\s*(.*)", status)
    replaced_by = successor[1] if successor else facts.get("superseded by", "").strip("[] ")
    # adr-tools leaves "Accepted" above the line that it adds. "Partly superseded" still holds.
    if re.search(r"(?im)^\W*super[sc]eded[*_]*\s+by", status):
        state = "superseded"
    values: Row = {
        "lane": "decision",
        "title": title,
        "text": text + (f"\n\nThe rest is in {name}." if is_cut else ""),
        "why": why + (f"\n\nMore in {name}." if is_why_cut and not is_cut else "")
        or f"Recorded in {name}.",
        "description": f"{state.capitalize() or 'Recorded'} in {name}",
        "created": day_in(facts.get("date") or facts.get("created") or _part(page, "date")),
        "status": "deprecated" if state in _RETIRED else "proposed",
        "status_why": f"It is {state} in {name}." if state in _RETIRED else None,
    }
    claims = [facts.get("supersedes", ""), *re.findall(r"(?im)^\W*super[sc]edes\W*?\s(.*)", status)]
    whole = [claim for claim in claims if not re.search(r"(?i)\bpart|\bportion|\bonly\b", claim)]
    replaces = [one for claim in whole for one in re.split(r",\s*| and ", claim)]
    return _Adr(page, values, state, replaced_by if state in _RETIRED else "", replaces)


def _row_as_label(line: str) -> str:
    """A table row of two cells as `name: value`. Any other line stays as it is."""
    row = re.fullmatch(r"\s*\|([^|]*)\|([^|]*)\|\s*", line)
    return f"{row[1].strip().rstrip(':')}: {row[2]}" if row else line


def _part(page: MemoryPage, names: str) -> str:
    """The text under the first heading of such a name, without its consequences."""
    for section in page.sections:
        if section.level > 1 and re.fullmatch(rf"(?i)[\W\d]*({names})\W*", section.heading):
            aside = r"(?i)consequences|confirmation"
            later = (part.start for part in page.below(section) if re.search(aside, part.heading))
            return page.text(section.body, next(later, page.end_of(section)))
    return ""


def _labelled_paragraph(page: MemoryPage, names: str) -> str:
    for block in page.blocks:
        if found := labelled(page.lines[block.start], names):
            return "\n".join([found[1], *page.lines[block.start + 1 : block.end]]).strip()
    return ""


def _first_prose(page: MemoryPage) -> str:
    """The first text that is not metadata. The shortest records are a title and a paragraph."""
    for section in page.sections:
        lines = page.text(section.body, section.end).split("\n")
        text = "\n".join(
            line for line in lines if not labelled(_row_as_label(line), _LABELS)
        ).strip()
        if text and not re.fullmatch("(?i)status|date", section.heading):
            return text
    return ""


def _shortened(text: str, most: int) -> tuple[str, bool]:
    """The text cut between paragraphs or bullets, outside code, and whether it was cut."""
    if len(text) <= most:
        return text, False
    breaks = [found.start() for found in re.finditer(r"\n(?=\n|[-*+] |\d+\. )", text)]
    code = fences(text)
    ends = [
        at
        for at in breaks
        if at < most * 4
        and not any(fence.start <= at < fence.end for fence in code)
        and not re.search(r"(:\W*|(^|\n)#.*)$", text[:at].rstrip())
    ]
    end = max((at for at in ends if at <= most), default=ends[0] if ends else len(text))
    return text[:end].rstrip(), end < len(text)
