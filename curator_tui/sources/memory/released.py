"""The ids that version 0.1 gave to the memories of an index and its folder.

It knew no headings or sub-folders, and cut at every bullet. Its entries are recognised by these.
"""

import re

from curator_tui.git import main_checkout
from curator_tui.model.strings import digest, fingerprint
from curator_tui.sources.memory.indexed import is_index
from curator_tui.sources.memory.page import Memory, Page
from curator_tui.sources.records import Target

NAME = "claude-memory"

_BULLET = r"(?:[-*+]|\d+[.)])\s+"


def ids(page: Page, memory: Memory, target: Target) -> tuple[str, ...]:
    space = main_checkout(target.root).name if target.scope == "global" else ""
    if memory.key == "":
        return (digest(NAME, space, page.path.stem.lower()),)
    if not is_index(page.path):
        return ()
    span = memory.spans[0]
    texts = _statements(page.lines[span.start : span.end])
    return tuple(digest(NAME, space, fingerprint(text)) for text in texts)


def _statements(lines: list[str]) -> list[str]:
    found: list[list[str]] = []
    fenced = is_open = False
    for line in lines:
        is_fence = line.lstrip().startswith(("```", "~~~"))
        if found and (fenced or is_fence):
            found[-1].append(line)
        elif not line.strip():
            is_open = False
        elif is_open and not re.match(_BULLET, line):
            found[-1].append(line)
        else:
            found.append([re.sub(rf"^\s*{_BULLET}", "", line)])
            is_open = True
        fenced ^= is_fence
    return ["\n".join(held) for held in found]
