"""Codex's memory: one folder for all projects, whose task groups name where they apply."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from curator_tui.git import main_checkout
from curator_tui.model.strings import plural
from curator_tui.sources.memory.homes import CODEX_SUMMARY, codex_folder
from curator_tui.sources.memory.indexed import is_index
from curator_tui.sources.memory.page import Memory, Page, Section
from curator_tui.sources.memory.splitting import statements_in
from curator_tui.sources.records import Notice, Target

FILES = r"(?i)memory(_summary)?\.md|extensions/ad_hoc/notes/.*"
"""The other files are what these were made from."""

_SIGNPOSTS = r"(?i)rollout_summary_files|keywords|what.s in memory"
_LANES = {"user preferences": {"lane": "preference", "source": "inferred"}}


def folder_of(path: Path) -> Path | None:
    for folder in (path, *path.parents[:4]):
        if folder == codex_folder() or (folder / CODEX_SUMMARY).is_file():
            return folder
    return None


def memories(pages: Sequence[Page], target: Target) -> Iterator[Memory | Notice]:
    left_out = 0
    for page in pages:
        applies = True
        for section in page.sections:
            if is_index(page.path) and (section.level == 1 or _places(page, section)):
                applies = _applies(_places(page, section), target)
                left_out += not applies
            if applies and not any(re.fullmatch(_SIGNPOSTS, title) for title in section.headings):
                yield from _statements(page, section)
    if left_out:
        yield Notice(f"Left out {plural(left_out, 'task group')} of Codex's for other folders.")


def _statements(page: Page, section: Section) -> Iterator[Memory]:
    title = re.sub(r"(?i)^task group:\s*", "", section.title or "")
    for memory in statements_in(page, section):
        text = re.sub(r"(\s*\[Task \d+\])+$", "", memory.values["text"])
        if not re.match(r"(?i)(scope|applies_to):|v\d+$", text):
            kind = _LANES.get(section.heading.lower(), {})
            yield memory._replace(values={**kind, "text": text, "title": title})


def _places(page: Page, section: Section) -> str:
    found = re.search(r"(?im)^applies_to:.*?(cwd=[^;\n]*)", page.text(section.body, section.end))
    return found[1] if found else ""


def _applies(places: str, target: Target) -> bool:
    if not places or target.scope == "global":
        return not places
    roots = "|".join(re.escape(str(root)) for root in (target.root, main_checkout(target.root)))
    return bool(re.search(rf"(?<![\w./-])({roots})(?![\w-]|\.\w)", places))
