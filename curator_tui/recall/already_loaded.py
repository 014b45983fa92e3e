"""Looking for an entry in the instruction files, so that recall neither repeats nor opposes them.

`instructions/agents/loader.py` says which text the agent loads. This module looks for an entry's
words in that text. It reads files and not the store, so an entry that is approved but not yet
rendered, or that was reworded since, still counts as new.
"""

import os
import re
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from curator_tui.errors import CuratorError
from curator_tui.files import text_or_nothing
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import AntiPattern
from curator_tui.model.links import as_imported
from curator_tui.model.names import Scope
from curator_tui.model.strings import title_of
from curator_tui.model.visibility import is_rendered
from curator_tui.store.workspace import Workspace

if TYPE_CHECKING:
    from curator_tui.instructions.agents.declaration import Agent
    from curator_tui.instructions.agents.loader import Loads

_BLOCK_EDGE = r"(?m)^[ \t\r]*$|^[ \t]*(?:[-*+] |(?=Why:|Instead:)|<!--.*|#+ .*|---\s*$)"
_BOLD_LABEL = r"^\*\*([^*]+)\*\*(?: [—–-] |：)"
_LINK_TARGET = r"\]\(<?([^)>#]+)"


class AlreadyLoaded:
    """The text that one agent loads by itself. No file is read until an entry could be in it."""

    def __init__(
        self,
        agent: "Agent",
        workspace: Workspace,
        subagent: str | None = None,
        *,
        report: "Loads | None" = None,
    ) -> None:
        """`report` is what the agent loads, if it does not work in this checkout."""
        self._agent, self._workspace, self._subagent = agent, workspace, subagent
        if report:
            self._loads = report

    def in_instructions(self, entry: Entry) -> bool:
        """Whether the entry stands in the agent's instruction files.

        A rule file for certain paths counts, as the agent loads it when it works on them.
        """
        if not (entry.lane_info.standing or entry.files):
            return False
        return _has_as_whole_blocks(self._loaded_blocks, entry)

    def in_memory(self, entry: Entry) -> bool:
        """Whether the entry was imported from a memory file that the agent still reads."""
        entry = as_imported(entry, self._workspace.get)
        if "file" not in entry.origin and entry.origin.get("source") != "claude-memory":
            return False
        if _has_every_line(self._loaded_words, entry):
            return True
        # MEMORY.md tells the agent of each memory that it links, and the agent opens that itself.
        name = Path(str(entry.origin.get("file") or "")).name
        linked = (
            (self._workspace.root / os.path.expanduser(index.path)).parent / link
            for index in self._loads.memory
            for link in re.findall(_LINK_TARGET, index.text)
            if link.endswith(name or ".md")
        )
        return any(
            _has_every_line(self._as_imported(text_or_nothing(file)), entry) for file in linked
        )

    @cached_property
    def _loads(self) -> "Loads":
        from curator_tui.instructions.agents.loader import loads

        workspace = self._workspace
        return loads(self._agent, workspace.root, workspace.start, subagent=self._subagent)

    @cached_property
    def _loaded_blocks(self) -> str:
        return _blocks("\n\n".join(file.text for file in self._loads.files))

    @cached_property
    def _loaded_words(self) -> str:
        return self._as_imported("\n".join(file.text for file in self._loads.files))

    def _as_imported(self, text: str) -> str:
        """With this machine's paths shortened, as they are in an imported entry."""
        from curator_tui.sources.local_paths import localiser

        return bare(localiser(self._workspace.root)(text))


class HandEdited:
    """The entries that a waiting hand edit has reworded, deleted or moved.

    Agents read the file, so they are not told the old words against it.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._sections = cache(self._read_sections)
        self._edited = cache(self._edited_ids)

    def __contains__(self, entry: Entry) -> bool:
        if not is_rendered(entry):
            return False
        files = entry.files or self._workspace.store(entry.scope).history.rendered_files(entry.id)
        title = "".join(entry.headings[-1:]) if entry.files else None
        # Planning a render is slow, so it is done only if the words are not where they were put.
        is_there = (
            _has_as_whole_blocks(self._sections(name).get(title, ""), entry) for name in files
        )
        return not all(is_there) and entry.id in self._edited(entry.scope)

    def _read_sections(self, name: str) -> dict[str | None, str]:
        """A file's blocks by the title over them, and under None all of them."""
        from curator_tui.text.prose import fenced_lines

        lines = text_or_nothing(self._workspace.root / name.replace("\0", "")).splitlines()
        code, title, parts = fenced_lines(lines), "", dict[str, list[str]]()
        for at, line in enumerate(lines):
            title = title_of(line) if line.startswith("#") and at not in code else title
            parts.setdefault(title, []).append(line)
        found = {title: _blocks("\n".join(own)) for title, own in parts.items()}
        return {None: "".join(found.values())} | found

    def _edited_ids(self, scope: Scope) -> set[str]:
        """The ids of the entries that waiting hand edits change."""
        from curator_tui.instructions.render.planner import plan_render

        try:
            proposals = plan_render(self._workspace, scope, thorough=False).edit_proposals
        except (CuratorError, OSError):
            return set()
        edits = (
            e for p in proposals if p.is_waiting for part in p.parts_or_self for e in part.edits
        )
        return {edit.rewords or edit.piece.owner for edit in edits}


def _has_as_whole_blocks(blocks: str, entry: Entry) -> bool:
    """Whether the entry's words are whole paragraphs or list items of this text."""
    words = _blocks(entry.text)
    if isinstance(entry, AntiPattern) and entry.instead:
        words += _blocks(f"Why: {entry.why}\nInstead: {entry.instead}")[1:]
    # Rendering may put a title, a scope or a DON'T before the text.
    may_be_prefixed = bool(entry.title or entry.paths) or isinstance(entry, AntiPattern)
    if words in blocks or (may_be_prefixed and f": {words[1:]}" in blocks):
        return True
    return words[2:-1] in blocks and _has_in_neighbours_form(blocks, words[1:-1])


def _has_in_neighbours_form(blocks: str, words: str) -> bool:
    """Whether the words stand there with the capital, number or label that a render gave them."""
    from curator_tui.text.prose import is_negative_heading

    number = r"[\0 ]\d+[.)] "
    rule = rf"(?:([\w-]+(?: [\w-]+)?): )?(?i:{re.escape(words[:1])}){re.escape(words[1:])}"
    # Only an item may end at the next number. A list that does has lost its last item.
    forms = (rf"\0{rule}(?=\0)", rf"{number}{rule}(?=\0|[.。]?{number})")
    return any(not is_negative_heading(x) for form in forms for x in re.findall(form, blocks))


def _has_every_line(words: str, entry: Entry) -> bool:
    """Whether the text has each line of the entry, and the heading that gives them their sense."""
    heading = (entry.title or "").rpartition(" > ")[2] if entry.origin.get("file") else ""
    return all(bare(line) in words for line in (heading, *entry.text.split("\n")))


def _blocks(text: str) -> str:
    """The text with a NUL around each paragraph and list item, so that only whole ones match.

    Bold and the last full stop are left out, as a new rule takes those from its neighbours.
    """
    parts = (
        re.sub(_BOLD_LABEL, r"\1: ", bare(part)).replace("**", "").rstrip(".。")
        for part in re.split(_BLOCK_EDGE, f"\n{text}\n")
    )
    return "\0" + "".join(f"{part}\0" for part in parts if part)


def bare(text: str) -> str:
    """A text without what rendering adds: indentation, backticks and escapes."""
    return " ".join(text.replace("`", "").replace("\\", "").split())
