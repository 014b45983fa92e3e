"""The ids that version 0.1 gave to the memories of an index and its folder.

It knew no headings or sub-folders, and cut at every bullet. Its entries are recognised by these.
"""

import re
from functools import lru_cache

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
    by_line = _statements(page)
    texts = dict.fromkeys(by_line[at] for at in range(span.start, span.end) if at in by_line)
    return tuple(digest(NAME, space, text) for text in texts)


@lru_cache(maxsize=1)
def _statements(page: Page) -> dict[int, str]:
    """By line, the fingerprint of the statement that it was part of."""
    found: list[dict[int, str]] = []
    fenced = is_open = False
    for at, line in enumerate(page.lines[page.top :], start=page.top):
        is_fence = line.lstrip().startswith(("```", "~~~"))
        if found and (fenced or is_fence):
            found[-1][at] = line
        elif re.match(r"#{1,6}\s|\s*$|---+$|\s*<!--.*-->\s*$", line):
            is_open = False
        elif is_open and not re.match(_BULLET, line):
            found[-1][at] = line
        else:
            found.append({at: re.sub(rf"^\s*{_BULLET}", "", line)})
            is_open = True
        fenced ^= is_fence
    prints = (fingerprint("\n".join(lines.values())) for lines in found)
    return {at: text for lines, text in zip(found, prints, strict=True) for at in lines}
