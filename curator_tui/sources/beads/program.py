"""Asking the `bd` program, which is the only way into its Dolt stores."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.model.strings import one_line
from curator_tui.progress import Progress
from curator_tui.sources.beads import rows
from curator_tui.sources.reading import Placed, each, needed, nested, objects_of
from curator_tui.sources.records import Item, Problem, Row, guarded

_TIMEOUT_SECONDS = 120
_SETTINGS = {"BEADS_NO_DAEMON": "1", "BD_JSON_ENVELOPE": "0"}


def is_installed() -> bool:
    return shutil.which("bd") is not None


def _run(root: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            [shutil.which("bd") or "bd", *arguments],
            cwd=root,
            env=os.environ | _SETTINGS,
            input=b"",
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise CuratorError(f"`bd {arguments[0]}` gave no answer in {_TIMEOUT_SECONDS} s") from None
    except ValueError:
        raise CuratorError("bd cannot be given a name with a NUL in it") from None
    if done.returncode:
        said = (done.stderr.strip() or done.stdout).decode(errors="replace")
        raise CuratorError(f"`bd {arguments[0]}` failed: {one_line(said) or done.returncode}")
    return done.stdout.decode(errors="replace")


def _objects(root: Path, *arguments: str) -> list[Placed]:
    output = _run(root, *arguments)
    found: list[Placed] = []
    # Go prints an empty list as null.
    for placed in objects_of("" if output.strip() == "null" else output, f"bd {arguments[0]}"):
        data = None if isinstance(placed, Problem) else placed[1].get("data")
        found += nested(placed[0], data, "item") if isinstance(data, list) else [placed]
    return found


def _checked(issue_id: str) -> str:
    if issue_id.startswith("-"):
        raise CuratorError(f"bd would read the issue '{one_line(issue_id, 40)}' as a flag")
    return issue_id


def comments(root: Path, issue_id: str) -> list[Placed]:
    return _objects(root, "comments", _checked(issue_id), "--json")


def post(root: Path, issue_id: str, author: str, text: str) -> None:
    # From a file, because bd reads a text that starts with a dash as a flag.
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "comment.txt")
        file.write_bytes(text.encode())
        _run(root, "comments", "add", _checked(issue_id), "-f", str(file), "-a", author, "--json")


def read(root: Path, progress: Progress | None) -> Iterator[Item]:
    try:
        listed = _objects(root, "export")
    except CuratorError:
        listed = _objects(root, "list", "--all", "--limit", "0", "--json")
    yield from each(listed, rows.convert)
    issues = [p[1] for p in listed if not isinstance(p, Problem) and "title" in p[1]]
    # Many versions export no comments: some give a count instead, and the oldest nothing.
    tells = any(issue.keys() & {"comments", "comment_count"} for issue in issues)
    asked = [i for i in issues if not i.get("comments") and (i.get("comment_count") or not tells)]
    for done, issue in enumerate(asked, start=1):
        yield from guarded(f"bd comments {issue.get('id')}", _comments_of(root, issue))
        if progress:
            progress("Asking bd", done, len(asked))
    try:
        remembered = _objects(root, "memories", "--json")
    except CuratorError:
        return  # Versions before 0.58 have no memories.
    yield from each(remembered, rows.memories)


def _comments_of(root: Path, issue: Row) -> Iterator[Item]:
    yield from each(comments(root, needed(issue, "id")), partial(rows.comment, issue))
