"""What follows for entries that are linked by supersession, once each has been folded."""

from collections.abc import Iterator, Mapping

from curator_tui.model.names import LIVE
from curator_tui.store.change import Document
from curator_tui.store.derived import derive

Documents = Mapping[str, Document]


def settle_successions(entries: Documents) -> None:
    linked = {key: e for key, e in entries.items() if e["supersedes"] or e["superseded_by"]}
    _break_rings(linked)
    for entry in linked.values():
        if entry["status"] in LIVE and (rival := _rival(entry, entries)):
            entry.update(status="proposed", _rival=rival)
            derive(entry)
    for key in ("_headings", "_files"):
        _pass_on(key, linked, entries)


def _chain(entry: Document, link: str, entries: Documents) -> Iterator[Document]:
    """The entry itself, then those that the link leads to."""
    seen: set[str] = set()
    following: Document | None = entry
    while following and following["id"] not in seen:
        seen.add(following["id"])
        yield following
        following = entries.get(following[link])


def _rival(entry: Document, entries: Documents) -> str | None:
    """The end of the winning chain, if this entry is the end of one that lost in a merge."""
    for member in _chain(entry, "supersedes", entries):
        old = entries.get(member["supersedes"])
        if old is None or old["superseded_by"] in (None, member["id"]):
            continue
        if member is entry or member["id"] in old.get("_successors", ()):
            *_, winner = _chain(old, "superseded_by", entries)
            if winner is not entry:
                return str(winner["superseded_by"] or winner["id"])
    return None


def _break_rings(entries: Documents) -> None:
    """A ring, which only a merge can cause, would retire all of its members."""
    walked: set[str] = set()
    for start in sorted(entries):
        path: list[str] = []
        at = start
        while at in entries and at not in walked:
            walked.add(at)
            path.append(at)
            at = entries[at]["superseded_by"]
        if at in path:
            returning = entries[min(path[path.index(at) :])]
            returning.update(status="proposed", supersedes=None, superseded_by=None)
            derive(returning)


def _pass_on(key: str, linked: Documents, entries: Documents) -> None:
    """A successor is rendered in its predecessor's place, so it stands under the same headings."""
    for entry in sorted(linked.values(), key=lambda entry: entry["_rank"]):
        old = entries.get(entry["supersedes"])
        if old and key in old:
            entry.setdefault(key, old[key])
        for later in _chain(entry, "superseded_by", entries) if key in entry else ():
            if later is not entry and key in later:
                break
            later[key] = entry[key]
