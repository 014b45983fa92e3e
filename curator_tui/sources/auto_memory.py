"""Claude Code's auto-memory: an index, MEMORY.md, and a file for each memory."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.git import main_checkout
from curator_tui.model.strings import digest, fingerprint
from curator_tui.sources.reading import (
    as_row,
    files_in,
    head,
    json_document,
    read_text,
    text_at,
    time_at,
)
from curator_tui.sources.records import Item, Record, Row, Source, Target, guarded
from curator_tui.text.markdown import front_matter

NAME = "claude-memory"
_INDEX = "MEMORY.md"
_LONGEST_SLUG = 200
_TYPES: dict[str, Row] = {
    "user": {"lane": "preference", "source": "inferred"},
    "feedback": {"lane": "rule"},
    "project": {"lane": "fact", "domain": "project"},
    "reference": {"lane": "fact", "domain": "reference"},
}
_BULLET = r"(?:[-*+]|\d+[.)])\s+"
_LINK_LINE = rf"\s*(?:{_BULLET})?(?:See\s+)?[*_]*(?:\[.*?\]\((?!\w+://)[^)]*\.md\)|\[\[.+?\]\])"


def find(root: Path) -> Iterator[Path]:
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()
    # The committed settings.json is not asked: a cloned repo could name any folder.
    for settings in (root / ".claude/settings.local.json", home / "settings.json"):
        with contextlib.suppress(CuratorError, OSError):
            if moved := text_at(as_row(json_document(settings)), "automemorydirectory"):
                yield root / os.path.expanduser(moved)
                return
    slug = re.sub("[^A-Za-z0-9]", "-", str(main_checkout(root)))
    pattern = slug if len(slug) <= _LONGEST_SLUG else slug[:_LONGEST_SLUG] + "*"
    yield from sorted((home / "projects").glob(f"{pattern}/memory"))


def recognise(path: Path) -> bool:
    if path.is_dir():
        return any(map(recognise, files_in(path, "*.md" if path.name == "memory" else _INDEX)))
    if path.suffix != ".md" or not path.is_file():
        return False
    return path.name == _INDEX or _header(head(path).splitlines()).get("type", "").lower() in _TYPES


def read(path: Path, target: Target) -> Iterator[Item]:
    # File names repeat from repo to repo, and the global store holds them all.
    space = main_checkout(target.root).name if target.scope == "global" else ""
    folder = path.parent if path.name == _INDEX else path
    for file in files_in(folder, "*.md") if folder.is_dir() else [path]:
        yield from guarded(file, (_index if file.name == _INDEX else _memory)(file, space))


def _header(lines: list[str]) -> dict[str, str]:
    return {key: value.strip("\"'") for key, value in front_matter.read(lines).items()}


def _memory(path: Path, space: str) -> Iterator[Record]:
    lines = read_text(path).split("\n")
    header = _header(lines)
    body = "\n".join(lines[front_matter.length(lines) :]).strip()
    values = {
        **_TYPES.get(header.get("type", "").lower(), {"lane": "fact"}),
        "text": body or header.get("description", ""),
        "title": header.get("name"),
        "actor": "claude",
        "created": time_at(header, "modified"),
    }
    yield Record(digest(NAME, space, path.stem.lower()), values, str(path), NAME)


def _index(path: Path, space: str) -> Iterator[Record]:
    for number, text in _statements(read_text(path).split("\n")):
        values = {"lane": "fact", "text": text, "actor": "claude"}
        yield Record(digest(NAME, space, fingerprint(text)), values, f"{path}, line {number}", NAME)


def _statements(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The index's bullets and paragraphs, without its headings and its links to memories."""
    found: list[tuple[int, list[str]]] = []
    fenced = is_open = False
    start = front_matter.length(lines)
    for number, line in enumerate(lines[start:], start=start + 1):
        is_fence = line.lstrip().startswith(("```", "~~~"))
        if (fenced or is_fence) and found:
            found[-1][1].append(line)
        elif re.match(r"#{1,6}\s|\s*$|---+$|\s*<!--.*-->\s*$", line) or re.match(_LINK_LINE, line):
            is_open = False
        elif is_open and not re.match(_BULLET, line):
            found[-1][1].append(line)
        else:
            found.append((number, [re.sub(rf"^\s*{_BULLET}", "", line)]))
            is_open = True
        fenced ^= is_fence
    return ((number, text) for number, held in found if (text := "\n".join(held).strip()))


SOURCE = Source(NAME, "Claude Code auto-memory", recognise, read, find, private=True)
