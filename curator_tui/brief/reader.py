"""What the reader of a brief loads by itself, in the checkout or on the branch where it works."""

import re
from collections.abc import Iterator
from functools import cached_property

from curator_tui import git
from curator_tui.files import text_or_nothing
from curator_tui.instructions.agents.loader import Loads, loads
from curator_tui.instructions.agents.registry import AGENTS, targets
from curator_tui.model.entry import Entry
from curator_tui.model.strings import fingerprint
from curator_tui.recall.already_loaded import AlreadyLoaded
from curator_tui.store.checkouts import Checkouts
from curator_tui.text.markdown.document import BEGIN, END
from curator_tui.text.prose import fenced_lines

CHAT = "chat"
"""The reader that loads nothing."""
_LINE_START = 40


class ReadersFiles:
    """The instruction files of one reader. For an unknown one, what all the repo's agents share."""

    def __init__(self, checkouts: Checkouts, reader: str | None, branch: str | None) -> None:
        self._checkouts, self._reader, self._branch = checkouts, reader, branch
        self._workspace = workspace = checkouts.workspace
        self._is_here = branch in (None, workspace.branch)
        self.folder = workspace.root
        """The checkout in which the reader will work."""
        if not self._is_here:
            self.folder = checkouts.folders.get(branch, workspace.root)

    @cached_property
    def _reports(self) -> list[Loads]:
        """What each agent in question loads, if it loads anything."""
        workspace, folder, branch = self._workspace, self.folder, self._branch
        known = AGENTS.get(self._reader or "")
        agents = [known] if known else targets(workspace.project.config)
        start = workspace.start if folder == workspace.root else folder
        host = self._reader != CHAT
        found = [loads(agent, folder, start, host=host) for agent in agents]
        not_checked_out = self._checkouts.branches - self._checkouts.folders.keys()
        if not self._is_here and branch in not_checked_out:
            paths = {(folder / file.path).resolve() for one in found for file in one.files}
            committed = {
                path: git.run(folder, "show", f"{branch}:./{path.relative_to(folder).as_posix()}")
                for path in paths
                if path.is_relative_to(folder) and path.is_file()
            }
            found = [loads(agent, folder, start, planned=committed, host=host) for agent in agents]
        return [one for one in found if one.files]

    @cached_property
    def _loaded(self) -> list[AlreadyLoaded]:
        reports = [] if self._reader == CHAT else self._reports
        return [AlreadyLoaded(one.agent, self._workspace, report=one) for one in reports]

    def have(self, entry: Entry) -> bool:
        have_it = [one.in_instructions(entry) or one.in_memory(entry) for one in self._loaded]
        return bool(have_it) and all(have_it)

    def have_a_copy_of(self, entry: Entry) -> bool:
        """Whether it is an adopted passage, and the files have most of its words in a row."""
        if not (entry.positions and self._loaded):
            return False
        runs = _word_runs(entry.text)
        return all(2 * len(runs & loaded) > len(runs) for loaded in self._runs)

    @cached_property
    def _runs(self) -> list[set[tuple[str, ...]]]:
        return [_word_runs("\n".join(file.text for file in one.files)) for one in self._reports]

    def line_of(self, entry: Entry) -> str:
        """The FILE:LINE at which the reader loads an entry. Empty if that is not found."""
        if not self.have(entry):
            return ""
        # A render may have wrapped it, or given it a capital, bold or a full stop.
        words = _plain(entry.text.partition("\n")[0])
        places = [
            (abs(len(plain) - len(words)), f"{file.path}:{number}")
            for one in self._reports
            for file in one.files
            for number, line in enumerate(text_or_nothing(self.folder / file.path).split("\n"), 1)
            if words[:_LINE_START] in (plain := _plain(line))
        ]
        return min(places, key=lambda place: place[0])[1] if words and places else ""

    @cached_property
    def in_every_prompt(self) -> list[str]:
        """The names of the files that an agent would always load."""
        return list(dict.fromkeys(file.path for one in self._reports for file in one.at_start))

    def hand_written(self) -> Iterator[tuple[str, str]]:
        """Of each of those files, its name and what it says outside Curator's markers."""
        seen = set()
        for name in self.in_every_prompt:
            text = _outside_markers(text_or_nothing(self.folder / name))
            if text and fingerprint(text) not in seen:
                seen.add(fingerprint(text))
                yield name, text


def _plain(line: str) -> str:
    return " ".join(re.findall(r"\w+", line.casefold()))


def _word_runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return set(zip(words, words[1:], words[2:], strict=False))


def _outside_markers(markdown: str) -> str:
    """The hand-written text without its imports, and with its headings lowered to fit a brief."""
    outside = re.sub(f"(?s){re.escape(BEGIN)}.*?{re.escape(END)}", "", markdown)
    lines = outside.lstrip("\ufeff").splitlines()
    code = fenced_lines(lines)
    kept = [
        line if at in code else re.sub(r"^#{1,3} ", "#### ", line)
        for at, line in enumerate(lines)
        if at in code or not re.fullmatch(r"@\S+\s*|<!--.*-->\s*", line)
    ]
    has_words = any(line.strip() and not line.startswith("#") for line in kept)
    return "\n".join(kept).strip() if has_words else ""
