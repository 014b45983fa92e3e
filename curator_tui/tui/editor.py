"""Handing text to the person's own editor."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from curator_tui.errors import CuratorError
from curator_tui.files import decode


def edit_outside(app: App[Any], original: str) -> str:
    command = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    if not command:
        raise CuratorError("Set $VISUAL or $EDITOR first, or edit it in the form.")
    with tempfile.TemporaryDirectory(prefix="curator-") as folder:
        path = Path(folder, "entry.md")
        path.write_text(original + "\n", encoding="utf-8")
        try:
            with app.suspend():
                failure = _run(command, path)
        except SuspendNotSupported:  # An editor with a window of its own works all the same.
            failure = _run(command, path)
        if failure:
            raise CuratorError(f"The editor `{command}` {failure}, so nothing changed.")
        return decode(path.read_bytes(), "The edited text")[0]


def _run(command: str, path: Path) -> str | None:
    try:
        status = subprocess.run([*shlex.split(command, posix=os.name == "posix"), path]).returncode
    except (OSError, ValueError) as error:
        return f"could not start ({error})"
    return f"exited with {status}" if status else None
