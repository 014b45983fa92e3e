"""The tree of sections in the cache, and the places that it gives entries."""

import json
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from curator_tui.model.entry import Entry, read_positions
from curator_tui.store.change import Change, Document
from curator_tui.store.derived import as_entry, document_of
from curator_tui.store.schema import EACH, loaded

if TYPE_CHECKING:
    from curator_tui.model.tree import Tree


def read_tree(db: sqlite3.Connection, before: Change | None = None) -> "Tree":
    """The fold of every change's edit to the tree, or of those that come before one."""
    from curator_tui.model.tree import Tree  # Most writes leave the tree alone.

    homes = tuple(db.execute("SELECT entry, homes FROM old_homes ORDER BY rank DESC"))
    tree = _tree_of_format_1(homes) if homes else Tree()
    rows = db.execute(
        "SELECT body FROM tree_edits JOIN changes ON id = change"
        " WHERE ?1 IS NULL OR (number, id) < (?1, ?2) ORDER BY number, id",
        (before.number, before.id) if before else (None, None),
    )
    return tree.edited(*(loaded(body) for (body,) in rows))


@lru_cache(maxsize=2)
def _tree_of_format_1(homes: tuple[tuple[str, str], ...]) -> "Tree":
    from curator_tui.model.tree import Tree
    from curator_tui.store import format1

    return Tree(format1.pieces((entry, loaded(records)) for entry, records in homes))


def places_in(tree: "Tree") -> dict[str, Document]:
    """By entry, its `homes`, and the files and headings that follow from them."""
    homes: dict[str, list[Document]] = defaultdict(list)
    left: dict[str, tuple[str, ...]] = {}
    for block in tree.blocks:
        for piece, headings in tree.with_headings(block):
            if piece.owner and (piece.gone or not block.files):
                left.setdefault(piece.owner, headings)
            elif piece.owner:
                place = {"headings": list(headings), "section": piece.parent}
                numbers = {"block": float(f"0.{block.order}"), "order": float(f"0.{piece.order}")}
                homes[piece.owner] += (
                    {"path": path, **place, **numbers, "source": piece.source}
                    for path in block.files
                )
    found = {}
    for owner in homes.keys() | left.keys():
        own = homes[owner]
        # An entry keeps its last headings once it has left its file, as they may give its meaning.
        trail = next(filter(any, (home["headings"] for home in own)), ()) if own else left[owner]
        files = list(dict.fromkeys(home["path"] for home in own))
        found[owner] = {"homes": own, "_headings": list(filter(None, trail)), "_files": files}
    return found


def refresh_places(db: sqlite3.Connection) -> list[str]:
    """Work the places out again, and return the entries whose places have changed."""
    old = dict(db.execute("SELECT entry, place FROM places"))
    new = {key: json.dumps(place) for key, place in places_in(read_tree(db)).items()}
    changed = sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key))
    db.executemany("DELETE FROM places WHERE entry = ?", zip(old.keys() - new.keys()))
    db.executemany(
        "INSERT OR REPLACE INTO places VALUES (?, ?)", ((k, new[k]) for k in changed if k in new)
    )
    return changed


def note_old_homes(db: sqlite3.Connection, folded: Mapping[str, Document | None]) -> bool:
    """Keep the positions that format-1 changes gave these entries. True if any has changed."""
    query = f"SELECT entry, homes FROM old_homes WHERE entry IN {EACH}"
    old, new = dict(db.execute(query, (json.dumps(list(folded)),))), {}
    for key, entry in folded.items():
        if entry and entry.get("homes"):
            from curator_tui.store.format1 import homes_in_force

            if homes := homes_in_force(entry):
                new[key] = (key, entry["_rank"], json.dumps(homes))
    if old == {key: row[2] for key, row in new.items()}:
        return False
    db.executemany("DELETE FROM old_homes WHERE entry = ?", zip(old))
    db.executemany("INSERT INTO old_homes VALUES (?, ?, ?)", new.values())
    return True


def give_places(db: sqlite3.Connection, entries: Mapping[str, Document]) -> None:
    query = f"SELECT entry, place FROM places WHERE entry IN {EACH}"
    for key, place in db.execute(query, (json.dumps(list(entries)),)):
        _put_in_place(entries[key], loaded(place))


def with_place(entry: Entry, place: Document) -> Entry:
    """An entry as it would be in another place, for a preview."""
    _put_in_place(document := document_of(entry), place)
    return as_entry(document, entry.scope)


def _put_in_place(entry: Document, place: Document) -> None:
    """Give an entry's document what `places_in` found for it."""
    # Positions from format 1 are shown as they were written, for as long as they hold.
    if not _still_hold(entry.get("homes"), place["homes"]):
        # A merge can bring purged words back into the log, until doctor scrubs them again.
        entry["homes"] = [
            home | {"source": ""} if "purged" in entry else home for home in place["homes"]
        ]
    for name in ("_headings", "_files"):
        entry.pop(name, None)
        entry |= {name: place[name]} if place[name] else {}


def _still_hold(old_homes: object, homes: object) -> bool:
    """The first release noted no headings for some entries, and one too many for others."""
    old, new = (sorted(read_positions(records)) for records in (old_homes, homes))
    return len(old) == len(new) and all(
        was.path == now.path
        and (
            not was.headings
            or was.headings[len(was.headings) - len(now.headings) :] == now.headings
        )
        for was, now in zip(old, new, strict=True)
    )


def add_place_to_version(entry: Document) -> None:
    """An entry under another heading may mean something else, so a verdict has to see it again."""
    if where := [*entry.get("_files", ()), *entry.get("_headings", ())]:
        entry["_version"] += f":{zlib.crc32(json.dumps(where).encode()):x}"
