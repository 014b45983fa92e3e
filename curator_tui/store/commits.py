"""Reading the log as git's commits hold it, whatever is checked out."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.files import decode
from curator_tui.store.change import Change
from curator_tui.store.log import parse_file
from curator_tui.store.places import STORE_FOLDER

LOG = f"{STORE_FOLDER}/log"


def ends_of(root: Path, git_range: str) -> tuple[str, str]:
    """The commit where B left A, and B, for `A..B` or `A...B`."""
    start, _, end = git_range.replace("...", "..", 1).partition("..")
    commits = []
    for name in (start or "HEAD", end or "HEAD"):
        asked = ("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        if not (commit := git.run(root, *asked)):
            raise CuratorError(f"git knows no commit '{name}' here.{_if_shallow(root)}")
        commits.append(commit.decode().strip())
    if not (base := git.run(root, "merge-base", *commits)):
        raise CuratorError(f"The ends of {git_range} share no commit.{_if_shallow(root)}")
    return base.decode().strip(), commits[1]


def _if_shallow(root: Path) -> str:
    is_shallow = (git.run(root, "rev-parse", "--is-shallow-repository") or b"").strip() == b"true"
    advice = " This clone is shallow: fetch both branches, with `git fetch --unshallow`."
    return advice if is_shallow else ""


def files_at(root: Path, commit: str) -> dict[str, str]:
    """By blob, the name of each file of the log."""
    rows = (row.split(None, 3) for row in git.paths(root, "ls-tree", "-rz", commit, LOG) or ())
    return {blob: name for _, _, blob, name in rows if name.endswith((".json", ".jsonl"))}


def deleted_files(root: Path, *limits: str) -> dict[str, str]:
    """By blob, the name of each file that some commit took out of the log."""
    listing = ("log", "--all", "--reflog", "--full-history", "--no-renames", "--diff-filter=D")
    shape = ("--raw", "--no-abbrev", "--format=", "-z")
    parts = git.paths(root, *listing, *shape, *limits, "--", LOG) or []
    rows = zip((part.split() for part in parts), parts[1:], strict=False)
    return {status[2]: name for status, name in rows if len(status) == 5 and status[4] == "D"}


def read_blobs(
    root: Path, files: Mapping[str, str], damaged: list[str]
) -> Iterator[tuple[str, Change]]:
    """Each change with its blob. What could not be read is added to `damaged`."""
    asked = "".join(f"{blob}\n" for blob in files).encode()
    output, at = (files and git.run(root, "cat-file", "--batch", stdin=asked)) or b"", 0
    for blob, name in files.items():
        start, size = output.find(b"\n", at) + 1, 0
        with contextlib.suppress(IndexError):  # A partial clone may lack the blob.
            size = int(output[at:start].split()[2])
        at = start + size + (not output[at:start].endswith(b"missing\n"))
        try:
            for change in parse_file(decode(output[start : start + size], name)[0], name):
                yield blob, change
        except CuratorError as error:
            damaged.append(f"{name}: {error}")
