"""What a check reports."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.strings import digest, one_line

HINT = "hint"
"""The check of a finding that a shallow clone cannot prove. It fails no lint."""
PAIRED = {"duplicate": "repeats", "conflict": "conflicts with"}


class Fix(NamedTuple):
    """What one key would do about a finding. Checks only offer it."""

    label: str
    text: str | None = None
    lane: str | None = None
    """With neither a text nor a lane, the fix is to resolve the entry."""


class Finding(NamedTuple):
    check: str
    entry: Entry | None
    """For text that is not in the store, a stand-in with `_file` and `_line`."""
    detail: str
    related: tuple[Entry, ...] = ()
    reference: str | None = None
    fix: Fix | None = None
    file: str | None = None
    line: int | None = None
    evidence: str = ""

    @property
    def key(self) -> str:
        """Differs once one of the entries is reworded or moved, which ends a dismissal."""
        about = [self.entry] if self.check == "budget" else [self.entry, *self.related]
        texts = sorted(f"{entry['lane']}:{entry.text}" for entry in about if entry)
        return digest(self.check, self.reference or "", *texts)[:12]

    @property
    def is_dismissed(self) -> bool:
        holders = [
            entry for entry in (self.entry, *self.related) if entry and entry.get("dismissed")
        ]
        return any(self.key in entry["dismissed"] for entry in holders)

    def public(self) -> dict[str, Any]:
        return {
            "check": self.check,
            "id": self.entry.id if self.entry and is_stored(self.entry) else None,
            "related": [entry.id for entry in self.related if is_stored(entry)],
            "file": self.file,
            "line": self.line,
            "reference": self.reference,
            "detail": self.detail,
            "suggestion": self.fix and self.fix.text,
        }


def is_stored(entry: Entry) -> bool:
    return "_file" not in entry


def name_of(entry: Entry) -> str:
    return entry.short_id if is_stored(entry) else f"{entry['_file']}:{entry['_line']}"


def pair_finding(check: str, entry: Entry, other: Entry, evidence: str) -> Finding:
    detail = f"It {PAIRED[check]} {name_of(other)}, “{one_line(other.text, 80)}”. {evidence}"
    return Finding(check, entry, detail, (other,), evidence=evidence)


def _mirror(finding: Finding) -> Finding:
    """A pair's finding as seen from its other entry."""
    (other,) = finding.related
    return pair_finding(finding.check, other, finding.entry or other, finding.evidence)


class Findings:
    """All that the checks found, and each finding under the entries that it warns of."""

    def __init__(self, found: Sequence[Finding] = ()) -> None:
        self.all = list(found)
        self._by_entry: dict[tuple[str, str], list[Finding]] = {}
        # Of two proposals that clash, the earlier must not look harmless.
        pairs = (f for f in found if f.check in PAIRED and f.related[0].status == "proposed")
        for finding in (*found, *map(_mirror, pairs)):
            if (entry := finding.entry) and finding.check != HINT:
                self._by_entry.setdefault((entry.id, entry.version), []).append(finding)

    def on(self, entry: Entry) -> list[Finding]:
        return self._by_entry.get((entry.id, entry.version), [])
