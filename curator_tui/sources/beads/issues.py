"""What an issue itself remembers: why it was closed, its notes, or the decision that it is."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from curator_tui.model.strings import digest, fingerprint
from curator_tui.sources.reading import needed, text_at, time_at
from curator_tui.sources.records import Item, Record, Row

NAME = "beads"

_CLOSING = "closed"
_FEWEST_WORDS = 3
_CLOSED_IN_BULK = 5
# What a closing remark or a progress note says without saying anything.
_ROUTINE = """
a all already an and are as at auto been by closed closing commit commits complete completed done
duplicate finished fix fixed for has implemented implementation in into is issue it main merged now
of on pass passed passing pr pushed resolved see stale starting superseded task test tests the this
to verified via was with work working
"""
_ROUTINE_WORDS = frozenset(_ROUTINE.split())


def records(where: str, row: Row) -> Iterator[Record]:
    status, issue_id = text_at(row, "status").lower(), text_at(row, "id")
    is_passing = "-wisp-" in issue_id or row.get("ephemeral") or row.get("wisp")
    if is_passing or status == "tombstone":
        return
    reason, notes = (text_at(row, key) for key in ("close_reason", "notes"))
    reason, notes = (text if _says_something(text) else "" for text in (reason, notes))
    is_decision = text_at(row, "issue_type").lower() == "decision"
    if not (reason or notes or is_decision):
        return
    shared = {
        "issue": needed(row, "id"),
        "title": text_at(row, "title"),
        "tags": row.get("labels"),
        "actor": text_at(row, "assignee", "created_by") or NAME,
    }

    def record(part: str, values: Row, *time_keys: str) -> Record:
        values = shared | values | {"created": time_at(row, *time_keys, "created_at")}
        return Record(digest(NAME, part, issue_id.lower()), values, where, NAME)

    if is_decision:
        text = text_at(row, "description", "design") or needed(row, "title")
        whys = (why for why in (text_at(row, "design"), notes, reason) if why and why != text)
        why = "\n\n".join(whys) or f"Decided in {issue_id}."
        yield record("decision", {"lane": "decision", "text": text, "why": why})
        return
    comment = {"lane": "comment", "origin": {"closed": True} if status == "closed" else None}
    if notes:
        yield record("notes", comment | {"kind": "notes", "text": notes}, "updated_at")
    if reason and reason != notes:
        yield record(_CLOSING, comment | {"kind": _CLOSING, "text": reason}, "closed_at")


def _says_something(text: str) -> bool:
    # Ids, hashes and counts are no words. Scripts without spaces count by the character.
    words = re.findall(r"[\u3040-\u9fff]{1,2}|[^\W\d_]{2,}", re.sub(r"[!-~]*\d[!-~]*", "", text))
    return sum(word.lower() not in _ROUTINE_WORDS for word in words) >= _FEWEST_WORDS


def without_bulk_closings(items: Iterable[Item]) -> list[Item]:
    """A reason that many issues share is about a clean-up, and not about any of them."""

    def reason(item: Item) -> str | None:
        if isinstance(item, Record) and item.values.get("kind") == _CLOSING:
            return fingerprint(item.values["text"])
        return None

    found = [(item, reason(item)) for item in items]
    counts = Counter(said for _, said in found if said)
    return [item for item, said in found if not said or counts[said] < _CLOSED_IN_BULK]
