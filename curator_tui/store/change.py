"""A change: one action, and the JSON that records it."""

import contextlib
import os
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Required, TypedDict

from curator_tui import __version__
from curator_tui.errors import CuratorError
from curator_tui.model.lanes import FIELDS, LANES
from curator_tui.model.names import STATUSES, Verb
from curator_tui.model.strings import digest
from curator_tui.model.times import parse_time

if TYPE_CHECKING:
    from curator_tui.model.tree import TreeEdit

FORMAT = 2
"""The newest format. A change is marked with it only if format 1 cannot say what it does."""
FIRST_READER = {2: "0.2.0"}
"""By format, the first version of Curator that reads it."""
ID_PATTERN = re.compile(r"[0-9a-f]{8,64}")
EXCERPT = "excerpt"
"""In the details of a change that repeats a part of another checkout's change."""

# The fold works these out; a change file that sets one is lying.
RESERVED_FIELDS = frozenset({"id", "scope", "diverged", "purged", "notes", "withheld", "elsewhere"})


Document = dict[str, Any]
"""JSON from the log or the cache. Other packages get an `Entry` in its place."""


class Edit(TypedDict, total=False):
    """What a change does to one entry."""

    entry: Required[str]
    create: Document
    set: Document
    replaces: dict[str, list[str]]
    """By field, the changes whose write this one replaces. None named means the creation."""
    add: dict[str, float]
    approves: dict[str, str] | None
    """By field, a digest of the words that the writer approved. See `approvals.py`."""
    purge: bool


class Change(NamedTuple):
    """One action in the log: who did it, when, and its edits."""

    id: str
    number: int
    """A logical counter: one more than the highest that the writer had seen."""
    time: str
    actor: str
    branch: str | None
    verb: Verb
    undoes: str | None = None
    details: dict[str, object] | None = None
    """What the action recorded beyond its edits, such as a round's number."""
    edits: tuple[Edit, ...] = ()
    tree: "TreeEdit | None" = None
    rendered: dict[str, dict[str, str]] | None = None
    """By file, the marks that it gained ("+") and lost ("-"). See `render/last_render.py`."""

    @property
    def format(self) -> int:
        # An older Curator would drop a rule's headings, and approve a correction as a rule.
        created = (edit.get("create", ()) for edit in self.edits)
        has_new_fields = any("under" in fields or "correction" in fields for fields in created)
        return 2 if self.tree or self.rendered or has_new_fields else 1

    def detail(self, name: str) -> object:
        return (self.details or {}).get(name)

    def excerpt(self, edits: "tuple[Edit, ...]") -> "Change":
        """A change that stands for this one in a log that is to have only some of its edits.

        Its id is this one's, backwards, so that each can be found from the other.
        """
        details = {**(self.details or {}), EXCERPT: True}
        return self._reversed()._replace(details=details, edits=edits, tree=None, rendered=None)

    @property
    def original(self) -> "Change":
        """An excerpt under the id of the change that it stands for. Any other change as it is."""
        return self._reversed() if self.detail(EXCERPT) else self

    def _reversed(self) -> "Change":
        return self._replace(id=self.id[::-1], undoes=self.undoes and self.undoes[::-1])

    def to_record(self) -> Document:
        record = {"format": self.format, **self._asdict()}
        return {key: value for key, value in record.items() if value not in (None, ())}


class NewerFormatError(CuratorError):
    """A store or a change was written by a newer Curator."""

    def __init__(self, what: object, version: int) -> None:
        super().__init__(
            f"{what} has format {version}, and Curator {__version__} reads up to {FORMAT}."
            " Upgrade Curator."
        )


def marks_record(counts: Mapping[str, int]) -> dict[str, str]:
    """How a change lists the marks that a file has gained and lost."""
    signs = {"+": 1, "-": -1}.items()
    found = {s: [m for m, count in counts.items() for _ in range(count * n)] for s, n in signs}
    return {sign: " ".join(marks) for sign, marks in found.items() if marks}


def marks_counted(record: Mapping[str, str]) -> Counter[str]:
    counts = Counter(record.get("+", "").split())
    counts.subtract(record.get("-", "").split())
    return counts


def new_id() -> str:
    return os.urandom(8).hex()


class Step(NamedTuple):
    """One change's edit to one entry."""

    change: Change
    position: int
    edit: Edit


def salvage_change(record: Any, name: str, named_id: str | None) -> tuple[Change, str | None]:
    """The change without its damaged edits, and what was wrong. `named_id` is the file name's."""
    try:
        return parse_change(record, name), None
    except NewerFormatError:
        raise
    except CuratorError as error:
        if not (isinstance(record, dict) and isinstance(record.get("edits"), list)):
            raise
        sound: dict[str, Edit] = {}
        for edit in record["edits"]:
            with contextlib.suppress(CuratorError):
                _check_edit(edit)
                sound.setdefault(edit["entry"], edit)
        if not sound:
            raise
        change_id = record.get("id")
        if isinstance(change_id, str) and not _is_id(change_id):
            change_id = named_id if _is_id(named_id) else digest(change_id)
        change = parse_change(record | {"id": change_id, "edits": list(sound.values())}, name)
        return change, f"{error} ({len(sound):,} of its {len(record['edits']):,} edits were read)"


def parse_change(record: Any, name: str) -> Change:
    """Check a record from the log, which may be damaged or come from a stranger's repo."""
    _expect(isinstance(record, dict), "it is not a JSON object")
    version = record.get("format", 1)
    if isinstance(version, int) and version > FORMAT:
        raise NewerFormatError(name, version)
    _expect(_is_id(record.get("id")), "it has no id")
    number = record.get("number")
    _expect(type(number) is int and 0 <= number < 10**12, "it has no number")
    for key in ("time", "actor", "verb"):
        _expect(isinstance(record.get(key), str), f"it has no {key}")
    parse_time(record["time"])
    for key, expected in (("branch", str), ("undoes", str), ("details", dict), ("edits", list)):
        _expect(isinstance(record.get(key), expected | None), f"its {key} has the wrong type")
    _expect(record.get("tree") is None or _is_tree_edit(record["tree"]), "its tree is not valid")
    is_sound = record.get("rendered") is None or _is_table(record["rendered"], _are_marks)
    _expect(is_sound, "its list of what was rendered is not valid")
    edits = tuple(record.get("edits") or ())
    for edit in edits:
        _check_edit(edit)
    _expect(len({edit["entry"] for edit in edits}) == len(edits), "it names an entry twice")
    return Change(*(record.get(key) for key in Change._fields))._replace(edits=edits)


def _check_edit(edit: Any) -> None:
    _expect(isinstance(edit, dict) and _is_id(edit.get("entry")), "an edit names no entry")
    for part in ("create", "set", "replaces", "add"):
        _expect(isinstance(edit.get(part, {}), dict), f"an edit's {part} is not an object")
    if "create" in edit:
        _expect({"lane", "status", "text"} <= edit["create"].keys(), "an entry is incomplete")
    for part in ("create", "set"):
        for name, value in edit.get(part, {}).items():
            _expect(_can_hold(name, value), f"an entry's {name[:40]} is not valid")
    _expect(isinstance(edit.get("approves"), dict | None), "an edit's approves is not an object")
    for writes in edit.get("replaces", {}).values():
        _expect(isinstance(writes, list) and all(map(_is_id, writes)), "replaces is not ids")
    for name, amount in edit.get("add", {}).items():
        is_number = type(amount) in (int, float) and name in FIELDS
        _expect(is_number and _can_hold(name, amount), f"{name[:40]} cannot be added to")


def _is_tree_edit(edit: object) -> bool:
    from curator_tui.model.tree import are_fields

    return _is_table(edit, lambda pieces: _is_table(pieces, are_fields))


def _are_marks(marks: object) -> bool:
    return _is_table(marks, lambda words: isinstance(words, str))


def _is_table(table: object, holds: Callable[[Any], bool]) -> bool:
    return isinstance(table, dict) and all(map(holds, table.values()))


def _can_hold(name: str, value: Any) -> bool:
    if name in ("lane", "status"):
        return isinstance(value, str) and value in (LANES if name == "lane" else STATUSES)
    if name in RESERVED_FIELDS or name.startswith("_"):
        return False
    if value is None:
        return name not in ("text", "actor", "created", "updated")
    return name not in FIELDS or FIELDS[name].can_hold(value)


def _is_id(value: object) -> bool:
    return isinstance(value, str) and bool(ID_PATTERN.fullmatch(value))


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise CuratorError(otherwise)
