"""Finding the other programs that Curator starts, and giving them their arguments."""

import os
from collections.abc import Sequence

from curator_tui.errors import CuratorError


def find_executable(name: str) -> str | None:
    """The full path of a program on the PATH.

    Windows, and `shutil.which` on it, look in the current folder first. That is usually a repo,
    which could then have its own `git.exe` run. So could a relative entry in the PATH.
    """
    endings = os.environ.get("PATHEXT", ".exe").lower().split(";") if os.name == "nt" else [""]
    if os.path.splitext(name)[1].lower() in endings:
        endings = [""]
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for path in (os.path.join(folder, name + ending) for ending in endings):
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return None


def command_for(program: str, arguments: Sequence[str]) -> list[str] | str:
    """What to give `subprocess`, so that the program gets these very arguments.

    On Windows, npm installs a program as a batch file. cmd.exe runs that, and would take an `&` in
    an argument as the start of another command. Within quotes it only reads `%` and line ends.
    """
    if os.name != "nt" or not program.endswith((".cmd", ".bat")):
        return [program, *arguments]
    import re

    words = (re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word) for word in (program, *arguments))
    line = " ".join(f'"{word}"' for word in words)
    if re.search(r"[%\r\n]", line):
        raise CuratorError(f"{program} is a batch file, and cannot be given a % or a line end.")
    return f'"{os.environ["COMSPEC"]}" /d /v:off /s /c "{line}"'
