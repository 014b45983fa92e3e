"""A set of paths that can be searched by ending and by glob without a scan."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property


def parents(path: str) -> Iterator[str]:
    """The folders above a path, nearest first, each with its slash. The root is left out."""
    end = len(path) - 1
    while (end := path.rfind("/", 0, end)) > 0:
        yield path[: end + 1]


def split(path: str) -> tuple[str, str]:
    """The folder, with its slash unless it is the root, and the name."""
    at = path.rfind("/") + 1
    return path[:at], path[at:]


class PathIndex:
    """Folders end in a slash."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)

    def __contains__(self, path: str) -> bool:
        return path in self._paths

    def ending(self, tail: str) -> list[str]:
        """The paths whose last segments are these."""
        return self._by_ending.get(tail, [])

    def matching(self, glob: str) -> Iterator[str]:
        """The paths whose last segments match a glob. It must have a segment with no star."""
        fixed = (self._by_segment.get(part, []) for part in glob.split("/") if _is_fixed(part))
        pattern = re.escape(glob).replace(r"\*\*/", "(?:.*/)?").replace(r"\*\*", ".*")
        matcher = re.compile("(?:^|/)" + pattern.replace(r"\*", "[^/]*") + "/?$")
        candidates: list[str] = min(fixed, key=len, default=[])
        return filter(matcher.search, candidates)

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self._paths:
            index[path].append(path)
            for folder in parents(path):
                index[path[len(folder) :]].append(path)
        return index

    @cached_property
    def _by_segment(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self._paths:
            for segment in path.split("/"):
                index[segment].append(path)
        return index


def _is_fixed(segment: str) -> bool:
    return bool(segment) and "*" not in segment
