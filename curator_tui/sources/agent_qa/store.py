"""Finding and reading an agent-qa memory folder."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.sources.agent_qa import document
from curator_tui.sources.reading import files_in, load_yaml, read_text
from curator_tui.sources.records import Item, Record, Source, Target, guarded

_DEFAULT_FOLDER = "agent-qa-memory"
_CONFIG = "agent-qa.config.yaml"


def memory_folder(root: Path) -> Path:
    """The folder that the repo's config names, else the usual one."""
    with contextlib.suppress(CuratorError, OSError, LookupError, TypeError):
        if named := load_yaml(read_text(root / _CONFIG))["services"]["memory"]["dir"]:
            return root / Path(named)
    return root / _DEFAULT_FOLDER


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.match("obs_*.md") else []
    return [file for tier in document.FOLDERS for file in files_in(path, f"{tier}/*/obs_*.md")]


def recognise(path: Path) -> bool:
    is_emptied = path.is_dir() and path.name == _DEFAULT_FOLDER
    return is_emptied or bool(_files(path))


def read(path: Path, _: Target) -> Iterator[Item]:
    for file in _files(path):
        yield from guarded(file, _observation(file))


def _observation(path: Path) -> Iterator[Record]:
    yield document.record(path, *document.parse(read_text(path)))


def find(root: Path) -> Iterator[Path]:
    yield memory_folder(root)


SOURCE = Source(document.NAME, "agent-qa", recognise, read, find, own_files="obs_.*")
