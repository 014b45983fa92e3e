"""The bytes of a change, laid out so that git takes no file of the log for a renamed one.

`compact` deletes change files. If git finds half of a deleted file in a new one, it sees a rename,
and two branches that both packed the file conflict. Git compares pieces that end at a line end or
after 64 bytes. Indented JSON is mostly the same short lines, so a change is a single line, in which
pieces match only if they start at the same place.
"""

from collections import Counter

from curator_tui.model.json_text import to_json
from curator_tui.store.change import Change

_PIECE = 64
_MOVABLE = ("format", "id", "number", "time", "actor", "branch", "verb")
_ORDERS = 2 ** len(_MOVABLE)
_TRIES = 8
_LARGE = 64 * 1024


def pack_line(change: Change) -> bytes:
    return (to_json(change.to_record()) + "\n").encode()


def change_file(change: Change) -> bytes:
    """The id picks the keys that go last, which shifts the same words in two changes apart."""
    record, packed = change.to_record(), pack_line(change)
    if len(packed) > _LARGE:
        return packed
    for attempt in range(_TRIES):
        order = (int(change.id, 16) + attempt * 37) % _ORDERS
        last = {key for bit, key in enumerate(_MOVABLE) if order >> bit & 1}
        keys = sorted(record, key=last.__contains__)
        data = (to_json({key: record[key] for key in keys}) + "\n").encode()
        if is_safe_to_pack(data, packed):
            break
    return data


def is_safe_to_pack(data: bytes, packed: bytes) -> bool:
    """Whether a committed file can go. Large ones are imports, which resemble the next import."""
    if len(data) > _LARGE:
        return False
    shared = _pieces(data) & _pieces(packed)
    return sum(len(piece) * count for piece, count in shared.items()) < 0.4 * len(data)


def _pieces(data: bytes) -> Counter[bytes]:
    lines = data.splitlines(keepends=True)
    return Counter(line[at : at + _PIECE] for line in lines for at in range(0, len(line), _PIECE))
