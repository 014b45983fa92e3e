"""Walking the list of caches: emptying them for a purge, and checking them for `doctor`."""

import contextlib
import sqlite3
from collections.abc import Collection, Iterator
from pathlib import Path

from curator_tui import git
from curator_tui.errors import explain
from curator_tui.files import TEMP_SUFFIX
from curator_tui.store import schema
from curator_tui.store.cache_files import FOLDER, KINDS, CacheFile, CacheKind, folders_quoting
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace

_DAMAGED_ROWS = (
    "SELECT 1 FROM entries WHERE NOT json_valid(document)"
    " UNION ALL SELECT 1 FROM edits WHERE NOT json_valid(body) LIMIT 1"
)


def forget_purged(workspace: Workspace, store: Store, ids: Collection[str]) -> list[str]:
    """Delete every cache that may quote this store, and say what could not be deleted.

    `ids` are all of the store's purged entries, which `may_hold_purged` compares later.
    """
    store.cache.close()
    problems = []
    for path in list(_files(workspace, store)):
        try:
            _delete(path)
        except OSError as error:
            # Windows cannot delete a file that is open, as the index is while the app runs.
            with contextlib.suppress(sqlite3.Error):
                if path == store.cache.path and not path.is_symlink():
                    schema.wipe(path)
                    continue
            problems.append(f"{explain(error)} Close any open Curator, and run `curator doctor`.")
    if not problems:
        _cleared(store).save(sorted(ids))
    return problems


def may_hold_purged(store: Store, ids: Collection[str]) -> bool:
    """Whether a purge has arrived, by a merge perhaps, since the caches were last emptied."""
    return bool(ids) and _cleared(store).load(1) != [sorted(ids)]


def _cleared(store: Store) -> CacheFile:
    return CacheFile(store.folder / FOLDER / "purged.json")


def delete_damaged(workspace: Workspace, store: Store) -> Iterator[Path]:
    """Delete the damaged caches and give their paths. Another version's are deleted silently."""
    if store.rows("PRAGMA quick_check") != [("ok",)] or store.rows(_DAMAGED_ROWS):
        store.cache.discard()
        yield store.cache.path
    for path in list(_files(workspace, store)):
        if path == store.cache.path or path.name.endswith(TEMP_SUFFIX):
            continue
        with contextlib.suppress(OSError):
            if (condition := _condition(path)) != "sound":
                _delete(path)
            if condition == "damaged":
                yield path


def _condition(path: Path) -> str:
    if path.is_symlink():
        return "foreign"
    if path.suffix != ".sqlite":
        return CacheFile(path).condition()
    try:
        with contextlib.closing(sqlite3.connect(path)) as db:
            return "sound" if db.execute("PRAGMA quick_check").fetchone() == ("ok",) else "damaged"
    except sqlite3.OperationalError:  # It is locked, or may not be read.
        return "sound"
    except sqlite3.DatabaseError:
        return "damaged"


def _files(workspace: Workspace, store: Store) -> Iterator[Path]:
    """The files of every cache that may quote this store, with any unfinished writes."""
    for kind in KINDS:
        for folder in _folders(workspace, store, kind):
            # A link in a cloned repo could lead to somebody's own files.
            if folder.is_symlink():
                continue
            if (path := folder / kind.name).is_dir() and not path.is_symlink():
                yield from path.iterdir()
            elif path.is_file():
                yield path
            if folder.name == FOLDER:
                yield from folder.glob(f".*{TEMP_SUFFIX}")


def _folders(workspace: Workspace, store: Store, kind: CacheKind) -> set[Path]:
    match kind.home:
        case "own store":
            return {store.folder / FOLDER}
        case "any store":
            here = {other.folder / FOLDER for other in workspace.all_stores}
            return here | set(map(Path, folders_quoting(store.folder)))
        case "git folder":
            return set(filter(None, [git.git_folder(workspace.root)]))
        case "local folder":
            return {workspace.local_folder}


def _delete(path: Path) -> None:
    """Delete a cache, with the files that SQLite keeps beside a database."""
    for suffix in ("", "-wal", "-shm", "-journal"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
