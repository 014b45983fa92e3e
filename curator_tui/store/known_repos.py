"""The repos in which this person has used Curator.

Each is a file in the global store's folder that holds its path, so no two processes write one file.
"""

import contextlib
import os
import zlib
from pathlib import Path

from curator_tui.git import main_checkout


def remember_repo(home: Path, root: Path) -> None:
    """A linked worktree counts as its main checkout, whose inbox shows what waits in both."""
    path = os.fsencode(main_checkout(root))
    marker = home / "repos" / f"{zlib.crc32(path):08x}"
    # An agent's sandbox may forbid this, which must not fail its write.
    with contextlib.suppress(OSError):
        if not (marker.exists() and marker.stat().st_size):
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.write_bytes(path)


def known_repos(home: Path) -> list[Path]:
    """Those that are there now. One that is not stays listed, as its disk may come back."""
    paths = {os.fsdecode(marker.read_bytes()) for marker in home.glob("repos/" + "[0-9a-f]" * 8)}
    return [Path(path) for path in sorted(paths) if os.path.isdir(path)]
