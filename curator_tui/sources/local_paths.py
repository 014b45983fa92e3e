"""Keeping this machine's paths out of a store that may be committed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from curator_tui import git
from curator_tui.model.names import LaneName
from curator_tui.model.strings import digest
from curator_tui.sources.records import FullyRead, Target


def localiser(root: Path) -> Callable[[Any], Any]:
    """A function that, in any JSON value, makes the repo's paths relative and the home `~`."""
    short = {Path.home(): "~", git.main_checkout(root): ".", root: "."}
    # A folder as short as /app is more often a URL's path or a container's.
    names = {str(path): name for path, name in short.items() if len(path.parts) > 2}
    either = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    pattern = re.compile(rf"(?<![\w.-])({either})(?![\w-]|\.\w)([/\\](?=[\w.]))?")

    def shorten(match: re.Match[str]) -> str:
        name = names[match[1]]
        return "" if name == "." and match[2] else name + (match[2] or "")

    def localise(value: Any) -> Any:
        if isinstance(value, str):
            return pattern.sub(shorten, value) if "/" in value or "\\" in value else value
        if isinstance(value, list):
            return [localise(item) for item in value]
        if isinstance(value, dict):
            return {key: localise(item) for key, item in value.items()}
        return value

    return localise


def place_of(path: Path, target: Target, folder: Path | None = None) -> str:
    """How an entry's origin names the file or folder that it was read from.

    In the repo, that is a relative path. Outside it, `@` and a hash stand for `folder`.
    """
    path = path if folder else path.resolve()
    if path.is_relative_to(target.root) and target.scope != "global":
        return path.relative_to(target.root).as_posix()
    folder = folder or path
    return "/".join(["@" + digest(str(folder))[:8], *path.relative_to(folder).parts])


def fully_read(
    source: str,
    path: Path,
    target: Target,
    usual_folder: str,
    lanes: tuple[LaneName, ...],
    unread: Sequence[str] = (),
) -> Iterator[FullyRead]:
    """The promise that a tool's file or folder was read in full, as far as these lanes go."""
    yield (read := FullyRead(source, place_of(path, target), tuple(unread), lanes))
    if read.place == usual_folder:
        # Earlier releases noted no place for this tool's records.
        yield read._replace(place="")


def shown_path(path: Path, root: Path) -> str:
    """A path for a person to read: relative if it is in the repo."""
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)


def ignored(root: Path, files: Iterable[Path]) -> list[Path]:
    """The files that git ignores, which their owner has therefore not meant to share."""
    names = [file.relative_to(root).as_posix() for file in files if file.is_relative_to(root)]
    return [root / name for name in git.ignored(root, names)] if names else []
