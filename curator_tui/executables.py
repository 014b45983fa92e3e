"""Finding the other programs that Curator starts."""

import os


def find_executable(name: str) -> str | None:
    """The full path of a program on the PATH.

    Windows, and `shutil.which` on it, look in the current folder first. That is usually a repo,
    which could then have its own `git.exe` run. So could a relative entry in the PATH.
    """
    endings = os.environ.get("PATHEXT", ".EXE").split(";") if os.name == "nt" else [""]
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for path in (os.path.join(folder, name + ending.lower()) for ending in endings):
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return None
