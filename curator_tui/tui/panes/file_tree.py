"""The rows of the Files view: files, their sections and their entries, in reading order."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.checks.findings import Finding, Findings
from curator_tui.inbox.reasons import InboxItem
from curator_tui.model.entry import Entry
from curator_tui.text.filters import parse_filter
from curator_tui.tui.panes.sidebar import plain_item

if TYPE_CHECKING:
    from curator_tui.instructions.outline import Outline, Section
    from curator_tui.instructions.overview import FileOverview

Key = tuple[str, tuple[str, ...] | None, int]
"""Names a part from one reading of the files to the next: file, headings, and which of its name."""


class Part(NamedTuple):
    """A whole file, or one section of it."""

    file: "FileOverview"
    section: "Section"
    key: Key

    @property
    def is_file(self) -> bool:
        return self.key[1] is None

    @property
    def name(self) -> str:
        return self.section.file if self.is_file else self.section.title

    @property
    def text(self) -> str:
        return self.file.outline.text(self.section)

    def entries(self, *, own: bool = False) -> list[Entry]:
        """With `own`, without those of its subsections."""
        section, known = self.section, self.file.entries
        found = self.file.outline.entries(section.line, section.own_end if own else section.end)
        return [known[one.piece.owner] for one in found if one.piece.owner in known]


class EntryRow(NamedTuple):
    entry: Entry
    part: Part


def keyed_sections(outline: "Outline") -> Iterator[tuple[Key, "Section"]]:
    seen: Counter[tuple[str, ...]] = Counter()
    for section in outline.sections:
        yield (outline.name, section.headings, seen[section.headings]), section
        seen[section.headings] += 1


class FileTree:
    """`toggled` holds the parts that are not folded as they start."""

    def __init__(
        self, files: Sequence["FileOverview"], toggled: Container[object], query: str = ""
    ) -> None:
        self._toggled, self._wanted = toggled, parse_filter(query)
        self._first = files[0] if files else None
        self.rows = [row for file in files for row in self._rows_of(file)]
        self.most_tokens = max((file.outline.whole.tokens for file in files), default=0)

    def __len__(self) -> int:
        return len(self.rows)

    def is_open(self, part: Part) -> bool:
        if part.is_file and any(self._wanted):
            return True
        return (part.is_file and part.file is self._first) != (part.key in self._toggled)

    def _rows_of(self, file: "FileOverview") -> list[Part | EntryRow]:
        whole = Part(file, file.outline.whole, (file.outline.name, None, 0))
        rows: list[Part | EntryRow] = [whole]
        for key, section in keyed_sections(file.outline) if self.is_open(whole) else ():
            if self._matches(part := Part(file, section, key)):
                entries = part.entries(own=True) if self.is_open(part) else ()
                rows += [part, *(EntryRow(entry, part) for entry in entries)]
        return rows if len(rows) > 1 or not any(self._wanted) else []

    def _matches(self, part: Part) -> bool:
        wanted, section = self._wanted, part.section
        if not any(wanted):
            return True
        own = part.file.outline.lines[section.line - 1 : section.own_end - 1]
        words = " ".join([section.file, section.path, *own]).casefold()
        values = {"file": section.file.casefold(), "section": section.path.casefold()}
        return (
            all(word.casefold().strip('"') in words for word in (*wanted.words, *wanted.phrases))
            and not any(word.casefold() in words for word in wanted.excluded)
            and all(
                any(value in values[condition.key] for value in condition.values)
                != condition.negated
                for condition in wanted.conditions
                if condition.key in values
            )
        )

    def at(self, index: int) -> Part | InboxItem | None:
        row = self.rows[index] if 0 <= index < len(self.rows) else None
        return plain_item(row.entry) if isinstance(row, EntryRow) else row

    def index_of(self, wanted: object) -> int | None:
        if isinstance(wanted, InboxItem):
            ids = (isinstance(r, EntryRow) and r.entry.id == wanted.entry.id for r in self.rows)
            return next((at for at, is_it in enumerate(ids) if is_it), None)
        key = wanted.key if isinstance(wanted, Part) else None
        keys = (isinstance(row, Part) and row.key == key for row in self.rows)
        return next((at for at, is_it in enumerate(keys) if is_it), None)

    def item_after(self, index: int, skipped: Container[str]) -> InboxItem | None:
        following = self.at(index + 1)
        is_entry = isinstance(following, InboxItem) and following.entry.id not in skipped
        return following if is_entry and isinstance(following, InboxItem) else None

    def shown_entries(self) -> Iterator[Entry]:
        for row in self.rows:
            if isinstance(row, Part) and not row.is_file:
                yield from row.entries(own=True)


class FindingsByLine:
    """The findings in each file, worked out when one of its rows first comes into view."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._files: dict[str, list[tuple[int, Finding]]] = {}

    def within(self, part: Part) -> list[Finding]:
        if part.section.file not in self._files:
            found = sorted(self._located(part.file), key=lambda pair: pair[0])
            self._files[part.section.file] = found
        located = self._files[part.section.file]
        start, end = (
            bisect_left(located, line, key=lambda pair: pair[0])
            for line in (0 if part.is_file else part.section.line, part.section.end)
        )
        return [finding for _, finding in located[start:end]]

    def _located(self, file: "FileOverview") -> Iterator[tuple[int, Finding]]:
        """Line 0 stands for the file as a whole."""
        outline = file.outline
        for one in outline.entries(0, outline.whole.end):
            entry = file.entries.get(one.piece.owner)
            on_it = self._findings.on(entry) if entry else ()
            yield from ((one.line, finding) for finding in on_it if finding.check != "budget")
        for finding in self._findings.all:
            if finding.file == outline.name and (finding.check == "budget" or not finding.entry):
                yield finding.line or 0, finding
