"""The Files view: files, their sections and their entries, as rows and in the right pane."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from textual.content import Content

from curator_tui.checks.findings import Finding, Findings
from curator_tui.inbox.reasons import InboxItem
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.strings import one_line, plural
from curator_tui.review.describe import size_bar
from curator_tui.text.filters import parse_filter
from curator_tui.tui import markdown, text
from curator_tui.tui.actions import Keys
from curator_tui.tui.panes.detail import warning
from curator_tui.tui.panes.lists import plain_item
from curator_tui.tui.widgets import Row

if TYPE_CHECKING:
    from curator_tui.instructions.file_list import ListedFile
    from curator_tui.instructions.outline import Outline, Section

Key = tuple[str, tuple[str, ...] | None, int]
"""Identifies a part after the files are read again: its file, its headings (None for the whole
file), and its number among the sections with the same headings."""


class Part(NamedTuple):
    """A whole file, or one section of it."""

    file: "ListedFile"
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
    """An entry, listed under its section."""

    entry: Entry
    part: Part


def _keyed_sections(outline: "Outline") -> Iterator[tuple[Key, "Section"]]:
    seen: Counter[tuple[str, ...]] = Counter()
    for section in outline.sections:
        yield (outline.name, section.headings, seen[section.headings]), section
        seen[section.headings] += 1


class FileTree:
    """The rows of the Files view, in reading order.

    The first file starts unfolded and the rest folded. `toggled` holds the exceptions.
    """

    def __init__(
        self, files: Sequence["ListedFile"], toggled: Container[object], query: str = ""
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

    def _rows_of(self, file: "ListedFile") -> list[Part | EntryRow]:
        whole = Part(file, file.outline.whole, (file.outline.name, None, 0))
        rows: list[Part | EntryRow] = [whole]
        for key, section in _keyed_sections(file.outline) if self.is_open(whole) else ():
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
        values = {"file": section.file, "section": section.path}
        return (
            all(word.casefold().strip('"') in words for word in (*wanted.words, *wanted.phrases))
            and not any(word.casefold() in words for word in wanted.excluded)
            and all(
                condition.holds([values[condition.key]])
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

    def _located(self, file: "ListedFile") -> Iterator[tuple[int, Finding]]:
        """Line 0 stands for the file as a whole."""
        outline = file.outline
        for one in outline.entries(0, outline.whole.end):
            entry = file.entries.get(one.piece.owner)
            on_it = self._findings.on(entry) if entry else ()
            yield from ((one.line, finding) for finding in on_it if finding.check != "budget")
        for finding in self._findings.all:
            if finding.file == outline.name and (finding.check == "budget" or not finding.entry):
                yield finding.line or 0, finding


_BAR_WIDTH = 6
_SHOWN_FINDINGS = 4
_SHOWN_LINES = 60
"""Wrapping a whole file would hold up the next key. Its sections show the rest."""


def _short_name(name: str) -> str:
    home = f"{Path.home()}/"
    return f"~/{name.removeprefix(home)}" if name.startswith(home) else name


def _cut_line(part: Part, *, own: bool = False) -> int | None:
    cut, section = part.file.audience.cut_line, part.section
    return cut if cut and section.line <= cut < (section.own_end if own else section.end) else None


def _indent(part: Part) -> str:
    return " " + "  " * max(len(part.section.headings), 1)


def part_row(part: Part, findings: int, most_tokens: int, *, is_open: bool) -> Row:
    section, audience = part.section, part.file.audience
    size = f"{size_bar(section.tokens, most_tokens, _BAR_WIDTH):{_BAR_WIDTH}} {section.tokens:6,}"
    notes = f"{findings} ! " if findings else ""
    if part.is_file:
        cells = [("▾ " if is_open else "▸ ", "muted"), (_short_name(part.name), "heading")]
        cells += [(" edited", "warn")] if part.file.hand_edits else []
        return Row([*cells, (f"  {audience.when}", "muted")], notes + size)
    is_past_cut = audience.cut_line is not None and section.line > audience.cut_line
    cells = [(_indent(part)[2:] + ("▾ " if is_open else "  "), "muted")]
    cells += [("✂ ", "bad")] if _cut_line(part, own=True) else []
    return Row(
        [*cells, (markdown.words(part.name), "muted" if is_past_cut else "plain")], notes + size
    )


def nested_entry_row(row: EntryRow, *, marked: bool, warned: bool) -> Row:
    cells = [(_indent(row.part) + "· ", "muted")]
    cells += [("! ", "warn")] if warned else []
    return Row(
        [*cells, *markdown.cells(row.entry.title or row.entry.text, "muted")],
        times.age(row.entry.created),
        marked=marked,
    )


def part_title(part: Part) -> str:
    name = _short_name(part.section.file)
    return name if part.is_file else f"{name} > {one_line(markdown.words(part.name), 60)}"


def part_view(part: Part, findings: Sequence[Finding], keys: Keys, *, whole: bool) -> Content:
    """Unless `whole`, a long text is cut short."""
    lines = part.text.split("\n")
    shown = lines if whole else lines[:_SHOWN_LINES]
    body = [markdown.styled("\n".join(shown))]
    if len(shown) < len(lines):
        more = plural(len(lines) - len(shown), "more line")
        body.append(text.literal(f"… {more}. {keys['next_pane']} shows it all.", text.MUTED))
    most = 1 if part.is_file else _SHOWN_FINDINGS
    warnings = [warning(finding.detail) for finding in findings[:most]]
    if len(findings) > most:
        warnings.append(warning(f"And {len(findings) - most} more."))
    return text.paragraphs([text.lines([*_facts(part, keys), *warnings]), text.part("Text", *body)])


def _facts(part: Part, keys: Keys) -> Iterator[Content]:
    file, section, count = part.file, part.section, len(part.entries())
    entries = plural(count, "entry") if count else "No entries"
    yield text.literal(f"{entries} · {plural(section.tokens, 'token')} · {section.size:,} bytes")
    yield text.literal(file.audience.sentence(), text.MUTED)
    agent, last_line = file.audience.cut_by, file.audience.cut_line
    if cut := _cut_line(part):
        yield text.literal(f"✂ {agent} stops reading at line {cut}", text.BAD)
    elif last_line and section.line > last_line:
        yield text.literal(f"{agent} stops before this, at line {last_line}", text.BAD)
    if file.hand_edits:
        waiting = f"The file has {plural(file.hand_edits, 'hand edit')} waiting."
        yield text.literal(f"{waiting} {keys['accept_edits']} accepts all.", text.WARN)
    if file.outline.is_pending:
        yield text.literal(f"Not written yet. {keys['render']} renders it.", text.WARN)
    elif not file.outline.document.has_block:
        yield text.literal(f"Not adopted. {keys['bootstrap']} adopts it.", text.MUTED)
