"""Work that is too long for a hook goes on in a process of its own, which ends when it is done.

Nothing depends on that process: it saves its steps, and any command takes up the rest.
"""

import contextlib
import sys
import time
from pathlib import Path

from curator_tui.recall import signals
from curator_tui.store.workspace import Workspace

_PAUSE_SECONDS = 30
"""Between two starts, as hooks can come many times a second."""


def start(workspace: Workspace) -> None:
    import subprocess

    if (folder := signals.index_folder(str(workspace.root))) is None:
        return
    marker = Path(folder, "cache", "catching-up")
    with contextlib.suppress(OSError):
        if marker.parent.is_symlink() or marker.is_symlink():
            return
        if marker.exists() and abs(time.time() - marker.stat().st_mtime) < _PAUSE_SECONDS:
            return
        marker.touch()
        # -P keeps the repo's own modules out. An agent waits for any pipe that is left open.
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(workspace.root)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )


def _finish(root: str) -> None:
    from curator_tui.recall.signal_index import build_index

    with contextlib.closing(Workspace(Path(root))) as workspace:
        if folder := signals.index_folder(root):
            build_index(workspace, folder)


if __name__ == "__main__":
    _finish(sys.argv[1])
