"""Telling which file a path means, on a disk that takes several spellings of a name.

The hook imports this after every tool call, so it does without `pathlib`.
"""

import contextlib
import os


def as_on_disk(path: str) -> str:
    """A full path, with each name that exists spelled as its folder lists it.

    macOS takes a name in any letter case and with accents in either form, and `realpath` keeps what
    it is given. Two spellings of one folder would then look like two folders.
    """
    folder, name = os.path.split(path)
    if not name:
        return path
    path = os.path.join(folder := as_on_disk(folder), name)
    if os.path.lexists(path) and os.path.lexists(os.path.join(folder, name.swapcase())):
        with contextlib.suppress(OSError):
            if name not in (names := os.listdir(folder)):
                same = (one for one in names if _folded(one) == _folded(name))
                return os.path.join(folder, next(same, name))
    return path


def real_path(path: "str | os.PathLike[str]") -> str:
    """The one path of a file, whichever links or spelling lead to it."""
    return as_on_disk(os.path.realpath(path))


def name_on_disk(root: "os.PathLike[str]", name: str) -> str:
    """A file's name from the root as git knows it: AGENTS.md may be `agents.md` on macOS."""
    parts = as_on_disk(os.path.join(root, *name.split("/"))).split(os.sep)
    return "/".join(parts[-name.count("/") - 1 :])


def _folded(name: str) -> str:
    import unicodedata

    return unicodedata.normalize("NFC", name).lower()
