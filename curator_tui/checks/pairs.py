"""Duplicates and conflicts among passages that can reach the same prompt.

Each passage is cut into statements: its whole text, and each item of its lists. `text.similarity`
relates two statements by their words alone. This module then drops the pairs that scopes or
headings keep apart.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from curator_tui.checks.cache import CheckCache, Related
from curator_tui.checks.findings import Finding, Passage, pair_finding
from curator_tui.model.lanes import KNOWLEDGE, TIERS
from curator_tui.model.strings import digest
from curator_tui.progress import Progress, reporting
from curator_tui.text.prose import is_negative_heading, without_code
from curator_tui.text.similarity.compare import SAME_TEXT, Relation, compare
from curator_tui.text.similarity.index import SimilarityIndex
from curator_tui.text.similarity.reading import Terms, read, terms_of

_ITEM = re.compile(r"([ \t]*)(?:[-*+]|(\d{1,3})[.)])[ \t]+(\S.*)")
# These openings leave the subject to the heading: "Needs no key", "It is slow", "Port: 80".
_NO_SUBJECT = re.compile(
    r"(?i)\W*(?:it|its|they|this|these|there|has|is|are|does|can|no|only|default|same|see|none"
    r"|(?:need|use|support|require|run|return|handle|provide|take|work|contain|include|manage)s"
    r"|[\w ]{1,30}\W{0,2}:)(?!\w)"
)
# These describe a thing, and give no order: "Has a UUID", "Placed by the player".
_DESCRIBES = re.compile(r"(?i)\W*(?:its?|has|is|\w{2,}[^e\W]ed (?:in|inside|by|on|at|from|via))\b")
# Headings made of these words sort rules by topic. Any other word may name what they are about.
_TOPICS = """
about agent agents.md ai architecture assistant basic best build checklist claude claude.md coding
command commit common contributing convention core dependency design detail development do error
essential formatting general git gotcha guidance guide guideline handling important instruction key
linting management manager misc module naming organization other overview package pattern pitfall
pr practice preference principle process quality quick reference reminder repo requirement review
rule safety security setup specific stack standard start started structure style summary tech test
tip tool tooling troubleshooting usage workflow getting
"""

COMPARED = (*KNOWLEDGE, "observation")
_FEW_TERMS = 3
_MANY_TERMS = 12
"""A copy of so long a text is no coincidence, whatever headings it has."""


class Statement(NamedTuple):
    """A passage's whole text, or one item of its lists."""

    text: str
    below: int = 0
    """How many lines into its passage it starts."""
    lead_in: str = ""
    """For an item of a list, the line that it stands under."""
    is_step: bool = False

    @property
    def stands_alone(self) -> bool:
        """Whether it means the same under any heading."""
        return not (_NO_SUBJECT.match(self.text) or self.text.startswith(("```", "~~~", "|")))


def _statements_of(passage: Passage) -> list[Statement]:
    """The whole text comes first, and then each item of its lists."""
    return [Statement(passage.claim), *(_items(passage.text) if "\n" in passage.text else ())]


def _items(text: str) -> Iterator[Statement]:
    trail: list[tuple[int, str]] = []
    lines = without_code(text).split("\n")
    for at, line in enumerate(lines):
        if not line.strip():
            continue
        if item := _ITEM.match(line):
            trail = [step for step in trail if step[0] < len(item[1])]
            whole = " ".join((item[3], *_continuation(lines, at)))
            if not whole.rstrip("*_ ").endswith(":"):
                yield Statement(whole, at, trail[-1][1] if trail else "", bool(item[2]))
            trail.append((len(item[1]), item[3]))
        elif not line[0].isspace():
            trail = [(-1, line)]


def _continuation(lines: list[str], at: int) -> Iterator[str]:
    for line in lines[at + 1 : at + 10]:
        if not line.startswith((" ", "\t")) or _ITEM.match(line) or not line.strip():
            return
        yield line.strip()


def _is_negated(passage: Passage, statement: Statement) -> bool:
    """Under "Never:" or "What not to do", an item that is no ban itself means its opposite."""
    above = statement.lead_in or "".join(passage.headings[-1:])
    return is_negative_heading(above) and not is_negative_heading(statement.text)


@lru_cache(maxsize=1 << 12)
def heading_terms(heading: str) -> Terms:
    """The words of a heading or a lead-in that may say what its text is about."""
    reading = read(heading)
    if reading.is_cjk:
        return frozenset([reading.plain])
    # "Node 18" and "Node 20" differ only in a number. A leading "2." only counts the heading.
    numbers = re.findall(r"(?<=[^\W\d_] )v?\d+(?:\.\d+)*", reading.plain)
    return (reading.terms - terms_of(_TOPICS)).union(numbers)


def _can_meet(one: Passage, other: Passage) -> bool:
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


class _PlacedStatement(NamedTuple):
    """A statement with the passage that it is part of."""

    passage: Passage
    statement: Statement


def relation_of(one: Passage, other: Passage) -> Relation | None:
    """Whether two whole passages repeat or contradict each other, given scopes and headings."""
    found = _can_meet(one, other) and compare(one.claim, other.claim)
    sides = (_PlacedStatement(passage, Statement(passage.claim)) for passage in (one, other))
    return found if found and _holds_in_context(found, *sides) else None


def _holds_in_context(relation: Relation, one: _PlacedStatement, other: _PlacedStatement) -> bool:
    """Whether what the words say is still so under their headings and lead-ins."""
    if _is_negated(*one) != _is_negated(*other):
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
    # Nobody says this twice of one thing, so the section has a list for each of two things.
    if relation is SAME_TEXT and _DESCRIBES.match(mine.text) and _share_a_section(one, other):
        return False
    # Text with no heading, such as a proposal, is meant for wherever it applies.
    if not (_context(one) and _context(other)):
        return stand_alone or not is_item
    # A label such as "Output", or the output itself, belongs to whatever stands beside it.
    if size < _FEW_TERMS and (reading.code or " " not in reading.plain):
        return False
    own = [_subject(side, apart_from) for side, apart_from in ((one, other), (other, one))]
    return not (all(own) if stand_alone else any(own))


def _share_a_section(one: _PlacedStatement, other: _PlacedStatement) -> bool:
    here, there = ((side.passage.files, side.passage.headings) for side in (one, other))
    return here == there and all(here)


def _context(side: _PlacedStatement) -> list[str]:
    return [line for line in (*side.passage.headings[-2:], side.statement.lead_in) if line]


def _subject(side: _PlacedStatement, other: _PlacedStatement) -> Terms:
    """The terms that only this side's headings have, which would give it another subject."""
    named = frozenset[str]().union(*map(heading_terms, _context(side)))
    known = map(heading_terms, (*other.passage.headings, other.statement.lead_in))
    return named.difference(read(side.statement.text).terms, *known)


class PairFinder:
    """Finds the pairs. It keeps its index between runs, and compares only what has changed."""

    def __init__(self, cache: CheckCache | None = None) -> None:
        self._cache = cache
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
        self._load_or_update(passages, progress)
        reported: set[tuple[str, ...]] = set()
        # A copy of a whole passage goes before the copies of its items.
        in_order = sorted(self._found.items(), key=lambda found: sum("\n" in k for k in found[0]))
        for pair, relation in reporting(progress, "Pairing", in_order):
            older, newer = sorted((self._side(key, passages) for key in pair), key=_age_order)
            marks: set[tuple[str, ...]] = {(relation.check, newer.passage.key, older.passage.key)}
            if relation.check == "duplicate":
                marks.add((newer.passage.key, str(newer.statement.below)))
                # A copy wastes nothing if no agent loads both.
                is_whole_copy = (newer.passage.key, "0") in reported
                if is_whole_copy or not loaded_together(older.passage, newer.passage):
                    continue
            if marks & reported or not _can_meet(older.passage, newer.passage):
                continue
            if _holds_in_context(relation, older, newer):
                reported |= marks
                lines = newer.statement.below, older.statement.below
                yield pair_finding(
                    relation.check, newer.passage, older.passage, relation.detail, lines
                )

    def _load_or_update(self, passages: Mapping[str, Passage], progress: Progress | None) -> None:
        # The cache holds results but no index, so one changed passage means comparing them all.
        if (cache := self._cache) is None or self._claims:
            self._update(passages, progress)
            return
        compared = digest(*(f"{k} {p.claim}" for k, p in passages.items() if p.lane in COMPARED))
        if compared == cache.compared:
            self._found = dict(cache.related)
            for key in {part.partition("\n")[0] for pair in self._found for part in pair}:
                self._statements[key] = _keyed_statements(passages[key])
        else:
            self._found = {}
            self._update(passages, progress)
            cache.compared, cache.related = compared, dict(self._found)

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
            self._statements[key] = _keyed_statements(passages[key])
            for part, statement in self._statements[key].items():
                self._index.add(part, statement.text)
        for key in reporting(progress, "Comparing", fresh):
            for part in self._statements[key]:
                for other, relation in self._index.related(part):
                    if other not in self._statements[key]:
                        self._found[min(part, other), max(part, other)] = relation

    def _side(self, part: str, passages: Mapping[str, Passage]) -> _PlacedStatement:
        key = part.partition("\n")[0]
        return _PlacedStatement(passages[key], self._statements[key][part])


def _keyed_statements(passage: Passage) -> dict[str, Statement]:
    """A passage's statements by their key in the index: its own key, and an item's number."""
    return {
        f"{passage.key}\n{at}" if at else passage.key: statement
        for at, statement in enumerate(_statements_of(passage))
    }


def _age_order(side: _PlacedStatement) -> tuple[bool, str]:
    return side.passage.is_proposal, side.passage.rank
