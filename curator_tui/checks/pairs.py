"""Duplicates and conflicts among entries that can reach the same prompt."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from curator_tui.checks.findings import Finding, is_stored, pair_finding
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import KNOWLEDGE, TIERS
from curator_tui.progress import Progress, reporting
from curator_tui.text.similarity.index import SimilarityIndex

COMPARED = (*KNOWLEDGE, "observation")


def claim(entry: Entry) -> str:
    """An anti-pattern names what not to do, so on its own its text says the opposite."""
    if entry["lane"] == "anti-pattern" and not re.match(
        r"(?i)\W*(never|don|do not|avoid|no)\b|don't", entry.text
    ):
        is_from_a_file = entry.get("homes") or not is_stored(entry)
        return entry.text if is_from_a_file else f"Avoid {entry.text}"
    return entry.text


def can_meet(one: Entry, other: Entry) -> bool:
    """False when their scopes are disjoint, or one is there to replace the other."""
    for first, second in ((one, other), (other, one)):
        if second.id in (first.get("supersedes"), first.get("removes")):
            return False
    if (one["lane"] == "observation") != (other["lane"] == "observation"):
        return False
    for name in (*TIERS, "position", "user", "task_type", "condition", "domain"):
        values = {entry.get(name) for entry in (one, other)}
        if len(values) > 1 and (None not in values or name in ("suite", "test")):
            return False
    providers = [set(entry.get("providers") or ()) for entry in (one, other)]
    if all(providers) and providers[0].isdisjoint(providers[1]):
        return False
    return _paths_overlap(one.get("paths") or ["**"], other.get("paths") or ["**"])


def _paths_overlap(these: Sequence[str], those: Sequence[str]) -> bool:
    """Globs overlap unless their fixed starts or their fixed ends rule it out."""

    def overlap(one: str, other: str) -> bool:
        parts = [re.split(r"[*?]+|\[.*?\]|\{.*?\}", glob) for glob in (one, other)]
        if len(parts[0]) == 1 or len(parts[1]) == 1:
            plain, pattern = (one, other) if len(parts[0]) == 1 else (other, one)
            inside = pattern.startswith(plain.rstrip("/") + "/") or plain.startswith(pattern + "/")
            return inside or fnmatchcase(plain, pattern.replace("**/", "*"))
        (start, end), (other_start, other_end) = ((part[0], part[-1]) for part in parts)
        same_start = start.startswith(other_start) or other_start.startswith(start)
        return same_start and (end.endswith(other_end) or other_end.endswith(end))

    return any(overlap(one, other) for one in these for other in those)


class Pairs:
    """Keeps its index between runs, and compares only what is new or changed."""

    def __init__(self) -> None:
        self._index = SimilarityIndex()
        self._claims: dict[str, str] = {}
        self._found: dict[tuple[str, str], tuple[str, str]] = {}

    def check(
        self,
        entries: Mapping[str, Entry],
        loaded_together: Callable[[Entry, Entry], bool],
        progress: Progress | None = None,
    ) -> Iterator[Finding]:
        claims = {key: claim(e) for key, e in entries.items() if e["lane"] in COMPARED}
        outdated = {key for key, text in self._claims.items() if claims.get(key) != text}
        fresh = [key for key, text in claims.items() if self._claims.get(key) != text]
        self._claims = claims
        self._found = {
            pair: found for pair, found in self._found.items() if outdated.isdisjoint(pair)
        }
        for key in outdated:
            self._index.remove(key)
        for key in reporting(progress, "Reading", fresh):
            self._index.add(key, claims[key])
        for key in reporting(progress, "Comparing", fresh):
            for other, relation in self._index.related(key):
                self._found[min(key, other), max(key, other)] = (relation.check, relation.detail)
        repeated: set[str] = set()
        for pair, (check, evidence) in reporting(progress, "Pairing", self._found.items()):
            older, newer = sorted((entries[key] for key in pair), key=_seniority)
            if not can_meet(older, newer):
                continue
            # Copies for different agents are no waste, and each copy is reported once.
            if check == "duplicate" and (newer.id in repeated or not loaded_together(older, newer)):
                continue
            repeated.update([newer.id] * (check == "duplicate"))
            yield pair_finding(check, newer, older, evidence)


def _seniority(entry: Entry) -> tuple[bool, str]:
    return entry.status == "proposed", entry.rank
