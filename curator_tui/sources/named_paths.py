"""The paths that were imported on this machine. No log holds them, as a log may be committed."""

import contextlib
import json
from collections.abc import Iterable
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.files import write_atomically
from curator_tui.model.names import Scope
from curator_tui.sources.reading import json_document
from curator_tui.store.workspace import Workspace

_FILE = "imported.json"


def _rows(workspace: Workspace) -> list[tuple[str, str, str]]:
    with contextlib.suppress(CuratorError, OSError, TypeError, ValueError):
        rows = json_document(workspace.local_folder / _FILE)
        return [(str(scope), str(source), str(path)) for scope, source, path in rows]
    return []


def noted(workspace: Workspace, scope: Scope) -> list[tuple[str, Path]]:
    """Each source's name with its path, which is relative if it is in the repo."""
    return [(source, Path(path)) for to, source, path in _rows(workspace) if to == scope]


def note(workspace: Workspace, scope: Scope, imported: Iterable[tuple[str, Path]]) -> None:
    root, known = workspace.root, _rows(workspace)
    real = [(source, path.resolve()) for source, path in imported]
    rows = [
        (scope, source, str(path.relative_to(root) if path.is_relative_to(root) else path))
        for source, path in real
    ]
    # Outside git the folder is the project's store, which a global import must not make.
    can_note = workspace.project.exists or (root / ".git").exists()
    if can_note and set(rows) - set(known):
        # A path in the repo may be on another branch, but one outside that is gone stays so.
        kept = [row for row in known if not Path(row[2]).is_absolute() or Path(row[2]).exists()]
        data = json.dumps(list(dict.fromkeys([*kept, *rows])), indent=1).encode()
        with contextlib.suppress(OSError):
            write_atomically(workspace.local_folder / _FILE, data, durable=False)
