"""Reading changes back from the cache."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from curator_tui.model.names import Verb
from curator_tui.store.change import EXCERPT, Change, Edit, Step, marks_counted
from curator_tui.store.schema import EACH, encode, loaded

if TYPE_CHECKING:
    from curator_tui.model.tree import Tree, TreeEdit
    from curator_tui.store.cache import Cache

_OLD_RENDERS = (
    "changes INDEXED BY detailed, json_each(details, '$.files')"
    " WHERE details IS NOT NULL AND typeof(key) = 'text'"
)
_COLUMNS = "id, number, time, actor, branch, verb, undoes, details"


def read_steps(db: sqlite3.Connection, ids: Iterable[str]) -> dict[str, list[Step]]:
    """By entry, its edits in the order of the log."""
    rows = db.execute(
        "SELECT id, number, time, actor, branch, verb, undoes, position, body, entry,"
        # A bootstrap's details can be long, and would be read again for each of its entries.
        " CASE WHEN verb != 'bootstrap' THEN details END"
        f" FROM edits CROSS JOIN changes ON id = change WHERE entry IN {EACH} ORDER BY number, id",
        (encode(list(ids)),),
    )
    steps: dict[str, list[Step]] = defaultdict(list)
    for row in rows:
        change = Change(*row[:7])
        if row[10]:
            change = change._replace(details=loaded(row[10]))
        steps[row[9]].append(Step(change, row[7], loaded(row[8])))
    return steps


class History:
    """A store's changes. They come newest first, and without their edits, which can be many."""

    def __init__(self, cache: "Cache") -> None:
        self._cache = cache

    def changes(
        self,
        *,
        entries: Sequence[str] = (),
        actor: str | None = None,
        verb: Verb | None = None,
        run: str | None = None,
        after: int | None = None,
        since: str | None = None,
        limit: int = -1,
        offset: int = 0,
    ) -> list[Change]:
        filters = {
            f"id IN (SELECT change FROM edits WHERE entry IN {EACH})": (
                json.dumps(list(entries)) if entries else None
            ),
            "actor = ?": actor,
            "verb = ?": verb,
            "json_extract(details, '$.run') = ?": run,
            "number > ?": after,
            "time > ?": since,
        }
        given = {clause: value for clause, value in filters.items() if value is not None}
        return self._changes(
            f"{' AND '.join(given) or 'true'} ORDER BY number DESC, id DESC LIMIT ? OFFSET ?",
            [*given.values(), limit, offset],
        )

    def starting_with(self, prefix: str) -> list[Change]:
        return self._changes("id >= ? AND id < ? ORDER BY id LIMIT 5", [prefix, prefix + "g"])

    def undoings(self, change_id: str) -> list[Change]:
        """The undo of a change, the undo of that undo, and so on."""
        line: dict[str, Change] = {}
        query = "undoes = ? ORDER BY number, id LIMIT 1"
        while (found := self._changes(query, [change_id])) and found[0].id not in line:
            line[change_id := found[0].id] = found[0]
        return list(line.values())

    def is_undone(self, change_id: str) -> bool:
        return len(self.undoings(change_id)) % 2 == 1

    def edits(self, change: Change, limit: int = -1) -> list[Edit]:
        query = "SELECT body FROM edits WHERE change = ? ORDER BY position LIMIT ?"
        return self._cache.read(
            lambda db: [loaded(body) for (body,) in db.execute(query, [change.id, limit])]
        )

    def in_force(self, changes: Iterable[Change]) -> list[Change]:
        """Those of the changes that are not undone, each with its edits."""
        kept = (change for change in changes if not self.is_undone(change.id))
        return [change._replace(edits=tuple(self.edits(change))) for change in kept]

    def size(self, change: Change) -> int:
        """How many entries the change touches."""
        return sum(n for (n,) in self._rows("SELECT size FROM changes WHERE id = ?", [change.id]))

    def steps(self, entry_id: str) -> list[Step]:
        """Every edit to one entry, oldest first."""
        return self._cache.read(lambda db: read_steps(db, [entry_id])[entry_id])

    def tree(self, before: Change | None = None) -> "Tree":
        from curator_tui.store.trees import read_tree

        return self._cache.read(lambda db: read_tree(db, before))

    def tree_version(self) -> object:
        """Differs after any edit to the tree."""
        return self._rows("SELECT group_concat(change) FROM tree_edits", [])[0][0]

    def tree_edit(self, change: Change) -> "TreeEdit":
        rows = self._rows("SELECT body FROM tree_edits WHERE change = ?", [change.id])
        return json.loads(rows[0][0]) if rows else {}

    def marks(self, change: Change) -> dict[str, Counter[str]]:
        """By file, what a change says about its last render."""
        rows = self._rows("SELECT file, body FROM rendered WHERE change = ?", [change.id])
        return {file: marks_counted(json.loads(body)) for file, body in rows}

    def marks_of(self, file: str) -> list[tuple[str, Verb, Counter[str]]]:
        """Each change's id and verb, and what it says of this file's last render. Oldest first."""
        query = "SELECT id, verb, body FROM rendered JOIN changes ON id = change WHERE file = ?"
        rows = self._rows(f"{query} ORDER BY number, id", [file])
        return [(change, verb, marks_counted(json.loads(body))) for change, verb, body in rows]

    def files_written(self, change: Change) -> list[str]:
        old = change.detail("files")
        return [*self.marks(change), *(map(str, old) if isinstance(old, dict) else ())]

    def old_renders(self, file: str) -> list[Change]:
        """The changes that recorded a render of this file in format 1."""
        naming = f"SELECT changes.id FROM {_OLD_RENDERS} AND key = ?"
        return self._changes(f"id IN ({naming}) ORDER BY number DESC, id DESC", [file])

    def rendered_files(self, entry_id: str = "") -> list[str]:
        """Every file that was ever rendered, or those that this entry was rendered into."""
        query = (
            "SELECT file FROM rendered WHERE instr(body, ?1)"
            f" UNION SELECT key FROM {_OLD_RENDERS} AND instr(value, ?1)"
        )
        return [file for (file,) in self._rows(query, [entry_id])]

    def excerpted(self) -> list[str]:
        """The ids of the entries that excerpts of other checkouts' changes have edited."""
        query = (
            "SELECT DISTINCT entry FROM changes INDEXED BY detailed CROSS JOIN edits ON id = change"
            f" WHERE details IS NOT NULL AND json_extract(details, '$.{EXCERPT}')"
        )
        return [entry for (entry,) in self._rows(query, [])]

    def actors(self) -> list[str]:
        return [actor for (actor,) in self._rows("SELECT DISTINCT actor FROM changes", [])]

    def branches(self) -> list[str]:
        """The branches on which this log's own changes were made."""
        query = (
            "SELECT DISTINCT branch FROM changes WHERE branch IS NOT NULL"
            f" AND json_extract(details, '$.{EXCERPT}') IS NULL"
        )
        return [branch for (branch,) in self._rows(query, [])]

    def last_number(self) -> int:
        return int(self._rows("SELECT coalesce(max(number), 0) FROM changes", [])[0][0])

    def _changes(self, condition: str, parameters: Sequence[object]) -> list[Change]:
        query = f"SELECT {_COLUMNS} FROM changes WHERE {condition}"
        return self._cache.read(
            lambda db: [
                Change(*row[:7])._replace(details=row[7] and loaded(row[7]))
                for row in db.execute(query, parameters)
            ]
        )

    def _rows(self, query: str, parameters: Sequence[object]) -> list[Any]:
        return self._cache.read(lambda db: db.execute(query, parameters).fetchall())
