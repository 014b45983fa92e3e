"""Links to a heading that a Markdown file does not have."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from curator_tui.checks.references.evidence import Evidence
from curator_tui.checks.references.excerpt import Excerpt
from curator_tui.checks.references.tree import text_of
from curator_tui.checks.references.verdict import Stale, Verdict

_LINK = re.compile(r"\]\((?P<target>(?P<file>[\w./-]+\.md)?#(?P<anchor>[^\s()#]{1,200}))\)")
_HEADING = re.compile(r"(?m)^[ >]*#{1,6} +(.+)|^(.+)\n(?:=+|-+) *$|<h\d[^>]*>(.+?)</h")
_EXPLICIT = re.compile(r"""\b(?:id|name)=["']?([^"'\s>]+)|\{ ?#([^\s}]+)""")


def stale_anchors(evidence: Evidence, excerpt: Excerpt) -> Iterator[Stale]:
    for stretch in excerpt.prose:
        for link in _LINK.finditer(stretch.text):
            at = stretch.offset + link.start("target")
            is_quoted = any(0 <= at - span.offset < len(span.text) for span in excerpt.spans)
            if is_quoted or re.fullmatch(r"L\d.*|top|\d+", link["anchor"]):
                continue
            files = list(excerpt.files)
            if link["file"]:
                paths = (posixpath.join(base, link["file"]) for base in (*excerpt.link_bases, ""))
                files = [posixpath.normpath(path).lstrip("/") for path in paths]
            files = [name for name in files if name in evidence.tree.files]
            anchor = unquote(link["anchor"])
            # The second heading of one name gets a number.
            wanted = {_letters(anchor), _letters(re.sub(r"-\d+$", "", anchor))}
            if files and not any(wanted & _anchors(evidence.tree.read(name)) for name in files):
                detail = f"{files[0]} has no heading for `#{anchor}`."
                yield Verdict(detail).on("path", link["target"], at)


@lru_cache(maxsize=16)
def _anchors(markdown: bytes) -> set[str]:
    text = text_of(markdown)
    titles = map("".join, _HEADING.findall(text) + _EXPLICIT.findall(text))
    return {_letters(re.sub(r"\]\([^)]*\)|</?\w+[^>]*>|\{ ?#.*", "", title)) for title in titles}


def _letters(title: str) -> str:
    """Sites differ in what they do with spaces and punctuation, so those are not compared."""
    return "".join(filter(str.isalnum, title.casefold()))
