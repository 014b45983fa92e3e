"""The bytes of a change, spelled so that git takes no file of the log for a renamed one.

`compact` and `git revert` delete files. If git finds half of a deleted file in a new one, it sees a
rename, which conflicts with a branch that deleted the file too. Git compares pieces that end at a
line end or after 64 bytes. JSON can spell the same value in many ways, so each file spells each of
its pieces in its own way, and equal content does not make equal pieces.
"""

import json
import re
from collections.abc import Iterator, Sequence
from hashlib import blake2b, shake_128

from curator_tui.files import MEGABYTE
from curator_tui.model.json_text import to_json
from curator_tui.store.change import Change

_PIECE = 64
_BLANKS = 12
"""The fewest in a piece that has any. It is also the length of the longest escape."""
_HEAD = _PIECE - _BLANKS
"""What is respelled here stays within the piece."""
_GAP = b"\t"
"""Stands after each comma and colon until it is spelled. JSON has no bare tab in a string."""
_BLANK_OF_BYTE = b" \t" * 128
_X_UNLESS_ZERO = b"\0".ljust(256, b"x")
# Not an id: a purge finds its files by searching them for one.
_LONG_STRING = re.compile(rb'"(?![0-9a-f]{8,64}")([^\t]{16,})"')
_WIDE_CHARACTER = re.compile(rb"\\u....|\\.|[\xc0-\xff][\x80-\xbf]+")

# Git does not compare the pieces, only the buckets that they hash to (see its diffcore-delta.c).
_BUCKETS = 107_927
_CROWDED = 4 * MEGABYTE
"""Two files of twice this size would share half of their buckets, whatever they hold."""
_SPARSE = MEGABYTE // 2
"""Up to this size, few pieces share a bucket by chance."""
_TRIES = 16


def change_file(change: Change) -> bytes:
    return _spelled([change], b"change")


def pack_file(changes: Sequence[Change]) -> bytes:
    return _spelled(changes, b"pack")


def _spelled(changes: Sequence[Change], kind: bytes) -> bytes:
    records = (to_json(change.to_record(), gap=_GAP.decode()).encode() for change in changes)
    # The last piece needs a gap too, as it is much of a short change.
    lines = [record[:-1] + _GAP + b"}\n" for record in records]
    key = blake2b(b"".join(lines), person=kind).digest()
    # A large file keeps to a third of the buckets, so it shares about a third with any other.
    size = sum(map(len, lines))
    allowed = shake_128(key).digest(_BUCKETS) if size > _CROWDED else None
    if size <= _SPARSE:
        # Escapes hide words from grep and from scanners, so they are used only where text is so
        # much of the file that git could find half of it elsewhere.
        pieces = [piece for line in lines for piece in _pieces(line, key, None, b"")]
        data = b"".join(piece for piece, _ in pieces)
        if 3 * sum(len(piece) for piece, has_gap in pieces if not has_gap) <= len(data):
            return data
    escaped = (_pieces(line, key, allowed, _character_starts(line)) for line in lines)
    return b"".join(piece for line in escaped for piece, _ in line)


def _pieces(
    line: bytes, key: bytes, allowed: bytes | None, starts: bytes
) -> Iterator[tuple[bytes, bool]]:
    """Each with whether it has a gap. `starts` marks the characters that may be escaped."""
    at, keyed = 0, blake2b(key=key)
    while plain := line[at : at + _PIECE]:
        # Chosen by content and not by place, or a repeated text would use up every spelling.
        (choices := keyed.copy()).update(plain)
        has_gap = _GAP in plain[:_HEAD]
        for _ in range(_TRIES):
            if has_gap:
                spelled = _with_blanks(plain, choices.digest())
            else:
                spelled = _with_escape(plain, choices.digest(), starts[at : at + _HEAD])
            if not allowed or allowed[_bucket(spelled[:_PIECE])] % 3 == 0:
                break
            choices.update(b"again")
        yield spelled[:_PIECE], has_gap
        at += len(plain) - len(spelled[_PIECE:])


def _with_blanks(plain: bytes, choices: bytes) -> bytes:
    """Each gap becomes a space or a tab, and the first is widened if there are too few."""
    lacking = max(0, _BLANKS - plain.count(_GAP, 0, _HEAD))
    form = plain.replace(_GAP, _GAP * (1 + lacking), 1).replace(b"%", b"%%").replace(_GAP, b"%c")
    return form % tuple(choices[: plain.count(_GAP) + lacking].translate(_BLANK_OF_BYTE))


def _with_escape(plain: bytes, choices: bytes, starts: bytes) -> bytes:
    """Within a long string there is no gap, so one character is written as an escape."""
    place = int.from_bytes(choices[:4]) % _HEAD
    if (start := starts.find(b"x", place)) < 0 and (start := starts.rfind(b"x")) < 0:
        return plain
    if not (wide := _WIDE_CHARACTER.match(plain, start)):
        return b"%b\\u%04x%b" % (plain[:start], plain[start], plain[start + 1 :])
    units = json.loads(b'"%b"' % wide[0]).encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return plain[:start] + "".join(f"\\u{unit}" for unit in units).encode() + plain[wide.end() :]


def _character_starts(line: bytes) -> bytes:
    """An x wherever a character of a long string starts."""
    starts = bytearray(len(line))
    for string in _LONG_STRING.finditer(line):
        marked = _WIDE_CHARACTER.sub(lambda wide: b"x".ljust(len(wide[0]), b"\0"), string[1])
        starts[string.start(1) : string.end(1)] = marked.translate(_X_UNLESS_ZERO)
    return bytes(starts)


def _bucket(piece: bytes) -> int:
    """Git rotates 64 bits by 7 and adds a byte, which is this sum but for a very rare carry.

    Bytes that are 8 apart end up side by side, so they are added together.
    """
    piece, total = piece.rjust(_PIECE, b"\0"), 0
    for first in range(8):
        total += int.from_bytes(piece[first::8], "little") << (57 - 7 * first)
    high, low = divmod(total % (2**64 - 1), 2**32)
    return (low + high * 0x61) % 2**32 % _BUCKETS
