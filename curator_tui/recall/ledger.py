"""The ledger: a small SQLite file, outside git, of which entries were sent to which conversation.

It also counts how often each entry was served, and what guards have stopped. Losing it costs only a
repeat and some counts, so a fault in it never stops an answer.
"""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator

_TABLES = """
CREATE TABLE IF NOT EXISTS sent (conversation, key, time, PRIMARY KEY (conversation, key));
CREATE TABLE IF NOT EXISTS conversations (id PRIMARY KEY, event, time, position);
CREATE TABLE IF NOT EXISTS served (entry PRIMARY KEY, count, time);
CREATE TABLE IF NOT EXISTS runs (agent PRIMARY KEY, time);
CREATE TABLE IF NOT EXISTS stops (entry, call, attempt, time, agent, text, UNIQUE (call, attempt));
CREATE TABLE IF NOT EXISTS unchecked (entry, conversation, time, PRIMARY KEY (entry, conversation));
"""
_KEPT_SECONDS = 30 * 86400
"""Agents keep a conversation for about this long."""
_SAME_EVENT_SECONDS = 10
_WAIT_SECONDS = 3


class Ledger:
    """An open ledger. A conversation of None is one that the agent gave no id for."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def sent(self, conversation: str | None) -> set[str]:
        rows = self._db.execute("SELECT key FROM sent WHERE conversation = ?", [conversation])
        return {key for (key,) in rows}

    def note_sent(self, conversation: str | None, keys: Iterable[str]) -> None:
        rows = [(conversation, key, time.time()) for key in keys if conversation]
        self._db.executemany("INSERT OR REPLACE INTO sent VALUES (?, ?, ?)", rows)

    def forget(self, conversation: str | None) -> None:
        """Start a conversation afresh, and drop those that are too old to be resumed."""
        self._db.execute("DELETE FROM sent WHERE conversation = ?", [conversation])
        for table in ("sent", "conversations", "unchecked"):
            self._db.execute(f"DELETE FROM {table} WHERE time < ?", [time.time() - _KEPT_SECONDS])

    def is_repeat(self, conversation: str | None, event: str) -> bool:
        """Whether this event has only just come: a shared and a local hook both get each one."""
        query = "SELECT 1 FROM conversations WHERE id = ? AND event = ? AND time > ?"
        since = time.time() - _SAME_EVENT_SECONDS
        return bool(self._db.execute(query, [conversation, event, since]).fetchone())

    def transcript_position(self, conversation: str | None) -> int:
        """How many bytes of the conversation's transcript have been searched for a compaction."""
        query = "SELECT total(position) FROM conversations WHERE id = ?"
        return int(self._db.execute(query, [conversation]).fetchone()[0])

    def note_run(self, agent: str) -> None:
        """Record that this agent's hook has just run."""
        self._db.execute("INSERT OR REPLACE INTO runs VALUES (?, ?)", [agent, time.time()])

    def note_event(self, agent: str, conversation: str | None, event: str, position: int) -> None:
        self.note_run(agent)
        if conversation:
            row = [conversation, event, time.time(), position]
            self._db.execute("INSERT OR REPLACE INTO conversations VALUES (?, ?, ?, ?)", row)

    def runs(self) -> dict[str, float]:
        """By agent, when its hook last ran."""
        return dict(self._db.execute("SELECT agent, time FROM runs"))

    def count(self, entry_ids: Iterable[str]) -> None:
        self._db.executemany(
            "INSERT INTO served VALUES (?, 1, ?)"
            " ON CONFLICT (entry) DO UPDATE SET count = count + 1, time = excluded.time",
            [(entry_id, time.time()) for entry_id in entry_ids],
        )

    def counts(self, entry_ids: Iterable[str] | None = None) -> list[tuple[str, int, float]]:
        """Each entry that was ever served, with how often and when last."""
        if entry_ids is None:
            return self._db.execute("SELECT * FROM served").fetchall()
        query = "SELECT * FROM served WHERE entry IN (SELECT value FROM json_each(?))"
        return self._db.execute(query, [json.dumps(list(entry_ids))]).fetchall()

    # Guards

    @property
    def is_on_disk(self) -> bool:
        return bool(self._db.execute("PRAGMA database_list").fetchone()[2])

    def has_stopped(self, call: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM stops WHERE call = ?", [call]).fetchone())

    def note_stop(
        self, entry_id: str, call: str, attempt: str | None, agent: str, text: str
    ) -> None:
        """An attempt counts once, though a shared and a local hook both see it."""
        row = [entry_id, call, attempt, time.time(), agent, text]
        self._db.execute("INSERT OR IGNORE INTO stops VALUES (?, ?, ?, ?, ?, ?)", row)
        # Committed at once: a refusal that is not on record would be repeated for ever.
        self._db.commit()

    def stops(self) -> list[tuple[str, float, str, str]]:
        """The entry, time, agent and text of each call that was stopped, newest first."""
        query = "SELECT entry, time, agent, text FROM stops ORDER BY time DESC"
        return self._db.execute(query).fetchall()

    def unchecked(self, conversation: str) -> set[str]:
        """The rules whose required command has not run since the conversation's last edit."""
        rows = self._db.execute(
            "SELECT entry FROM unchecked WHERE conversation = ?", [conversation]
        )
        return {key for (key,) in rows}

    def note_unchecked(self, conversation: str, entry_id: str, is_unchecked: bool) -> None:
        key = [entry_id, conversation]
        self._db.execute("DELETE FROM unchecked WHERE entry = ? AND conversation = ?", key)
        if is_unchecked:
            self._db.execute("INSERT INTO unchecked VALUES (?, ?, ?)", [*key, time.time()])


@contextlib.contextmanager
def open_ledger(path: str | None, *, writing: bool = False) -> Iterator[Ledger]:
    """Open a ledger. A writer holds the lock throughout, so two hooks cannot send one entry."""
    with contextlib.closing(_connect(path, writing)) as db:
        yield Ledger(db)
        with contextlib.suppress(sqlite3.Error):
            db.commit()


def _connect(path: str | None, writing: bool) -> sqlite3.Connection:
    """A damaged file is replaced. If none can be opened, an empty ledger in memory serves."""
    if path and (writing or os.path.exists(path)):
        for _ in range(2):
            try:
                return _prepared(path, writing)
            except (sqlite3.OperationalError, OSError):
                break
            except sqlite3.DatabaseError:
                with contextlib.suppress(OSError):
                    os.unlink(path)
    return _prepared(":memory:", writing)


def _prepared(path: str, writing: bool) -> sqlite3.Connection:
    if folder := os.path.dirname(path):
        if os.path.islink(folder) or os.path.islink(path):
            raise PermissionError("a link could lead writes out of the store")
        os.makedirs(folder, exist_ok=True)
    db = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
    try:
        db.executescript(f"PRAGMA trusted_schema = OFF; PRAGMA synchronous = OFF; {_TABLES}")
        if writing:
            db.execute("BEGIN IMMEDIATE")
            # A read-only file fails only at the first write.
            db.execute("DELETE FROM runs WHERE agent IS NULL")
    except BaseException:
        db.close()
        raise
    return db
