"""The statements that an audit asks about, and how to tell when each was last audited.

A statement is a block of an instruction file, or an entry that stands in no file. Its mark is a
digest of its file and its words, so it survives moved lines and adoption, and ends on rewording.
What has been audited is a mapping from marks to times.

Asking writes nothing, so a request carries a label from which its statements can be found again.
The reply repeats the label, and `Auditable.answered` turns it back into statements.
"""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeGuard

from curator_tui.errors import CuratorError
from curator_tui.instructions.bootstrap.survey import survey
from curator_tui.instructions.discover import repo_files
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import KNOWLEDGE
from curator_tui.model.strings import canonical, digest, one_line
from curator_tui.model.visibility import is_rendered
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown import front_matter
from curator_tui.text.markdown.blocks import split_bullet, units
from curator_tui.text.markdown.document import BEGIN, END, Document
from curator_tui.text.secrets import REDACTED, find_secrets

Audited = Mapping[str, str]
"""By mark, the time of the last audit that was answered."""

RECHECK_DAYS = 90
_MARK_DIGITS = 10
_SUM_MODULUS = 16**8
_RUN = re.compile(r"\b(\d{1,6})\.([0-9a-f]{8})\b")
_LONGEST_LABEL = 20_000


class AuditStatement(NamedTuple):
    """One thing that agents are told: a block of a file, or an entry that is in no file."""

    text: str
    file: str = ""
    lines: range = range(0)
    """Counted from 1, in the file on disk."""
    headings: tuple[int, ...] = ()
    """The lines of the headings above it."""
    entry: Entry | None = None
    """For a block of a file, the entry that it was rendered from, if any."""

    @property
    def mark(self) -> str:
        return _mark(self.file, self.text)

    @property
    def marks(self) -> list[str]:
        """The marks to record. An entry whose words differ from the file's gets its own too."""
        if self.entry and self.mark not in _marks_of(self.entry):
            return [self.mark, _mark("", self.entry.text)]
        return [self.mark]

    def is_due(self, audited: Audited) -> bool:
        """Whether it is new, reworded or long unchecked."""
        when = audited.get(self.mark)
        return when is None or times.days_since(when) > RECHECK_DAYS


def _mark(file: str, text: str) -> str:
    return digest(file, canonical(text))[:_MARK_DIGITS]


def _marks_of(entry: Entry) -> list[str]:
    return [_mark(file, entry.text) for file in ("", *entry.files)]


def last_audited(entry: Entry, audited: Audited) -> str | None:
    """When its present wording was last audited, also if that was before it was adopted."""
    return max((audited[mark] for mark in _marks_of(entry) if mark in audited), default=None)


def may_be_sent(entry: Entry | None) -> TypeGuard[Entry]:
    """Whether an agent may audit it. Only the project's entries, as the reply is committed."""
    if entry is None or entry.scope != "project" or not entry.is_live:
        return False
    return not (entry.withheld or entry.is_purged or entry.is_placeholder)


class Auditable:
    """All that can be audited in a repo, read once from the disk and the project's store."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.disk = RepoFiles(workspace.root)
        self._in_file: dict[str, list[AuditStatement]] = {}

    @cached_property
    def entries(self) -> list[Entry]:
        store = self.workspace.project
        found = store.entries(Slice(KNOWLEDGE)) if store.exists else []
        return sorted(filter(may_be_sent, found), key=lambda entry: entry.rank)

    @cached_property
    def files(self) -> list[str]:
        """Instruction files, what they import, skills, and the documents that were extracted."""
        found = survey(self.workspace, skipped_too=True, everything=True).files
        names = [file.document.name for file in found]
        extracted = {file for entry in self.entries for file in entry.files} - set(names)
        public = extracted & set(self._markdown)
        return list(dict.fromkeys([*names, *filter(self._is_readable, sorted(public))]))

    @cached_property
    def _markdown(self) -> list[str]:
        return repo_files(self.workspace.root, ".md", ".mdc", "rules")

    def _is_readable(self, name: str) -> bool:
        try:
            return self.file_named(name) == name
        except CuratorError:
            return False

    def file_named(self, typed: str) -> str:
        """The real name of a Markdown file that is in the repo and is not private."""
        name = self.disk.name(self.disk.path(typed.strip().replace("\\", "/")))
        if name not in self._markdown:
            name = next((one for one in self._markdown if one.lower() == name.lower()), name)
        return survey(self.workspace, files=[one_line(name, 1000)]).files[0].document.name

    def document(self, name: str) -> Document:
        return self.disk.document(name)

    @cached_property
    def statements(self) -> list[AuditStatement]:
        """Those of the files in reading order, then approved entries, then proposals."""
        in_files = [statement for name in self.files for statement in self.in_file(name)]
        rendered = {statement.entry.id for statement in in_files if statement.entry}
        rest = [entry for entry in self.entries if entry.id not in rendered]
        rest.sort(key=lambda entry: entry.is_proposed)
        return [*in_files, *(AuditStatement(entry.text, entry=entry) for entry in rest)]

    def in_file(self, name: str) -> list[AuditStatement]:
        if name not in self._in_file:
            self._in_file[name] = list(self._with_entries(name))
        return self._in_file[name]

    def _with_entries(self, name: str) -> Iterator[AuditStatement]:
        """The file's blocks. One between the markers has the entry whose words it holds."""
        document = self.document(name)
        markers = [number for number, line in enumerate(document.lines, 1) if is_marker(line)]
        unseen: dict[str, list[Entry]] = {}
        for entry in filter(is_rendered, self.entries if markers else ()):
            if entry.shared or name in entry.files:
                unseen.setdefault(canonical(entry.text), []).append(entry)
        for statement in _blocks(document):
            words, owners = canonical(statement.text), None
            if bisect(markers, statement.lines.start) % 2:
                if words not in unseen:
                    # A render may have added a lane's wording, such as "DON'T" and "INSTEAD".
                    words = max((text for text in unseen if text in words), key=len, default="")
                owners = unseen.get(words)
            yield statement._replace(entry=owners.pop(0)) if owners else statement

    def label(self, statements: Sequence[AuditStatement]) -> str:
        """A request's label: for each run of neighbours, its length and the sum of its marks."""
        runs: list[list[AuditStatement]] = []
        for statement in statements:
            if runs and self._next_in_file.get(runs[-1][-1]) == statement:
                runs[-1].append(statement)
            else:
                runs.append([statement])
        return "-".join(f"{len(run)}.{_sums(run)[-1] % _SUM_MODULUS:08x}" for run in runs)

    @cached_property
    def _next_in_file(self) -> dict[AuditStatement, AuditStatement]:
        return {one: after for one, after in pairwise(self.statements) if one.file == after.file}

    def answered(self, label: str) -> list[AuditStatement]:
        """What a request asked about. A run that was edited since is left out."""
        statements, found = self.statements, []
        sums = _sums(statements)
        for digits, total in dict.fromkeys(_RUN.findall(label[:_LONGEST_LABEL].lower())):
            count, wanted = int(digits), int(total, 16)
            for start in range(len(statements) - count + 1):
                if (sums[start + count] - sums[start]) % _SUM_MODULUS == wanted:
                    found += statements[start : start + count]
                    break
        return list(dict.fromkeys(found))


def is_marker(line: str) -> bool:
    return line.strip() in (BEGIN, END)


def without_secrets(text: str) -> str:
    """Redacted, with every line still at its number."""
    for secret in reversed(find_secrets(text)):
        breaks = "\n" * text.count("\n", secret.start, secret.end)
        text = text[: secret.start] + REDACTED + breaks + text[secret.end :]
    return text


def _blocks(document: Document) -> Iterator[AuditStatement]:
    header = front_matter.length(document.lines)
    if header:
        yield AuditStatement(
            "\n".join(document.lines[:header]), document.name, range(1, header + 1)
        )
    # Blanking these, rather than leaving them out, keeps the line numbers.
    lines = [""] * header + ["" if is_marker(line) else line for line in document.lines[header:]]
    trail: dict[int, int] = {}
    for block in units(lines):
        if block.level:
            trail = {level: line for level, line in trail.items() if level < block.level}
            trail[block.level] = block.start + 1
        elif block.kind != "divider":
            text = split_bullet("\n".join(lines[block.start : block.end]))[1]
            numbers = range(block.start + 1, block.end + 1)
            yield AuditStatement(text, document.name, numbers, tuple(trail.values()))


def _sums(statements: Sequence[AuditStatement]) -> list[int]:
    """Running totals of the marks, so that the sum of any run is one subtraction."""
    return [0, *accumulate(int(statement.mark, 16) for statement in statements)]
