"""Handing text to the person's own editor."""

import tempfile
from pathlib import Path
from typing import Any

import click
from textual.app import App, SuspendNotSupported

from curator_tui.errors import CuratorError
from curator_tui.files import decode


def edit_outside(app: App[Any], original: str) -> str:
    """`$VISUAL`, else `$EDITOR`, else the system's usual one."""
    with tempfile.TemporaryDirectory(prefix="curator-") as folder:
        path = Path(folder, "entry.md")
        path.write_text(original + "\n", encoding="utf-8")
        try:
            with app.suspend():
                failure = _run(path)
        except SuspendNotSupported:  # An editor with a window of its own works all the same.
            failure = _run(path)
        if failure:
            raise CuratorError(f"{failure}, so nothing changed. Check $VISUAL and $EDITOR.")
        return decode(path.read_bytes(), "The edited text")[0]


def _run(path: Path) -> str | None:
    """A failure is returned, as an exception would leave the app suspended."""
    try:
        click.edit(filename=str(path))
    except (click.ClickException, ValueError) as error:
        return str(error)
    return None
