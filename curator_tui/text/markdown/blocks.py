"""Top-level Markdown blocks, and the units in which they become entries."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.model.strings import title_of
from curator_tui.model.tree import BULLET as BULLET

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MAY_BE_CODE = re.compile(r"```|~~~| {4}|\t")
_KINDS = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "ordered_list_open": "steps",
    "table_open": "table",
    "blockquote_open": "quote",
    "fence": "code",
    "code_block": "code",
    "html_block": "html",
    "hr": "divider",
}
_FIXED_LINE = re.compile(r"\s*(@\S+|</?[\w-]+(\s[^<>]*)?>|<!--.*-->|[-*+])?\s*")
_LEAD_IN = re.compile(r"[:：][*_`]{0,3}$|^(\*\*|__)[^*_]{1,60}(?<![.!?。])\1$")


class Block(NamedTuple):
    """A heading, paragraph, list item or the like: lines `start` to `end`, the end excluded."""

    kind: str
    start: int
    end: int
    level: int = 0
    """A heading's depth."""
    siblings: int = -1
    """For a bullet, the line at which its list starts."""


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt  # The import takes longer than starting Python.

    # Only the block structure is needed, and it is many times cheaper.
    return MarkdownIt("commonmark").enable("table").disable("inline")


def tokens(lines: Sequence[str]) -> list[Token]:
    return _parser().parse("".join(f"{line}\n" for line in lines))


def is_blank(line: str) -> bool:
    return not line.strip(" \t")


def code_lines(lines: Sequence[str]) -> set[int]:
    """The lines that stand in a code block, at any depth."""
    inside: set[int] = set()
    for token in tokens(lines) if _MAY_BE_CODE.search("\n".join(lines)) else ():
        if token.map and token.type in ("fence", "code_block"):
            inside.update(range(*token.map))
        elif token.map and token.type == "html_block":
            # CommonMark sees no fence straight after `<details>`, but its author did.
            fences = [at for at in range(*token.map) if lines[at].lstrip()[:3] in ("```", "~~~")]
            for opening, closing in zip(fences[::2], fences[1::2], strict=False):
                inside.update(range(opening, closing + 1))
    return inside


def swallows_rest(lines: Sequence[str]) -> Token | None:
    """The unclosed fence or HTML block that would take in whatever follows these lines."""
    top = [token for token in tokens([*lines, "", "# end"]) if token.level == 0 and token.map]
    return None if top[-1].type == "heading_open" else top[-1]


def blocks(lines: Sequence[str]) -> list[Block]:
    """The top-level blocks, with each bullet as one. Every line that is not blank is in exactly
    one.
    """
    return list(_blocks(tuple(lines)))


@lru_cache(maxsize=16)
def _blocks(lines: tuple[str, ...]) -> list[Block]:
    found: list[Block] = []
    covered = 0
    for block in _parsed(lines):
        found += _leftovers(lines, covered, block.start)
        start, end = max(block.start, covered), min(block.end, len(lines))
        while end > start and is_blank(lines[end - 1]):
            end -= 1
        if end > start:
            found.append(block._replace(start=start, end=end))
        covered = max(covered, end, start)
    return found + list(_leftovers(lines, covered, len(lines)))


def _parsed(lines: Sequence[str]) -> Iterator[Block]:
    bullets = -1
    for token in tokens(lines):
        if token.level == 0:
            bullets = token.map[0] if token.map and token.type == "bullet_list_open" else -1
        if token.map is None:
            continue
        start, end = token.map
        if token.level == 1 and bullets >= 0:
            yield Block("item", start, end, siblings=bullets)
        elif token.level == 0 and (kind := _KINDS.get(token.type)):
            yield Block(kind, start, end, int(token.tag[1]) if kind == "heading" else 0)


def _leftovers(lines: Sequence[str], start: int, end: int) -> Iterator[Block]:
    """Link definitions, for which the parser gives no token."""
    written = [at for at in range(start, end) if not is_blank(lines[at])]
    if written:
        yield Block("fixed", written[0], written[-1] + 1)


def units(lines: Sequence[str]) -> list[Block]:
    """Blocks joined so that each makes sense alone: a lead-in keeps what it introduces.

    A unit's kind is `heading`, `divider`, `fixed` (imports, comments, lone tags and link
    definitions, which are part of the file's frame) or `entry`.
    """
    found: list[Block] = []
    last: Block | None = None
    introduced = False
    for block in blocks(lines):
        kind = block.kind if block.kind in ("heading", "divider", "fixed") else "entry"
        if kind == "entry" and all(map(_FIXED_LINE.fullmatch, lines[block.start : block.end])):
            kind = "fixed"
        joins = False
        if last and kind == found[-1].kind == "entry":
            same_list = block.kind == last.kind == "item" and block.siblings == last.siblings
            joins = introduced if same_list else _introduces(lines, last, block)
            # A numbered list that a code block interrupts goes on after it.
            resumed = block.kind == "steps" and not re.match(r"\s*[01][.)]", lines[block.start])
            joins |= resumed or (last.kind, block.kind) == ("steps", "code")
            introduced = joins and (same_list or last.kind != "item")
        else:
            introduced = False
        if joins:
            found[-1] = found[-1]._replace(end=block.end)
        else:
            found.append(block._replace(kind=kind))
        last = block
    return found


def _introduces(lines: Sequence[str], lead: Block, following: Block) -> bool:
    last_line = lines[lead.end - 1].strip()
    if lead.kind not in ("paragraph", "item") or not _LEAD_IN.search(last_line):
        return False
    # A label such as "Notes:" over a second lead-in introduces that one too.
    return lead.kind == "paragraph" or following.kind != "item"


def heading_title(lines: Sequence[str]) -> str:
    return title_of(lines[0])


def split_bullet(source: str) -> tuple[str, str]:
    """A unit's bullet, if it starts with one, and its text without bullet and indentation."""
    bullet = BULLET.match(source)
    if bullet is None:
        return "", source.strip()
    text = source[bullet.end() :]
    if "\n" in text:
        text = re.sub(rf"(?m)^(\t| {{1,{len(bullet[0].expandtabs(4))}}})", "", text)
    return bullet[0], text.strip()
