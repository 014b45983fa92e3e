"""Reading the log as git's commits hold it, whatever is checked out."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.files import decode
from curator_tui.store.change import Change
from curator_tui.store.log import parse_file, place_of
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


def reverted(root: Path, *limits: str) -> set[str]:
    """The file names of the changes that were taken out of the log by the last commit to move them.

    A commit that deletes a change's file and adds a pack with that change has not taken it out.
    `limits` are options of `git log`.
    """
    listing = ("log", "--all", "--reflog", "--full-history", "--date-order", "--no-renames")
    shape = ("--diff-filter=AD", "--raw", "--no-abbrev", "--no-show-signature", "--format=%H", "-z")
    parts = iter(git.paths(root, *listing, *shape, *limits, "--", LOG) or ())
    commit, events = 0, []
    for part in parts:
        if len(fields := part.split()) != 5:
            commit += 1
            continue
        is_deleted = fields[4] == "D"
        events.append((commit, is_deleted, fields[2 if is_deleted else 3], next(parts)))
    if not any(is_deleted for _, is_deleted, _, _ in events):
        return set()
    packed: dict[str, list[str]] = {}
    packs = {blob: name for _, _, blob, name in events if name.endswith(".jsonl")}
    for blob, change in read_blobs(root, packs, []):
        packed.setdefault(blob, []).append(place_of(change)[1])
    is_out: dict[str, bool] = {}
    # The newest commit comes first, and within a commit the additions do.
    for _, is_deleted, blob, path in sorted(events):
        for name in packed.get(blob) or [path.rpartition("/")[2]]:
            is_out.setdefault(name, is_deleted)
    return {name for name, out in is_out.items() if out}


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
