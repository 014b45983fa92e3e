"""Duplicates and conflicts among entries that can reach the same prompt."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from curator_tui.checks.findings import Finding, pair_finding
from curator_tui.checks.passage import Passage
from curator_tui.model.lanes import KNOWLEDGE, TIERS
from curator_tui.progress import Progress, reporting
from curator_tui.text.similarity.index import SimilarityIndex

COMPARED = (*KNOWLEDGE, "observation")


def can_meet(one: Passage, other: Passage) -> bool:
    """False when their scopes are disjoint, or one is there to replace the other."""
    for first, second in ((one, other), (other, one)):
        if first.entry and second.key in (first.entry.supersedes, first.entry.removes):
            return False
    if (one.lane == "observation") != (other.lane == "observation"):
        return False
    entries = (one.entry, other.entry)
    for name in (*TIERS, "position", "user", "task_type", "condition", "domain"):
        values = {entry.field(name) if entry else None for entry in entries}
        if len(values) > 1 and (None not in values or name in ("suite", "test")):
            return False
    providers = [set(entry.providers if entry else ()) for entry in entries]
    if all(providers) and providers[0].isdisjoint(providers[1]):
        return False
    return _paths_overlap(one.paths or ["**"], other.paths or ["**"])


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
        passages: Mapping[str, Passage],
        loaded_together: Callable[[Passage, Passage], bool],
        progress: Progress | None = None,
    ) -> Iterator[Finding]:
        claims = {key: p.claim for key, p in passages.items() if p.lane in COMPARED}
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
            older, newer = sorted((passages[key] for key in pair), key=_seniority)
            if not can_meet(older, newer):
                continue
            # Copies for different agents are no waste, and each copy is reported once.
            if check == "duplicate" and (
                newer.key in repeated or not loaded_together(older, newer)
            ):
                continue
            if check == "duplicate":
                repeated.add(newer.key)
            yield pair_finding(check, newer, older, evidence)


def _seniority(passage: Passage) -> tuple[bool, str]:
    return passage.is_proposal, passage.rank
