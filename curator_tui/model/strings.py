"""Users' text: cleaning it on the way in, and making it safe to show."""

import re

from curator_tui.errors import CuratorError

MAX_TEXT_BYTES = 64 * 1024

# Controls, bidirectional overrides and lone surrogates: each can corrupt a terminal.
UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def clean_text(text: str, name: str = "text") -> str:
    """Give the same result however the text was saved, and enforce the size limit."""
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise CuratorError(f"The {name} is not valid Unicode. Pass it as UTF-8.") from None
    if size > MAX_TEXT_BYTES:
        raise CuratorError(f"The {name} is over the limit of 64 KB for an entry. Shorten it.")
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").strip()


def printable(text: str) -> str:
    """Replace what a terminal would act on with a visible stand-in."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text  # Compiling the pattern would take a millisecond of every command.
    return re.sub(UNPRINTABLE, _stand_in, text)


def _stand_in(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def digest(*parts: str) -> str:
    """A stable 16-digit id for some content."""
    import hashlib  # It loads OpenSSL, which a command that only reads can do without.

    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


def fingerprint(text: str) -> str:
    """The same for texts that differ only in case, spacing or a final full stop."""
    return digest(canonical(text.casefold()).rstrip(".!"))


def canonical(text: str) -> str:
    """With single spaces, and accents composed however the keyboard or the disk left them."""
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFC", text)
    return " ".join(text.split())


def estimate_tokens(text: str) -> int:
    """About four ASCII characters to a token, and one for any other character."""
    ascii_length = len(text.encode("ascii", "ignore"))
    return (ascii_length + 3) // 4 + len(text) - ascii_length


def plural(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun[:-1]}ies" if noun.endswith("ry") else f"{count:,} {noun}s"
