"""The bytes of a change, laid out so that git takes no file of the log for a renamed one.

`compact` deletes change files. If git finds half of a deleted file in a new one, it sees a rename,
and two branches that both packed the file conflict. Git compares pieces that end at a line end or
after 64 bytes. Indented JSON is mostly the same short lines, so a change is a single line, in which
pieces match only if they start at the same place.
"""

from collections import Counter
from collections.abc import Sequence

from curator_tui.model.json_text import to_json
from curator_tui.model.strings import digest
from curator_tui.store.change import Change, Document

_PIECE = 64
_MOVABLE = ("format", "id", "number", "time", "actor", "branch", "verb")
_TRIES = 8
_LARGE = 64 * 1024


def change_file(change: Change) -> bytes:
    record = change.to_record()
    # Older releases pack a change with its keys in their first order.
    return _line_unlike(_line(record, 0), record, change.id)


def pack_file(changes: Sequence[Change]) -> bytes:
    """Each line is unlike the change's own file, and unlike its line in a reverted pack."""
    pack = digest(*(change.id for change in changes))
    return b"".join(
        _line_unlike(change_file(change), change.to_record(), digest(pack, change.id))
        for change in changes
    )


def is_safe_to_pack(data: bytes, changes: Sequence[Change]) -> bool:
    """Whether a committed file can go. Large ones are imports, which resemble the next import."""
    return len(data) <= _LARGE and not _resemble(data, pack_file(changes))


def _line_unlike(other: bytes, record: Document, seed: str) -> bytes:
    for attempt in range(_TRIES):
        line = _line(record, int(seed, 16) + attempt * 37)
        if len(line) > _LARGE or not _resemble(line, other):
            break
    return line


def _line(record: Document, order: int) -> bytes:
    """The bits of `order` pick the keys that go last, which shifts all that is between."""
    last = {key for bit, key in enumerate(_MOVABLE) if order >> bit & 1}
    return (
        to_json({key: record[key] for key in sorted(record, key=last.__contains__)}) + "\n"
    ).encode()


def _resemble(one: bytes, other: bytes) -> bool:
    shared = _pieces(one) & _pieces(other)
    return sum(len(piece) * count for piece, count in shared.items()) >= 0.4 * len(one)


def _pieces(data: bytes) -> Counter[bytes]:
    lines = data.splitlines(keepends=True)
    return Counter(line[at : at + _PIECE] for line in lines for at in range(0, len(line), _PIECE))
