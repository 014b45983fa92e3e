"""What an entry remembers of its source, and how it differs from what the source said.

An entry's `origin` has these keys:

    source, place, key   the tool, the file or folder, and the tool's own id
    digest               a hash of the wording that was imported
    seen                 the counts and status that the source had at the last import
    first, revisions     links between the entries that one record became as it was reworded
    after                the entry that holds what the source said before
    kept                 the fields that hold a change made here, and not the source's values
    same_as              the entry here that had these words already
    gone                 the record was deleted at its source
    repo, commit         for a followed rule, where it was read
    by, why              who made it so at the source, and their reason
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.strings import digest
from curator_tui.sources.records import Row
from curator_tui.store.approvals import digests
from curator_tui.store.store import Store
from curator_tui.text.prose import is_forbidden_under

FOLLOW = "follow"
"""The source, in its origin, of an entry that came from another repo's store."""
PROPOSED_FROM = "proposed_from"
"""In the origin of an entry that a follower proposed: the id that it has there."""
_GOES_WITH_THE_TEXT = ("title", "why", "instead")


class FollowOrigin(NamedTuple):
    """The keys of an origin that following reads. One that an entry lacks is empty."""

    repo: str
    place: str
    key: str
    first: str
    digest: str
    same_as: str

    @classmethod
    def of(cls, entry: Entry | Row) -> "FollowOrigin":
        origin = origin_of(entry)
        return cls._make(str(origin.get(name) or "") for name in cls._fields)


def origin_of(entry: Entry | Row) -> Row:
    """A copy of the origin of an entry, or of a record's values."""
    return dict(entry.origin if isinstance(entry, Entry) else entry.get("origin") or {})


def seen_of(entry: Entry | Row) -> Row:
    """The counts and status that the source had at the last import."""
    seen = origin_of(entry).get("seen")
    return seen if isinstance(seen, dict) else {}


def revisions_of(entry: Entry) -> list[str]:
    later = entry.origin.get("revisions")
    return [str(entry_id) for entry_id in later] if isinstance(later, list) else []


def first_ids(entries: Sequence[Entry]) -> dict[str, str]:
    """For each entry, the id that its record had when it was first imported."""
    firsts = {entry.id: str(entry.origin.get("first") or entry.id) for entry in entries}
    return firsts | {later: entry.id for entry in entries for later in revisions_of(entry)}


def is_followed(entry: Entry | Row) -> bool:
    return origin_of(entry).get("source") == FOLLOW


def repo_title(address: str) -> str:
    """A repo's short name, such as acme/rules."""
    parts = re.split(r"[/\\:]+", address.rstrip("/\\").removesuffix(".git").rstrip("/\\"))
    return "/".join(parts[-2:])


def wording_of(values: Mapping[str, object]) -> Row:
    """The values that an approval covers."""
    return {name: values[name] for name in digests(dict(values)) if name != "flagged"}


def meaning_digest(values: Mapping[str, object], headings: Sequence[str] = ()) -> str:
    """A hash of the wording, and of whether a heading forbids it. Other headings may change."""
    words = sorted(digests(wording_of(values)).items())
    return digest(*map(" ".join, words), str(is_forbidden_under(headings)))


def meaning_of(entry: Entry) -> str:
    return meaning_digest(entry.to_dict(), entry.headings)


def source_wording(store: Store, entry: Entry, seen: tuple[str, ...] = ()) -> Row:
    """What the source said when the entry came, whatever has been changed here."""
    edits = (step.edit for step in store.history.steps(entry.id))
    said = next((edit["create"] for edit in edits if "create" in edit), entry.to_dict())
    kept, earlier = entry.origin.get("kept"), store.get(str(entry.origin.get("after")))
    if isinstance(kept, list) and earlier and earlier.id not in seen:
        before = source_wording(store, earlier, (*seen, entry.id))
        said = said | {name: before.get(name) for name in map(str, kept)}
    return wording_of(said)


def differing(one: Row, other: Row) -> list[str]:
    """The names of the fields in which two wordings differ."""
    return [name for name in one | other if one.get(name) != other.get(name)]


def local_changes(before: Row, ours: Row, theirs: Row) -> Row:
    """Our values, for the fields that were changed here and that the source has left alone."""
    changed_there = differing(before, theirs)
    if "text" in changed_there and ours["text"] != before["text"]:
        changed_there += _GOES_WITH_THE_TEXT
    return {name: ours.get(name) for name in differing(before, ours) if name not in changed_there}
