"""Duplicates and conflicts among entries that can reach the same prompt."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from curator_tui.checks.findings import Finding, pair_finding
from curator_tui.checks.memo import Memo, Related
from curator_tui.checks.passage import Passage
from curator_tui.checks.statements import Statement, is_negated, statements, subject
from curator_tui.model.lanes import KNOWLEDGE, TIERS
from curator_tui.model.strings import digest
from curator_tui.progress import Progress, reporting
from curator_tui.text.similarity.claims import Terms
from curator_tui.text.similarity.compare import SAME_TEXT, Relation, compare
from curator_tui.text.similarity.index import SimilarityIndex
from curator_tui.text.similarity.reading import read

COMPARED = (*KNOWLEDGE, "observation")
_FEW_TERMS = 3
_MANY_TERMS = 12
"""A copy of so long a text is no coincidence, whatever headings it has."""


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
    """Globs overlap unless their fixed starts or ends rule it out, or they name other folders."""

    def overlap(one: str, other: str) -> bool:
        parts = [re.split(r"[*?]+|\[.*?\]|\{.*?\}", glob) for glob in (one, other)]
        if len(parts[0]) == 1 or len(parts[1]) == 1:
            plain, pattern = (one, other) if len(parts[0]) == 1 else (other, one)
            inside = pattern.startswith(plain.rstrip("/") + "/") or plain.startswith(pattern + "/")
            return inside or fnmatchcase(plain, pattern.replace("**/", "*"))
        folders = [
            {name for name in glob.split("/")[:-1] if "*" not in name} for glob in (one, other)
        ]
        if all(folders) and folders[0].isdisjoint(folders[1]):
            return False
        (start, end), (other_start, other_end) = ((part[0], part[-1]) for part in parts)
        same_start = start.startswith(other_start) or other_start.startswith(start)
        return same_start and (end.endswith(other_end) or other_end.endswith(end))

    return any(overlap(one, other) for one in these for other in those)


class _Side(NamedTuple):
    passage: Passage
    statement: Statement


def relation_of(one: Passage, other: Passage) -> Relation | None:
    """How two whole passages stand to each other, where they stand."""
    found = can_meet(one, other) and compare(one.claim, other.claim)
    sides = (_Side(passage, Statement(passage.claim)) for passage in (one, other))
    return found if found and _holds(found, *sides) else None


def _holds(relation: Relation, one: _Side, other: _Side) -> bool:
    """Whether what the words say is still so under their headings and lead-ins."""
    if is_negated(*one) != is_negated(*other):
        return False
    mine, theirs = one.statement, other.statement
    stand_alone = mine.stands_alone and theirs.stands_alone
    reading = read(mine.text)
    size = (
        len(reading.plain) // 3 if reading.is_cjk else len(reading.terms) + len(reading.code) // 12
    )
    is_item = bool(mine.below or theirs.below)
    if relation.check == "duplicate" and is_item:
        # Procedures share steps, and lists share short items.
        if size < _FEW_TERMS or (mine.is_step and theirs.is_step):
            return False
        # Under a parent item such as "Postgres", an item speaks of that alone.
        leads = (lead.rstrip("*_ ") for lead in (mine.lead_in, theirs.lead_in) if lead)
        if stand_alone and relation is SAME_TEXT and all(lead.endswith(":") for lead in leads):
            return True
    if relation is SAME_TEXT and size >= _MANY_TERMS:
        return True
    # Text with no heading, such as a proposal, is meant for wherever it applies.
    if not (_context(one) and _context(other)):
        return stand_alone or not is_item
    # A label such as "Output", or the output itself, belongs to whatever stands beside it.
    if size < _FEW_TERMS and (reading.code or " " not in reading.plain):
        return False
    own = [_subject(side, apart_from) for side, apart_from in ((one, other), (other, one))]
    return not (all(own) if stand_alone else any(own))


def _context(side: _Side) -> list[str]:
    return [line for line in (*side.passage.headings[-2:], side.statement.lead_in) if line]


def _subject(side: _Side, other: _Side) -> Terms:
    """What its headings name, and neither the other's headings nor the text itself."""
    named = frozenset[str]().union(*map(subject, _context(side)))
    known = map(subject, (*other.passage.headings, other.statement.lead_in))
    return named.difference(read(side.statement.text).terms, *known)


class Pairs:
    """Keeps its index between runs, and compares only what is new or changed."""

    def __init__(self, memo: Memo | None = None) -> None:
        self._memo = memo
        self._index = SimilarityIndex()
        self._claims: dict[str, str] = {}
        self._statements: dict[str, dict[str, Statement]] = {}
        """By passage, and then by the key in the index."""
        self._found: Related = {}

    def check(
        self,
        passages: Mapping[str, Passage],
        loaded_together: Callable[[Passage, Passage], bool],
        progress: Progress | None = None,
    ) -> Iterator[Finding]:
        """At most one finding of each check for two passages, and one duplicate for each copy."""
        self._recall_or_update(passages, progress)
        reported: set[tuple[str, ...]] = set()
        # A copy of a whole passage goes before the copies of its items.
        in_order = sorted(self._found.items(), key=lambda found: sum("\n" in k for k in found[0]))
        for pair, relation in reporting(progress, "Pairing", in_order):
            older, newer = sorted((self._side(key, passages) for key in pair), key=_seniority)
            marks: set[tuple[str, ...]] = {(relation.check, newer.passage.key, older.passage.key)}
            if relation.check == "duplicate":
                marks.add((newer.passage.key, str(newer.statement.below)))
                # Copies for different agents are no waste.
                is_whole_copy = (newer.passage.key, "0") in reported
                if is_whole_copy or not loaded_together(older.passage, newer.passage):
                    continue
            if marks & reported or not can_meet(older.passage, newer.passage):
                continue
            if _holds(relation, older, newer):
                reported |= marks
                lines = newer.statement.below, older.statement.below
                yield pair_finding(
                    relation.check, newer.passage, older.passage, relation.detail, lines
                )

    def _recall_or_update(self, passages: Mapping[str, Passage], progress: Progress | None) -> None:
        # The memo has no index to add to, so it serves only while nothing compared has changed.
        if (memo := self._memo) is None or self._claims:
            self._update(passages, progress)
            return
        compared = digest(*(f"{k} {p.claim}" for k, p in passages.items() if p.lane in COMPARED))
        if compared == memo.compared:
            self._found = dict(memo.related)
            for key in {part.partition("\n")[0] for pair in self._found for part in pair}:
                self._statements[key] = _parts(passages[key])
        else:
            self._found = {}
            self._update(passages, progress)
            memo.compared, memo.related = compared, dict(self._found)

    def _update(self, passages: Mapping[str, Passage], progress: Progress | None) -> None:
        claims = {key: p.claim for key, p in passages.items() if p.lane in COMPARED}
        outdated = [key for key, text in self._claims.items() if claims.get(key) != text]
        fresh = [key for key, text in claims.items() if self._claims.get(key) != text]
        self._claims = claims
        dropped = {part for key in outdated for part in self._statements.pop(key)}
        self._found = {
            pair: found for pair, found in self._found.items() if dropped.isdisjoint(pair)
        }
        for part in dropped:
            self._index.remove(part)
        for key in reporting(progress, "Reading", fresh):
            self._statements[key] = _parts(passages[key])
            for part, statement in self._statements[key].items():
                self._index.add(part, statement.text)
        for key in reporting(progress, "Comparing", fresh):
            for part in self._statements[key]:
                for other, relation in self._index.related(part):
                    if other not in self._statements[key]:
                        self._found[min(part, other), max(part, other)] = relation

    def _side(self, part: str, passages: Mapping[str, Passage]) -> _Side:
        key = part.partition("\n")[0]
        return _Side(passages[key], self._statements[key][part])


def _parts(passage: Passage) -> dict[str, Statement]:
    return {
        f"{passage.key}\n{at}" if at else passage.key: statement
        for at, statement in enumerate(statements(passage))
    }


def _seniority(side: _Side) -> tuple[bool, str]:
    return side.passage.is_proposal, side.passage.rank
