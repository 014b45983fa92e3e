"""Where a project is on this machine, and keeping that out of a committed store."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from curator_tui.git import main_checkout


def localiser(root: Path) -> Callable[[Any], Any]:
    """Rewrites, in any JSON value, paths in the repo as relative ones and the home as `~`."""
    short = {Path.home(): "~", main_checkout(root): ".", root: "."}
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
