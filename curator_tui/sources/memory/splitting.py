"""Cutting free-form Markdown into memories that each make sense with their heading."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import PurePosixPath

from curator_tui.sources.memory.page import Memory, Page, Section, day_in, labelled
from curator_tui.text.markdown.blocks import BULLET, units

_LONGEST_TOPIC = 1500
"""In characters. A longer section would crowd out everything else that is recalled with it."""
_WORDS_OF_A_SENTENCE = 11
_PARTS_OF_A_LESSON = (
    "mistake|problem|symptom|issue|what happened|what went wrong|(?:root )?cause|context|trigger"
    "|correction|pattern|fix|solution|rule|lesson|learning|prevention|why|how to apply|action"
)


def statements(page: Page) -> Iterator[Memory]:
    """Each bullet and paragraph, with whatever it introduces."""
    for section in page.sections:
        yield from statements_in(page, section)


def statements_in(page: Page, section: Section) -> Iterator[Memory]:
    if _is_one_story(page, section):
        yield _whole(page, section)
        return
    found = [u for u in units(page.lines[section.body : section.end]) if u.kind == "entry"]
    spans: list[tuple[int, int]] = []
    for unit in found:
        start, end = section.body + unit.start, section.body + unit.end
        # An example means little without the sentence above it.
        if spans and page.lines[start].lstrip().startswith(("```", "~~~")):
            start = spans.pop()[0]
        spans.append((start, end))
    for start, end in spans:
        if text := _unbulleted(page, start, end):
            yield Memory({"text": text, "title": section.title}, (page.span(start, end),))
    is_alone = not found and not any(page.below(section))
    if is_alone and section.level > 1 and len(section.heading.split()) > 4:
        values = {"text": section.heading, "title": " > ".join(section.headings[:-1])}
        yield Memory(values, (page.span(section.start, section.end),))


def topics(page: Page) -> Iterator[Memory]:
    """Each section, unless it is long or is a list of sentences that stand alone."""
    subject = re.sub("[-_]+", " ", PurePosixPath(page.name).stem).capitalize()
    reason = None
    for section, following in zip(page.sections, [*page.sections[1:], None], strict=True):
        if section is reason:
            continue
        found = list(_topic(page, section))
        # Logs of decisions put the why under a heading of its own.
        if following and following.heading.lower() == "rationale" and len(found) == 1:
            reason, span = following, found[0].spans[0]._replace(end=following.end)
            why = page.text(following.body, following.end)
            found = [Memory(found[0].values | {"why": why}, (span,))]
        for memory in found:
            memory.values["title"] = memory.values["title"] or subject
            yield memory


def lessons(page: Page) -> Iterator[Memory]:
    """A lesson is a bullet, or a section with its subsections, such as Mistake and Rule."""
    taken = 0
    for section in page.sections:
        if section.start < taken:
            continue
        parts = [labelled(f"{part.heading}:", _PARTS_OF_A_LESSON) for part in page.below(section)]
        if section.level > 1 and parts and sum(map(bool, parts)) * 2 >= len(parts):
            taken = page.end_of(section)
            found = [_whole(page, section._replace(end=taken))]
        elif not section.headings:
            found = list(_listed(page, section))
        elif _is_one_incident(page, section):
            found = [_whole(page, section)]
        else:
            found = list(_topic(page, section, words=0))
        for memory in found:
            memory.values["created"] = day_in(section.title or "")
            yield memory


def _is_one_incident(page: Page, section: Section) -> bool:
    """In any language: its heading has a date and a title, or its paragraphs have labels."""
    text = page.text(section.body, section.end)
    labels = re.findall(r"(?m)^\*\*([^*\n]{1,25}?)(?:[:：]\*\*|\*\*[:：])", text)
    is_titled = day_in(section.heading) and re.search(r"[^\W\d]{2}", section.heading)
    return bool(text) and bool(is_titled or len(labels) == len(set(labels)) > 1)


def _listed(page: Page, section: Section) -> Iterator[Memory]:
    """Under the file's title, a paragraph above the lessons only says what the file is for."""
    found = list(statements_in(page, section))
    has_more = len(found) > 1 or any(page.below(section))
    if found and has_more and is_preamble(page, found[0]):
        del found[0]
    yield from found


def is_preamble(page: Page, memory: Memory) -> bool:
    span = memory.spans[0]
    is_paragraph = not any(map(BULLET.match, page.lines[span.start : span.end]))
    about = r"(?i)\b(this (file|document|log)|lessons|learnings|corrections|patterns)\b"
    return is_paragraph and bool(re.search(about, memory.values["text"]))


def _topic(page: Page, section: Section, words: int = _WORDS_OF_A_SENTENCE) -> Iterator[Memory]:
    """A list is split if its items have this many words on average."""
    parts = list(statements_in(page, section))
    texts = [part.values["text"] for part in parts]
    is_list = all(BULLET.match(page.lines[part.spans[0].start]) for part in parts)
    are_sentences = len(" ".join(texts).split()) >= words * len(texts)
    if len(parts) < 2 or (is_list and are_sentences):
        yield from parts
    elif sum(map(len, texts)) <= _LONGEST_TOPIC:
        yield _whole(page, section)
    else:
        yield from _in_runs(page, parts)


def _in_runs(page: Page, parts: list[Memory]) -> Iterator[Memory]:
    """A fragment stays with the part before it."""
    runs: list[list[Memory]] = []
    for part in parts:
        is_fragment = len(part.values["text"].split()) < _WORDS_OF_A_SENTENCE
        if runs and is_fragment:
            runs[-1].append(part)
        else:
            runs.append([part])
    for first, *rest in runs:
        start, end = first.spans[0].start, [first, *rest][-1].spans[0].end
        joined = Memory(first.values | {"text": page.text(start, end)}, (page.span(start, end),))
        yield joined if rest else first


def _is_one_story(page: Page, section: Section) -> bool:
    """Such as `Mistake: …` and `Rule: …`, of which neither half makes sense alone."""
    lines = (line for line in page.lines[section.body : section.end] if line[:1] not in " \t")
    names = [found[0] for line in lines if (found := labelled(line, _PARTS_OF_A_LESSON))]
    return bool(section.headings) and len(names) == len(set(names)) > 1


def _whole(page: Page, section: Section) -> Memory:
    values = {"text": page.text(section.body, section.end), "title": section.title}
    return Memory(values, (page.span(section.body, section.end),))


def _unbulleted(page: Page, start: int, end: int) -> str:
    source = textwrap.dedent("\n".join(line.rstrip() for line in page.lines[start:end]))
    return source[bullet.end() if (bullet := BULLET.match(source)) else 0 :].strip()
