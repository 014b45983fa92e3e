"""What a check looks at (`Passage`), what it reports (`Finding`), and the fix that it offers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import AntiPattern
from curator_tui.model.names import LaneName
from curator_tui.model.strings import digest, one_line
from curator_tui.text.secrets import find_secrets

if TYPE_CHECKING:
    from curator_tui.checks.references.evidence import ClaimKind


class Passage(NamedTuple):
    """A piece of text to check, with the headings, paths and files that give it its scope."""

    key: str
    """The entry's id, or `file:line`."""
    text: str
    lane: LaneName | None
    """For hand-written text, the lane that it would be adopted in; None for a heading."""
    headings: tuple[str, ...]
    paths: tuple[str, ...]
    files: tuple[str, ...]
    """The instruction files that it stands in."""
    rank: str
    """Sorts older text first."""
    entry: Entry | None = None
    line: int | None = None
    """Where hand-written text starts in its file."""

    @property
    def name(self) -> str:
        return self.entry.short_id if self.entry else self.key

    @property
    def prose(self) -> dict[str, str]:
        return self.entry.prose if self.entry else {"text": self.text}

    @property
    def claim(self) -> str:
        """The text as it is meant. An anti-pattern that names only the mistake gets "Avoid"."""
        is_reversed = isinstance(self.entry, AntiPattern) and self.entry.names_the_mistake
        return f"Avoid {self.text}" if is_reversed else self.text

    @property
    def is_proposal(self) -> bool:
        return self.entry is not None and self.entry.is_proposed

    @property
    def is_shared(self) -> bool:
        return self.entry is not None and self.entry.shared


def passage_of(entry: Entry) -> Passage:
    files = tuple(position.path for position in entry.positions)
    return Passage(
        entry.id, entry.text, entry.lane, entry.headings, entry.paths, files, entry.rank, entry
    )


HINT = "hint"
"""The check of a finding that fails no lint: one that is unproved, or about what agents load."""
PAIRED = {"duplicate": "repeats", "conflict": "conflicts with"}


class Fix(NamedTuple):
    """What one key would do about a finding. Checks only offer it."""

    label: str
    text: str | None = None
    lane: LaneName | None = None
    """With none of these fields set, the fix is to resolve the entry."""
    extract_from: str | None = None
    """The file that should have sections extracted, which takes the person's choice."""
    paths: tuple[str, ...] = ()
    """The globs that the entry should have."""


class Finding(NamedTuple):
    """One problem that a check found. `others` are the passages that it repeats or contradicts."""

    check: str
    passage: Passage | None
    detail: str
    others: tuple[Passage, ...] = ()
    reference: str | None = None
    fix: Fix | None = None
    file: str | None = None
    line: int | None = None
    evidence: str = ""
    kind: "ClaimKind | None" = None
    """What a stale reference refers to."""
    below: tuple[int, int] = (0, 0)
    """How many lines into the passage the finding is, and how many into the other of a pair."""
    is_personal: bool = False
    """Whether it names one of the person's own files, outside the repo."""

    @property
    def entry(self) -> Entry | None:
        """The entry that it is about, or None for text that is not in the store."""
        return self.passage.entry if self.passage else None

    @property
    def related(self) -> tuple[Entry, ...]:
        return tuple(other.entry for other in self.others if other.entry)

    @property
    def is_private(self) -> bool:
        """Whether it names or quotes what is private or global, which others must not see."""
        entries = (self.entry, *self.related)
        return self.is_personal or any(entry and entry.scope != "project" for entry in entries)

    @property
    def key(self) -> str:
        """What a dismissal records. It changes when a passage is reworded or changes lane."""
        about = [self.passage] if self.check == "budget" else [self.passage, *self.others]
        texts = sorted(f"{passage.lane}:{passage.text}" for passage in about if passage)
        return digest(self.check, self.reference or "", *texts)[:12]

    @property
    def is_dismissed(self) -> bool:
        holders = [entry for entry in (self.entry, *self.related) if entry and entry.dismissed]
        return any(self.key in entry.dismissed for entry in holders)

    def to_dict(self) -> dict[str, object]:
        return {
            "check": self.check,
            "kind": self.kind,
            "id": self.entry.id if self.entry else None,
            "related": [entry.id for entry in self.related],
            "file": self.file,
            "line": self.line,
            "reference": self.reference,
            "detail": self.detail,
            "suggestion": self.fix and self.fix.text,
        }


def pair_finding(
    check: str, passage: Passage, other: Passage, evidence: str, below: tuple[int, int]
) -> Finding:
    name = f"{other.files[0]}:{other.line + below[1]}" if other.line else other.name
    is_an_item = below[0] or (passage.text.startswith(("- ", "* ")) and "\n- " in passage.text)
    detail = f"{'Part of it' if is_an_item else 'It'} {PAIRED[check]} {name}"
    if find_secrets(other.text):
        return Finding(check, passage, f"{detail}.", (other,), below=below)
    quoted = other.text.split("\n")[below[1]].lstrip(" \t-*+") if below[1] else other.text
    detail += f", “{one_line(quoted, 80)}”. {evidence}"
    return Finding(check, passage, detail, (other,), evidence=evidence, below=below)


def _mirror(finding: Finding) -> Finding:
    """A pair's finding as seen from its other entry."""
    (other,) = finding.others
    below = finding.below[1], finding.below[0]
    return pair_finding(finding.check, other, finding.passage or other, finding.evidence, below)


class Findings:
    """The findings of one run, which can also be looked up by entry."""

    def __init__(self, found: Sequence[Finding] = ()) -> None:
        self.all = list(found)
        self._by_entry: dict[tuple[str, str], list[Finding]] = {}
        # A pair is filed under its newer entry. If the older is a proposal, warn of it too.
        pairs = (f for f in found if f.check in PAIRED and f.others[0].is_proposal)
        for finding in (*found, *map(_mirror, pairs)):
            if (entry := finding.entry) and finding.check != HINT:
                self._by_entry.setdefault((entry.id, entry.version), []).append(finding)

    def on(self, entry: Entry) -> list[Finding]:
        return self._by_entry.get((entry.id, entry.version), [])
