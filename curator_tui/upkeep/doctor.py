"""Looking a store over. It fixes what cannot lose anything, and reports the rest."""

import contextlib
import time
from collections.abc import Iterator
from typing import NamedTuple

from curator_tui.errors import CuratorError, explain
from curator_tui.files import TEMP_SUFFIX
from curator_tui.inbox.groups import inbox
from curator_tui.instructions.render.planner import plan_render
from curator_tui.model.strings import plural
from curator_tui.store import guest
from curator_tui.store.places import STORE_FOLDER
from curator_tui.store.rewriting import purged_ids, resolve_conflicts
from curator_tui.store.store import Store
from curator_tui.store.workspace import Workspace
from curator_tui.upkeep import caches
from curator_tui.upkeep.commit_hooks import exclusions_needed
from curator_tui.upkeep.connections import check_connections
from curator_tui.upkeep.purge import restage_log, scrub

_ABANDONED_SECONDS = 3600


class Diagnosis(NamedTuple):
    check: str
    detail: str
    mended: bool = False
    """Whether it is fixed now. The name is a key of `doctor --json`."""
    file: str | None = None
    is_note: bool = False
    """True if it only says how things are, and nothing is broken."""


def examine(workspace: Workspace) -> list[Diagnosis]:
    found = [diagnosis for store in workspace.stores for diagnosis in _of_store(workspace, store)]
    found += in_the_repo(workspace)
    return found + [
        Diagnosis("agent", remark.detail, is_note=not remark.is_problem)
        for remark in check_connections(workspace)
    ]


def in_the_repo(workspace: Workspace) -> Iterator[Diagnosis]:
    """What stands between the project's store and a commit."""
    store = workspace.project
    if cause := guest.why_left_out(store.folder):
        yield Diagnosis("sparse", cause)
    elif store.exists:
        try:
            if written := ", ".join(store.protect()):
                detail = f"Wrote {written} in {STORE_FOLDER}/, to keep the repo's tools off it."
                yield Diagnosis("tools", f"{detail} Commit them.", mended=True)
        except OSError as error:
            yield Diagnosis("tools", explain(error), is_note=True)
        if cause := guest.why_ignored(store.folder):
            yield Diagnosis("ignored", cause)
        for name, advice in exclusions_needed(workspace.root):
            yield Diagnosis("tools", advice, file=name, is_note=True)


def _of_store(workspace: Workspace, store: Store) -> Iterator[Diagnosis]:
    for path in caches.delete_damaged(workspace, store):
        detail = f"The cache was damaged, and is rebuilt: {path}."
        yield Diagnosis("cache", detail, mended=True)
    conflicts = dict(resolve_conflicts(store))
    for path, problem in conflicts.items():
        if problem:
            detail = f"{path} has a git conflict, and {problem}. Resolve it, and `git add` it."
        else:
            detail = f"Resolved git's conflict in {path}, keeping every change. Commit the result."
        yield Diagnosis("conflict", detail, mended=not problem, file=str(path))
    if limitation := store.cache.limitation():
        yield Diagnosis("cache", limitation, is_note=True)
    for warning in store.config.warnings():
        yield Diagnosis("setting", warning, file=str(store.config.path))
    for path, cause in store.damaged_files().items():
        if path not in conflicts:
            detail = f"{path} is damaged: {cause}. Restore it from git, or mend it."
            yield Diagnosis("damaged", detail, file=str(path))
    yield from _purged_text(workspace, store)
    for path in store.folder.rglob(f".*{TEMP_SUFFIX}"):
        with contextlib.suppress(OSError):
            if time.time() - path.lstat().st_mtime > _ABANDONED_SECONDS:
                path.unlink()
                yield Diagnosis("leftover", f"Removed the unfinished write {path}.", mended=True)
    try:
        inbox(workspace)
        for name, why in plan_render(workspace, store.scope, thorough=False).held.items():
            yield Diagnosis("render", why, file=name)
    except CuratorError as error:
        yield Diagnosis("render", str(error))


def _purged_text(workspace: Workspace, store: Store) -> Iterator[Diagnosis]:
    """Finish the purges that arrived from other branches, or that a merge partly undid."""
    ids, left = purged_ids(store), []
    if count := scrub(workspace, store, ids):
        detail = f"Purged text had come back in {plural(count, 'file')}, and is scrubbed again."
        yield Diagnosis("purged", detail, mended=True)
        left += restage_log(store, ids) if store.scope == "project" else []
    if count or caches.may_hold_purged(store, ids):
        left += caches.forget_purged(workspace, store, ids)
    for reason in left:
        yield Diagnosis("purged", f"Purged text may remain: {reason}")
