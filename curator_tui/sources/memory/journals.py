"""Files to which an agent appends records of a fixed shape: `.learnings` and `.jules`."""

import re
from collections.abc import Iterator

from curator_tui.sources.memory.page import Memory, Page, Section, day_in, labelled
from curator_tui.sources.memory.splitting import is_preamble, lessons
from curator_tui.sources.records import Row

_RECORD = r"(?i)\[?((LRN|ERR|FEAT)-\d{4,8}-\w+)\]?\s*(.*)"
_LANES = {"correction": "rule", "best_practice": "heuristic"}
_FACTS = "logged|priority|status|area|category|source|tags|related files|see also|promoted"
_DATED = r"\W*\d{4}-\d\d-\d\d\W*?\s[-–—:]?\s*\[?(.*?)\]?"


def learnings(page: Page) -> Iterator[Memory]:
    """Records under `## [LRN-date-n] category`. A file that has none is read as lessons."""
    records = [(s, found) for s in page.sections if (found := re.fullmatch(_RECORD, s.heading))]
    taken = [range(section.start, page.end_of(section)) for section, _ in records]
    for (section, found), lines in zip(records, taken, strict=True):
        if values := _learning(page, section, found[2].lower(), found[3]):
            yield Memory(values, (page.span(lines.start, lines.stop),), found[1].lower())
    for memory in lessons(page):
        is_taken = any(memory.spans[0].start in lines for lines in taken)
        if not (is_taken or _is_boilerplate(memory.values)):
            yield memory._replace(values={"lane": "heuristic"} | memory.values)


def _is_boilerplate(values: Row) -> bool:
    """What the tool's template puts at the top of each file."""
    template = r"(?i)(errors|feature requests)( log)?|.*(status definitions|skill extraction.*)"
    return not values["title"] or bool(re.fullmatch(template, values["title"]))


def _learning(page: Page, section: Section, kind: str, name: str) -> Row | None:
    lines = page.lines[section.body : page.end_of(section)]
    facts = dict(filter(None, (labelled(line, _FACTS) for line in reversed(lines))))
    own = [line for line in page.lines[section.body : section.end] if not labelled(line, _FACTS)]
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
        "lane": _LANES.get(category, "fact") if kind == "lrn" else "fact",
        "text": text,
        "why": why if why != text else None,
        "title": name if len(name.split()) > 2 or kind != "lrn" else None,
        "tags": [facts.get("area", ""), facts.get("tags", "")],
        "created": day_in(facts.get("logged", "")),
    }
    # Resolved means that the slip was mended. The lesson still holds, but an error is over.
    status = re.sub(r"\W+", "_", facts.get("status", "").lower())
    is_over = status.startswith("wont_fix") or (kind != "lrn" and status.startswith("resolved"))
    retired = {"status": "deprecated", "status_why": f"It is marked {status} in {page.name}."}
    return values | (retired if is_over else {"status": "proposed"})


def jules(page: Page) -> Iterator[Memory]:
    """`## date - title`, then what was learned, and last what to do about it."""
    for memory in lessons(page):
        values = memory.values
        heading = (values["title"] or "").rpartition(" > ")[2]
        if dated := re.fullmatch(_DATED, heading):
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
