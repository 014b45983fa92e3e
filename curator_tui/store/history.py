"""Reading changes back from the cache."""

import json
from collections.abc import Sequence
from typing import Any

from curator_tui.model.names import Verb
from curator_tui.store.cache import Cache
from curator_tui.store.change import Change, Edit, Step
from curator_tui.store.refold import read_steps
from curator_tui.store.schema import EACH, loaded

_COLUMNS = "id, number, time, actor, branch, verb, undoes, details"


class History:
    """Changes come newest first and without their edits, of which an import has thousands."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def changes(
        self,
        *,
        entries: Sequence[str] = (),
        actor: str | None = None,
        verb: Verb | None = None,
        run: str | None = None,
        after: int | None = None,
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

    def size(self, change: Change) -> int:
        """How many entries the change touches."""
        return sum(n for (n,) in self._rows("SELECT size FROM changes WHERE id = ?", [change.id]))

    def steps(self, entry_id: str) -> list[Step]:
        """Every edit to one entry, oldest first."""
        return self._cache.read(lambda db: read_steps(db, [entry_id])[entry_id])

    def renders(self) -> list[tuple[str, str, int, Verb]]:
        """Each recorded file, with the id, number and verb of the change. Newest first."""
        return self._rows(
            "SELECT key, changes.id, number, verb FROM changes INDEXED BY detailed,"
            " json_each(details, '$.files') WHERE details IS NOT NULL AND typeof(key) = 'text'"
            " ORDER BY number DESC, changes.id DESC",
            [],
        )

    def actors(self) -> list[str]:
        return [actor for (actor,) in self._rows("SELECT DISTINCT actor FROM changes", [])]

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
