"""How an entry names the file or folder that it was read from, without a path of this machine."""

from collections.abc import Iterable
from pathlib import Path

from curator_tui import git
from curator_tui.model.strings import digest
from curator_tui.sources.records import Target

_OUTSIDE = "@"


def place_of(path: Path, target: Target, home: Path | None = None) -> str:
    """A path within the repo, or else within `home`, for which a digest then stands."""
    path = path if home else path.resolve()
    if path.is_relative_to(target.root) and target.scope != "global":
        return path.relative_to(target.root).as_posix()
    home = home or path
    return "/".join([_OUTSIDE + digest(str(home))[:8], *path.relative_to(home).parts])


def ignored(root: Path, files: Iterable[Path]) -> list[Path]:
    """Those that git ignores, and that their owner has therefore not meant to share."""
    names = [file.relative_to(root).as_posix() for file in files if file.is_relative_to(root)]
    return [root / name for name in git.ignored(root, names)] if names else []


def is_within(place: object, folder: str) -> bool:
    return isinstance(place, str) and f"{place}/".startswith(f"{folder}/")
