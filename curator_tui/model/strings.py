"""Users' text and JSON: cleaning it on the way in, making it safe to show, and measuring it."""

import json
import re
from collections.abc import Callable
from typing import Any

from curator_tui.errors import CuratorError

MAX_TEXT_BYTES = 64 * 1024

# Controls, bidirectional overrides and lone surrogates: each can corrupt a terminal.
UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"

LIST_MARKER = r"(?:[-*+]|\d{1,9}[.)])"
"""A pattern for the bullet or the number of an item in a Markdown list."""
BLOCK_START = rf"```|~~~|(?:{LIST_MARKER}|[>#|]) "
"""A pattern for how code, a list, a quotation, a title or a table starts."""


def clean_text(text: str, name: str = "text") -> str:
    """The text with plain line ends and no byte order mark. Too long a text is refused."""
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise CuratorError(f"The {name} is not valid Unicode. Pass it as UTF-8.") from None
    if size > MAX_TEXT_BYTES:
        raise CuratorError(f"The {name} is over the limit of 64 KB for an entry. Shorten it.")
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").strip()


def printable(text: str) -> str:
    """Replace what a terminal would act on with a visible stand-in."""
    return _replace_unprintable(text, _stand_in)


def _replace_unprintable(text: str, replacement: Callable[[re.Match[str]], str]) -> str:
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text  # Compiling the pattern would take a millisecond of every command.
    return re.sub(UNPRINTABLE, replacement, text)


def _stand_in(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def title_of(heading: str) -> str:
    """A heading's words. Closing marks follow a blank, so `## C#` is "C#"."""
    line = heading.partition("\n")[0].strip()
    if not re.match(r"#{1,6}(\s|$)", line):
        return line
    bare = line.rstrip("#")
    return (bare if bare[-1:].isspace() else line).lstrip("#").strip()


def digest(*parts: str) -> str:
    """A stable 16-digit id for some content."""
    import hashlib  # It loads OpenSSL, which a command that only reads can do without.

    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


def fingerprint(text: str) -> str:
    """An id that is the same for texts that differ only in case, spacing or a final full stop."""
    return digest(canonical(text.casefold()).rstrip(".!"))


def canonical(text: str) -> str:
    """The text with single spaces, and with accents in their composed form."""
    return " ".join(composed(text).split())


def composed(text: str) -> str:
    """The text with each accent joined to its letter. macOS keeps the two apart in file names."""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


def estimate_tokens(text: str) -> int:
    """About four ASCII characters to a token, and one for any other character."""
    ascii_length = len(text.encode("ascii", "ignore"))
    return (ascii_length + 3) // 4 + len(text) - ascii_length


def prefixed(prefix: str, markdown: str) -> str:
    """The text after a label. A list, a table or code has to start on a line of its own."""
    return prefix + ("\n" if re.match(BLOCK_START, markdown) else " ") + markdown


def plural(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun[:-1]}ies" if noun.endswith("ry") else f"{count:,} {noun}s"


# JSON

MAX_JSON_DEPTH = 64


def to_json(value: object, indent: int | None = None, *, gap: str | None = None) -> str:
    """Readable JSON in which nothing can act on a terminal. `gap` follows each comma and colon."""
    separators = None if gap is None else (f",{gap}", f":{gap}")
    text = json.dumps(value, ensure_ascii=False, indent=indent, separators=separators)
    return _replace_unprintable(text, lambda match: f"\\u{ord(match[0]):04x}")


def from_json(text: str) -> Any:
    """Parse JSON that someone else wrote."""
    too_deep = CuratorError(f"JSON is nested over the limit of {MAX_JSON_DEPTH} levels")
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError as error:
        where = (f"line {error.lineno}, " if error.lineno > 1 else "") + f"column {error.colno}"
        raise CuratorError(f"not valid JSON ({error.msg}: {where})") from None
    except ValueError as error:
        raise CuratorError(f"not valid JSON ({error})") from None
    if text.count("[") + text.count("{") > MAX_JSON_DEPTH and _too_deep(value):
        raise too_deep
    if "\\ud" in text or "\\uD" in text:
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise CuratorError("JSON holds half of a surrogate pair") from None
    return value


def _finite(literal: str) -> float:
    number = float(literal)
    if number - number != 0:
        raise ValueError(f"{literal[:20]} is not a finite number")
    return number


_DECODER = json.JSONDecoder(parse_constant=_finite, parse_float=_finite)


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH + 1):
        containers = [item for item in level if isinstance(item, (dict, list))]
        if not containers:
            return False
        level = [
            child
            for item in containers
            for child in (item.values() if isinstance(item, dict) else item)
        ]
    return True


def merge_lines(base: str, sides: list[str]) -> str | None:
    """The base with every side's changes. None if two of them change one line differently."""
    from difflib import SequenceMatcher

    old, changes = base.split("\n"), set[tuple[int, int, tuple[str, ...]]]()
    for new in (side.split("\n") for side in sides):
        for kind, start, end, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
            if kind != "equal" and end - start == last - first:
                changes |= {(at, at + 1, (line,)) for at, line in enumerate(new[first:last], start)}
            elif kind != "equal":
                changes.add((start, end, tuple(new[first:last])))
    merged, done = list[str](), 0
    for start, end, lines in sorted(changes):
        if start < done:
            return None
        merged, done = [*merged, *old[done:start], *lines], end
    return "\n".join([*merged, *old[done:]])
