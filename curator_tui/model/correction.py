"""A correction: a change of a few words that an audit proposes, and how to find those words again.

It is stored as a proposal with the field `correction`, and holds no copy of the whole text. So
several corrections to one table can be approved in any order.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from curator_tui.model.entry import Entry, short
from curator_tui.model.strings import LIST_MARKER, canonical, digest, one_line

Problem = Literal["false", "conflict", "duplicate", "filler", "code"]
PROBLEMS: tuple[Problem, ...] = get_args(Problem)

_ONLY_MARKUP = re.compile(rf"[\s>]*(?:{LIST_MARKER}|#{{1,6}})?\s*")
_NO_NEIGHBOUR = re.compile(r"\s*(<!-- curator:\w+ -->)?\s*")
_LEAST_LIKENESS = 0.5
_MOST_OTHERS = 200


class Occurrence(NamedTuple):
    """Where some words stand in a text."""

    start: int
    end: int
    lines: range
    """Counted from 1."""

    def overlaps(self, other: "Occurrence") -> bool:
        return self.start < other.end and other.start < self.end

    def without(self, above: list[str]) -> "Occurrence":
        """The same place, once these lines are cut from the top of the text."""
        size, count = sum(len(line) + 1 for line in above), len(above)
        lines = range(self.lines.start - count, self.lines.stop - count)
        return Occurrence(self.start - size, self.end - size, lines)

    def sides(self, text: str) -> tuple[str, str]:
        """What stands before it in its first line, and after it in its last."""
        return text[: self.start].rpartition("\n")[2], text[self.end :].partition("\n")[0]


def occurrences(words: str, text: str) -> Iterator[Occurrence]:
    """Every place that has these words, however the white space between them is laid out."""
    line, counted = 1, 0
    for match in re.finditer(r"\s+".join(map(re.escape, words.split())), text):
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        yield Occurrence(*match.span(), range(line, line + match[0].count("\n") + 1))


def with_edges(
    place: Occurrence, text: str, old: str, new: str | None
) -> tuple[Occurrence, str | None]:
    """The place, widened by the white space around `old`, and the new words to go there.

    Where the line lacks that white space, it is taken off `new` instead.
    """
    start, end, lines = place
    head, tail = old[: -len(old.lstrip())], old[len(old.rstrip()) :]
    if "\n" not in head and text.endswith(head, 0, start):
        start -= len(head)
    elif new:
        new = new.removeprefix(head)
    if "\n" not in tail and text.startswith(tail, end):
        end += len(tail)
    elif new:
        new = new.removesuffix(tail)
    return Occurrence(start, end, lines), new


def _corrected_lines(before: str, new: str, after: str) -> str:
    """The lines with `new` between `before` and `after`. Empty if nothing is left of them."""
    if not new:
        if _ONLY_MARKUP.fullmatch(before + after):
            return ""
        # Removed words take one of the spaces around them along.
        if not after.strip():
            return before.rstrip()
        if not before or before.endswith(" "):
            after = after.removeprefix(" ")
    return before + new + after


class Citation(NamedTuple):
    """One piece of evidence that was located, as it was when the reply was checked."""

    kind: str = ""
    """`quote`, `entry`, `exists`, `missing` or `absent`."""
    path: str = ""
    """The file or folder. For `absent`, the pattern, if there was one."""
    text: str = ""
    """The quotation, the entry's text, or the string that is absent."""
    line: int = 0
    context: str = ""
    """The quoted lines and a few around them, without secrets."""
    context_line: int = 0
    entry: str = ""

    @property
    def lines(self) -> range:
        """Those of a quotation, counted from 1. Empty for the other kinds."""
        return range(self.line, self.line + self.text.count("\n") + 1) if self.line else range(0)


class Correction(NamedTuple):
    """What an audit found wrong with some words, and what it would put in their place."""

    problem: str = "false"
    file: str = ""
    line: int = 0
    entry: str = ""
    """If there is no file: the id of the entry that has the words, in its `field`."""
    field: str = "text"
    old: str = ""
    new: str | None = None
    """None if it only reports."""
    before: str = ""
    """What stood before `old` in its first line."""
    after: str = ""
    neighbours: str = ""
    """Digests of the lines above and below."""
    others: str = ""
    """Digests of the other places that had the same words, which are not the ones to change."""
    finding: str = ""
    """A digest of the change as the agent proposed it, by which a repeat is recognised."""
    citations: tuple[Citation, ...] = ()

    @property
    def at(self) -> str:
        return f"{self.file}:{self.line}" if self.file else short(self.entry)

    @property
    def where(self) -> str:
        """Like `at`, but with an entry's words, for a sentence that is read without the diff."""
        return self.at if self.file else f"“{one_line(self.old_lines, 80)}” ({self.at})"

    @property
    def old_lines(self) -> str:
        return self.before + self.old + self.after

    @property
    def new_lines(self) -> str | None:
        """The same lines once corrected. Empty if nothing is left of them, so that they go."""
        return None if self.new is None else _corrected_lines(self.before, self.new, self.after)

    @property
    def summary(self) -> str:
        """The text of the entry that holds it."""
        if self.new:
            return f"“{one_line(self.old, 80)}” → “{one_line(self.new, 120)}”"
        return f"{'Check' if self.new is None else 'Remove'} “{one_line(self.old, 160)}”"

    def to_record(self) -> dict[str, object]:
        return _record(self) | {"citations": [_record(one) for one in self.citations]}

    def anchored(self, text: str, place: Occurrence) -> "Correction":
        """With all that `find` needs to tell this place from others that have the same words."""
        lines, (before, after) = text.split("\n"), place.sides(text)
        others = [one for one in occurrences(self.old, text) if not one.overlaps(place)]
        others.sort(key=lambda one: abs(one.start - place.start))
        digests = {key for one in others[:_MOST_OTHERS] for key in _digests(text, lines, one)}
        return self._replace(
            line=place.lines.start,
            before=before,
            after=after,
            neighbours=" ".join(_neighbours(lines, place)),
            others=" ".join(sorted(digests - set(_digests(text, lines, place)))),
        )

    def find(self, text: str, made: Sequence["Correction"] = ()) -> Occurrence | None:
        """Where the words are now, though lines have moved and other corrections were made.

        Words that one of the corrections in `made` has written since are not the same words.
        """
        lines, others, neighbours = text.split("\n"), self.others.split(), self.neighbours.split()
        ranked = []
        for found in occurrences(self.old, text) if self.old.strip() else ():
            place = with_edges(found, text, self.old, None)[0]
            before, after = place.sides(text)
            if any(key in others for key in _digests(text, lines, place)):
                continue
            # Once "npm" has become "pnpm", it is no longer the word that was meant.
            if _touching(before, after) != _touching(self.before, self.after):
                continue
            pairs = ((self.before, before), (self.after, after))
            likeness = sum(SequenceMatcher(None, *pair).ratio() for pair in pairs) / 2
            same = sum(a == b for a, b in zip(neighbours, _neighbours(lines, place), strict=False))
            if same or likeness >= _LEAST_LIKENESS:
                ranked.append(((likeness, same, -abs(place.lines.start - self.line)), place))
        if not ranked:
            return None
        best = max(ranked, key=lambda pair: pair[0])[1]
        return None if any(self._is_rewritten(text, best, by=one) for one in made) else best

    def _is_rewritten(self, text: str, place: Occurrence, by: "Correction") -> bool:
        """Whether another correction has written the words at this place since the audit."""
        new, now = by.new or "", self.seen_at(text, place).old_lines
        if not any(part in now and part not in self.old_lines for part in new.split("\n")):
            return False
        written = by._replace(old=new).find(text)
        return written is not None and written.overlaps(place)

    def seen_at(self, text: str, place: Occurrence) -> "Correction":
        """With the lines as the text has them now."""
        (before, after), old = place.sides(text), text[place.start : place.end]
        return self._replace(line=place.lines.start, before=before, old=old, after=after)

    def applied(self, text: str, place: Occurrence) -> str:
        """The text with the new words. A line that has nothing left goes."""
        lines, new = text.split("\n"), self.seen_at(text, place).new_lines
        above, below = lines[: place.lines.start - 1], lines[place.lines[-1] :]
        if new:
            return "\n".join([*above, new, *below])
        # A paragraph takes one of the blank lines around it along.
        if above and below and not (above[-1].strip() or below[0].strip()):
            del below[0]
        return "\n".join([*above, *below]).strip("\n")


def _touching(before: str, after: str) -> tuple[bool, bool]:
    """Whether some words start, and whether they end, in the middle of a longer word."""
    return before[-1:].isalnum(), after[:1].isalnum()


def _neighbours(lines: list[str], place: Occurrence) -> list[str]:
    """Digests of the lines above and below, but for blanks and markers, which adoption adds."""
    sides = (reversed(lines[: place.lines.start - 1]), iter(lines[place.lines[-1] :]))
    nearest = (next((x for x in side if not _NO_NEIGHBOUR.fullmatch(x)), "") for side in sides)
    return [digest(canonical(line))[:8] for line in nearest]


def _digests(text: str, lines: list[str], place: Occurrence) -> list[str]:
    """Two digests of a place: of the rest of its line, and of that with its neighbours."""
    sides = [canonical(side) for side in place.sides(text)]
    return [digest(*sides)[:8], digest(*sides, *_neighbours(lines, place))[:8]]


_Stored = TypeVar("_Stored", Correction, Citation)


def _record(value: Correction | Citation) -> dict[str, object]:
    return {k: v for k, v in value._asdict().items() if v != value._field_defaults[k]}


def _read(kind: type[_Stored], record: Mapping[str, Any]) -> _Stored:
    """The log may be a stranger's, so a value of the wrong type counts as missing."""
    types = {name: str if v is None else type(v) for name, v in kind._field_defaults.items()}
    sound: dict[str, Any] = {k: v for k, v in record.items() if type(v) is types.get(k)}
    return kind(**sound)


def correction_of(entry: Entry) -> Correction | None:
    record = entry.field("correction")
    if not isinstance(record, dict):
        return None
    cited = record["citations"] if isinstance(record.get("citations"), list) else []
    citations = tuple(_read(Citation, one) for one in cited if isinstance(one, dict))
    return _read(Correction, record)._replace(citations=citations)
