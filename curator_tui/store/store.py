"""`Store`: a log, a config and the cache that answers questions about them. `Slice` is a query."""

import contextlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.files import write_atomically
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import FIELDS, LANES
from curator_tui.model.names import LIVE, STATUSES, LaneName, Scope, Status, Verb
from curator_tui.model.settings import Settings
from curator_tui.store.cache import Cache
from curator_tui.store.change import FIRST_READER, Change, marks_record, new_id
from curator_tui.store.columns import COLUMNS, INDEXED, TALLIED
from curator_tui.store.config import TEMPLATE, Config
from curator_tui.store.derived import as_entry
from curator_tui.store.history import History
from curator_tui.store.log import Log
from curator_tui.store.schema import EACH, DamagedRowError, loaded

if TYPE_CHECKING:
    from curator_tui.store.draft import Draft


class Slice(NamedTuple):
    """A selection of entries by lane, status and indexed fields. The default is all live ones."""

    lanes: Sequence[LaneName] = tuple(LANES)
    statuses: Sequence[Status] = LIVE
    having: Mapping[str, Sequence[object]] = {}
    """By indexed field, the values that it may have; None stands for having none."""
    awake_on: str | None = None
    """Leaves out what is snoozed past this day."""
    oldest_first: bool = False
    """The order of its pages."""
    between: Mapping[str, tuple[str, str]] = {}
    """By column of times, the first and the last that it may have."""

    @property
    def order(self) -> str:
        return "rank" if self.oldest_first else "rank DESC"

    @property
    def is_tallied(self) -> bool:
        """Whether its size can be read from the cache's running counts."""
        return not (self.between or self.awake_on) and all(name in TALLIED for name in self.having)

    def may_hold(self, entry: Entry) -> bool:
        """A quick test that spares a query when the answer is no."""
        fields = (name for name in self.having if name in FIELDS)
        fits = all(entry.field(name) in self.having[name] for name in fields)
        return fits and entry.lane in self.lanes and entry.status in self.statuses

    def condition(self) -> tuple[str, list[object]]:
        """The SQL condition, with its parameters."""
        clauses: list[str] = []
        parameters: list[object] = []
        wanted = {"lane": self.lanes, "status": self.statuses, **self.having}
        # SQLite would take the lane's index over a range's, and then read every entry.
        unindexed = "+" if any(column in INDEXED for column in self.between) else ""
        for column, values in wanted.items():
            if column not in COLUMNS:
                raise KeyError(f"{column} is not a column of the cache")
            given = [value for value in values if value is not None]
            clause = f'{unindexed}"{column}" IN ({", ".join("?" * len(given))})'
            if None in values:
                clause = f'({clause} OR "{column}" IS NULL)'
            elif column in INDEXED:
                clause += f' AND "{column}" IS NOT NULL'
            clauses.append(clause)
            parameters += given
        for column, ends in self.between.items():
            clauses.append(f'"{column}" BETWEEN ? AND ?')
            parameters += ends
        if self.awake_on:
            clauses.append("coalesce(snoozed_until, '') <= ?")
            parameters.append(self.awake_on)
        return " AND ".join(clauses), parameters


EVERYTHING = Slice(statuses=STATUSES)


class Author(NamedTuple):
    """Who makes a change, and where."""

    actor: str
    branch: str | None = None
    clock: Callable[[], datetime] = times.now
    via: str | None = None
    """The front end, where that matters later."""


class Store:
    """A folder with a log of changes. The first change makes it; reading makes nothing."""

    def __init__(self, folder: Path, scope: Scope) -> None:
        self.folder = folder
        self.scope: Scope = scope
        self.log = Log(folder / "log")
        # A cloned repo could use a link to aim writes anywhere. The global folder is the user's.
        for path in (folder, self.log.folder) if scope == "project" else ():
            if path.is_symlink():
                raise CuratorError(f"{path} is a symbolic link. Put a real folder in its place.")
        config = folder / "config.toml"
        # A person may link their own settings to their dotfiles. A cloned link could lead anywhere.
        is_own_link = scope != "project" and config.is_symlink()
        self.config = Config(Path(os.path.realpath(config)) if is_own_link else config)
        self.cache = Cache(folder / "cache", self.log, lambda: self.exists)
        self.history = History(self.cache)
        self.notices: list[str] = []
        """What a write did to the store that its author has yet to be told."""
        self.on_append: Callable[[Path], None] = lambda _: None

    @property
    def exists(self) -> bool:
        return self.config.path.is_file() or self.log.folder.is_dir()

    @property
    def settings(self) -> Settings:
        return self.config.settings

    def refresh(self, every_file: bool = False) -> None:
        """Take in what other processes and git have done."""
        self.config = Config(self.config.path)
        self.cache.refresh(every_file)

    @property
    def generation(self) -> int:
        """A number that changes whenever the store's content does."""
        return int(self.rows("SELECT value FROM meta WHERE key = 'generation'")[0][0])

    def create(self) -> None:
        from curator_tui.store import repo_tools

        if self.scope == "project":
            repo_tools.require_checked_out(self.folder)
        if not self.config.path.is_file():
            self.protect()
            if self.scope != "project":
                unshared = "\n".join([*repo_tools.UNSHARED, ""])
                write_atomically(self.folder / ".gitignore", unshared.encode())
            write_atomically(self.config.path, TEMPLATE.encode())

    def protect(self) -> list[str]:
        """Keep the repo's tools off a project's store, and name the files that this wrote."""
        from curator_tui.store import repo_tools

        return repo_tools.protect(self.folder) if self.scope == "project" else []

    @contextlib.contextmanager
    def change(self, author: Author, verb: Verb) -> Iterator["Draft"]:
        """Lock the store and write the draft as one change, unless the block raises."""
        from curator_tui.store.draft import Draft  # A command that only reads does without it.

        self.create()
        with self.cache.locked() as follower:
            draft = Draft(self.get, self.scope, author.actor, times.stamp(author.clock()))
            yield draft
            if draft.edits or draft.details or draft.undoes or draft.tree or draft.rendered:
                draft.screen()
                via = {"via": author.via} if author.via else {}
                change = Change(
                    id=new_id(),
                    number=self.history.last_number() + 1,
                    time=draft.time,
                    actor=author.actor,
                    branch=author.branch,
                    verb=verb,
                    undoes=draft.undoes,
                    details=(draft.details | via) or None,
                    edits=tuple(draft.edits.values()),
                    tree=draft.tree or None,
                    rendered={f: marks_record(c) for f, c in draft.rendered.items()} or None,
                )
                self.protect()
                self._raise_format(change.format)
                path = self.log.append(change)
                draft.change = change
                self.on_append(path)
                follower.take(path, change)

    def _raise_format(self, needed: int) -> None:
        """Raise the store's format if a change needs it, so that older versions refuse it."""
        self.config = Config(self.config.path) if self.settings.format < needed else self.config
        if self.settings.format < needed:
            self.config.set(Settings.format, needed)
            self.notices.append(
                f"{self.folder} now has format {needed}, which older versions of Curator refuse."
                f" Teammates and CI need version {FIRST_READER[needed]} or later."
            )

    def get(self, entry_id: str | None) -> Entry | None:
        found = self._entries("id = ?", [entry_id])
        return found[0] if found else None

    def get_all(self, ids: Sequence[str]) -> list[Entry]:
        return self._entries(f"id IN {EACH}", [json.dumps(ids)])

    def starting_with(self, prefix: str, limit: int = 5) -> list[Entry]:
        return self._entries(
            "id >= ? AND id < ? ORDER BY id LIMIT ?", [prefix, prefix + "g", limit]
        )

    def entries(self, within: Slice) -> list[Entry]:
        """A slice's entries, oldest first."""
        condition, parameters = within.condition()
        return self._entries(f"{condition} ORDER BY rank", parameters)

    def numbered(self, within: Slice) -> dict[int, Entry]:
        """A slice's entries, oldest first, by a number that stays theirs while the cache lasts."""
        condition, parameters = within.condition()
        return self.by_row(f"{condition} ORDER BY rank", parameters)

    def page(self, within: Slice, offset: int, limit: int) -> list[Entry]:
        """Part of a slice. Only the index is read for the rows skipped."""
        condition, parameters = within.condition()
        order = f"ORDER BY {within.order}"
        rows = f"SELECT row FROM entries WHERE {condition} {order} LIMIT ? OFFSET ?"
        return self._entries(f"row IN ({rows}) {order}", [*parameters, limit, offset])

    def count(self, within: Slice) -> int:
        whole = within._replace(awake_on=None)
        condition, parameters = whole.condition()
        total = "sum(size) FROM tallies" if whole.is_tallied else "count(*) FROM entries"
        found = int(self.rows(f"SELECT {total} WHERE {condition}", parameters)[0][0] or 0)
        if found and within.awake_on:
            snoozed = "entries INDEXED BY entries_by_snoozed_until WHERE snoozed_until > ?"
            query = f"SELECT count(*) FROM {snoozed} AND {condition}"
            found -= self.rows(query, [within.awake_on, *parameters])[0][0]
        return found

    def position(self, within: Slice, entry: Entry) -> int | None:
        """How many entries of the slice come before this one; None if the entry is not in it."""
        condition, parameters = within.condition()
        if not self.column("id", within, among=[entry.id]):
            return None
        before = "rank < ?" if within.oldest_first else "rank > ?"
        query = f"SELECT count(*) FROM entries WHERE {condition} AND {before}"
        return int(self.rows(query, [*parameters, entry.rank])[0][0])

    def count_by(self, field: str, within: Slice) -> dict[Any, int]:
        condition, parameters = within.condition()
        query = f"SELECT `{field}`, count(*) FROM entries WHERE {condition} GROUP BY 1"
        if within.is_tallied and field in TALLIED:
            query = f"SELECT {field}, sum(size) FROM tallies WHERE {condition} AND size GROUP BY 1"
        return dict(self.rows(query, parameters))

    def column(
        self, name: str, within: Slice, among: Iterable[str] | None = None
    ) -> list[tuple[str, Any]]:
        """Ids with the scope or one of `COLUMNS`, in the slice's order. No entry is loaded."""
        condition, parameters = within.condition()
        rows = f"WHERE {condition}"
        if among is not None:
            rows = f"INDEXED BY entries_by_id {rows} AND id IN {EACH}"
            parameters.append(json.dumps(list(among)))
        value = f"'{self.scope}'" if name == "scope" else f"`{name}`"
        query = f"SELECT id, {value} FROM entries {rows} ORDER BY {within.order}"
        return self.rows(query, parameters)

    def damaged_files(self) -> dict[Path, str]:
        """Change files that were skipped, each with the cause."""
        rows = self.rows("SELECT folder, name, problem FROM files WHERE problem IS NOT NULL")
        return {self.log.folder / folder / name: problem for folder, name, problem in sorted(rows)}

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        return self.cache.read(lambda db: db.execute(query, parameters).fetchall())

    def by_row(self, condition: str, parameters: Sequence[object]) -> dict[int, Entry]:
        query = f"SELECT row, document FROM entries WHERE {condition}"
        return self.cache.read(
            lambda db: {row: self.parsed(text) for row, text in db.execute(query, parameters)}
        )

    def _entries(self, condition: str, parameters: Sequence[object]) -> list[Entry]:
        return list(self.by_row(condition, parameters).values())

    def parsed(self, document: str) -> Entry:
        try:
            return as_entry(loaded(document), self.scope)
        except (KeyError, TypeError):
            raise DamagedRowError("a row holds no entry") from None
