"""Hashes of what Markdown says, which stay the same when a formatter changes how it is written."""

import html
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from curator_tui.model.strings import digest
from curator_tui.text.markdown.blocks import is_blank, tokens

if TYPE_CHECKING:
    from markdown_it.token import Token

Hashes = tuple[str, ...]
"""One for each of a text's top-level blocks and list items."""

_PLAIN_LINE = re.compile(r"([-*+] )?((?:[^\W\d_]|`[^`]|\*\*\w)[^\n\0]*)")
_LISTS = ("bullet_list_open", "ordered_list_open")
_CODE_SPAN = re.compile(r"(?<![`\\])(`{1,4})(?!`)(.{1,2000}?)(?<!`)\1(?!`)", re.DOTALL)
# Prettier reformats the code in fences of these languages.
_REFORMATTED = re.compile(
    r"[cm]?[jt]sx?|javascript|typescript|json[c5]?|ya?ml|s?css|less|html|vue|graphql|gql|mdx?|markdown"
)
_HTML = ("html", "vue")


class Hashed(NamedTuple):
    """The lines of one block, and the hash of what it says."""

    start: int
    end: int
    hash: str


@lru_cache(maxsize=50_000)
def hashes_of(source: str) -> Hashes:
    # Most entries are one line, which needs no parser.
    if plain := _PLAIN_LINE.fullmatch(source):
        words = ["paragraph_open", _inline(plain[2]), "paragraph_close"]
        return (_hash(["list_item_open", *words, "list_item_close"] if plain[1] else words),)
    return tuple(block.hash for block in hashed_blocks(source.split("\n")))


def hashed_blocks(lines: Sequence[str]) -> tuple[Hashed, ...]:
    """A text's blocks with their hashes. Every line that is not blank is in exactly one."""
    return _hashed_blocks("\n".join(lines))


@lru_cache(maxsize=256)
def _hashed_blocks(text: str) -> tuple[Hashed, ...]:
    lines, found, done = text.split("\n"), list[Hashed](), 0
    for start, end, words in (*_parsed(lines), (len(lines), len(lines), [])):
        # The parser gives no token for link definitions.
        if skipped := [at for at in range(done, start) if not is_blank(lines[at])]:
            definitions = [" ".join(lines[at].split()) for at in skipped]
            found.append(Hashed(skipped[0], skipped[-1] + 1, _hash(definitions)))
        start, end = max(start, done), min(end, len(lines))
        while end > start and is_blank(lines[end - 1]):
            end -= 1
        if end > start:
            found.append(Hashed(start, end, _hash(words)))
        done = max(done, start, end)
    return tuple(found)


def _parsed(lines: Sequence[str]) -> list[tuple[int, int, list[str]]]:
    found: list[tuple[int, int, list[str]]] = []
    top = 0
    for token in tokens(lines):
        if token.level == 0:
            top = int(token.type in _LISTS)
            if "_list_" in token.type:
                continue
        if token.level == top and token.map:
            found.append((token.map[0], token.map[1], []))
        found[-1][2].append(_meaning(token))
    return found


def _meaning(token: "Token") -> str:
    """What a token says, without how it is written."""
    if token.type == "inline":
        return _inline(token.content)
    if token.type in ("fence", "code_block"):
        language = " ".join(token.info.lower().split())
        if _REFORMATTED.fullmatch(name := re.split(r"[\s{]", language)[0]):
            code = re.sub(r"""[\s"'`;,()\\|*_-]""", "", token.content).lower()
            # It also closes the tags that HTML allows to stay open.
            return language + (re.sub(r"/(?=>)|</\w+>", "", code) if name in _HTML else code)
        return "\n".join([language, *map(str.rstrip, token.content.strip("\n").split("\n"))])
    if token.type == "html_block":
        return " ".join(token.content.split())
    return token.tag if token.type == "heading_open" else token.type


def _inline(text: str) -> str:
    if "`" not in text:
        return " ".join(_prose(text).split())
    parts = _CODE_SPAN.split(text)
    del parts[1::3]
    said = (f"`{part.strip()}`" if at % 2 else _prose(part) for at, part in enumerate(parts))
    return " ".join("".join(said).split())


def _prose(text: str) -> str:
    """The text without what formatters differ on: escapes, emphasis marks and the form of links."""
    if "\\" in text:
        text = re.sub(r"\\+(?=[\W_]|$)", "", text)
    if "&" in text:
        text = html.unescape(text)
    if "](" in text:
        text = re.sub(r"\]\(\s*<?([^\s()<>]{0,2000})>?", lambda m: f"]({unquote(m[1])}", text)
    return text.replace("_", "*").replace("'", '"')


def _hash(words: Sequence[str]) -> str:
    return digest(*words)[:8]
