"""Where a new rule stands within a section, and its Markdown in the form of the rules there."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from curator_tui.instructions.render.wording import AVOID, wording
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import Rule
from curator_tui.model.strings import title_of
from curator_tui.model.tree import Piece
from curator_tui.text.markdown.blocks import blocks, split_bullet
from curator_tui.text.markdown.document import MANAGED, Document
from curator_tui.text.markdown.form import RuleForm, form_of
from curator_tui.text.markdown.items import Item, items, marked, numbered
from curator_tui.text.rules import is_for_any_rule, is_instruction, takes_a_rule_below

_MOST_READ = 200
_LINK = r"(?:Read|See) \["
"""A line that only points to a document, as an extract leaves one, sets no form for rules."""


class Insertion(NamedTuple):
    """A place for a new rule among a section's pieces."""

    below: Piece | None
    """None if the section has no rules, so that it goes to the end."""
    marker: str = "- "
    """Its bullet or number. Empty for a paragraph."""
    gap: str | None = None
    form: RuleForm = RuleForm()

    def source(self, entry: Entry, *, scoped: bool, heading: str) -> str:
        words = wording(entry, "", scoped=scoped, heading=heading)
        # Without a bullet, a heading or a list in its words would mix with the section's.
        is_paragraph = self.marker or [b.kind for b in blocks(words.split("\n"))] == ["paragraph"]
        marker = self.marker if is_paragraph else "- "
        return marked(marker, self.form.given_to(words, self.form.label_end and label_for(entry)))


def label_for(entry: Entry) -> str | None:
    """A word that can stand before it in bold: its category, or the one area that it is about."""
    from curator_tui.text.similarity.topic import areas, topic

    if isinstance(entry, Rule) and entry.category:
        return entry.category
    found = areas(topic(entry.text))
    return min(found) if len(found) == 1 else None


def heading_named(title: str, pieces: Iterable[Piece]) -> Piece | None:
    """The heading with this title, however it is written, unless a topic stands over it."""
    headings = {piece.id: piece for piece in pieces if piece.level and not piece.gone}
    for piece in headings.values():
        above = headings.get(piece.parent)
        is_general = above is None or above.level == 1 or is_for_any_rule(above.title)
        if is_general and _plain(piece.title) in (_plain(title), _plain(_more(title))):
            return piece
    return None


def unused_title(title: str, document: Document) -> str:
    """Another title, if hand-written text in the file has this one and ours does not yet."""

    def titles(is_ours: bool) -> set[str]:
        parts = (s.lines for s in document.segments if (s.kind == MANAGED) == is_ours)
        return {_plain(title_of(x)) for lines in parts for x in lines if x.startswith("##")}

    return _more(title) if _plain(title) in titles(False) - titles(True) else title


def _more(title: str) -> str:
    return "Also avoid" if title == AVOID else f"More {title[:1].lower()}{title[1:]}"


def _plain(title: str) -> str:
    """Without its number, emoji, emphasis and letter case."""
    return " ".join(re.findall(r"[^\W\d_]\w*", title.casefold())) or title


def insertion_among(pieces: Sequence[Piece], heading: str, after: str | None = None) -> Insertion:
    """Where a new rule goes among a section's own `pieces`: beside `after`, or below the rules."""
    entries = [piece for piece in pieces if piece.kind == "entry"]
    rules = [piece for piece in entries if takes_a_rule_below(piece.source, heading)]
    # What follows a paragraph or a bullet without being one may be its example.
    explained = {a.id for a, b in pairwise(entries) if _last_block(b) in ("code", "table", "quote")}
    free = [piece for piece in rules if piece.id not in explained]
    lists = [piece for piece in free if _last_item(piece)]
    if not (candidates := lists or free or rules):
        return _insertion_at_the_end(entries)
    below = next((piece for piece in candidates if piece.owner == after), candidates[-1])
    if (last := _last_item(below)) is None:
        paragraphs = [p.source for p in rules if not (_last_item(p) or re.match(_LINK, p.source))]
        return Insertion(below, "", None, form_of(paragraphs)) if paragraphs else Insertion(below)
    run = _list_around(below, entries)
    listed = [item for piece in run for item in items(piece.source) if not item.is_nested]
    is_loose = 2 * sum(bool(piece.gap) for piece in run[1:]) >= len(run) or _is_loose(below)
    marker = last.marker
    if last.number is not None:
        below = run[-1]
        marker = numbered(marker, next_number(below) or 1)
    gap = "\n" if is_loose else None if below.is_bullet or last.number is not None else ""
    return Insertion(below, marker, gap, form_of([item.text for item in listed]))


def first_insertion(in_the_file: Iterable[Piece]) -> Insertion:
    """For the first rule of a section: with the bullet and the full stop that the file uses."""
    bullets = [split_bullet(p.source) for p in in_the_file if p.is_bullet and not p.gone]
    rules = [text for _, text in bullets[:_MOST_READ] if is_instruction(text)]
    markers = Counter(bullet.lstrip() for bullet, _ in bullets)
    marker = max(markers, key=markers.__getitem__, default="- ")
    return Insertion(None, marker, None, RuleForm(form_of(rules).has_stop))


def _insertion_at_the_end(entries: Sequence[Piece]) -> Insertion:
    """Below a list that it is not to join, only a paragraph stands apart."""
    if entries and _last_item(entries[-1]):
        bullet = split_bullet(entries[-1].source)[0]
        return Insertion(None, bullet if _last_block(entries[-1]) == "item" else "")
    return Insertion(None)


def _last_block(piece: Piece) -> str:
    return blocks(piece.source.split("\n"))[-1].kind if piece.source.strip() else ""


def _last_item(piece: Piece) -> Item | None:
    """The last item of the list with which a piece ends."""
    listed = items(piece.source) if _last_block(piece) in ("item", "steps") else []
    return next((item for item in reversed(listed) if not item.is_nested), None)


def _is_loose(piece: Piece) -> bool:
    listed = [item for item in items(piece.source) if not item.is_nested]
    return len(listed) > 1 and listed[-2].end < listed[-1].lines.start


def _list_around(piece: Piece, entries: Sequence[Piece]) -> Sequence[Piece]:
    """The pieces that read as one list with this one."""

    def goes_on(at: int) -> bool:
        kind, first = _last_block(entries[at - 1]), blocks(entries[at].source.split("\n"))[:1]
        return kind in ("item", "steps") and [block.kind for block in first] == [kind]

    start = end = entries.index(piece)
    while start and goes_on(start):
        start -= 1
    while end + 1 < len(entries) and goes_on(end + 1):
        end += 1
    return entries[start : end + 1]


def next_number(above: Piece) -> int | None:
    """The number that continues the list with which a piece ends, if that has numbers."""
    last = _last_item(above)
    if last is None or last.number is None:
        return None
    numbers = [item.number for item in items(above.source) if not item.is_nested]
    # Some number every item 1, and leave the counting to Markdown.
    return last.number + (numbers[-2:] != [1, 1])


def renumbered(piece: Piece, above: Piece | None) -> Piece:
    """A rule that was added to a numbered list, as the list above it is now."""
    if (own := _last_item(piece)) is None or own.lines.start or own.number is None:
        return piece
    number = next_number(above) if above and above.kind == "entry" else None
    if number == 2 and own.number == 1:
        number = 1
    rest = "\n".join(piece.source.split("\n")[own.lines.stop :])
    source = marked(numbered(own.marker, number or 1), own.text) + (rest and f"\n{rest}")
    return piece._replace(source=source, gap=piece.gap or ("" if number else None))
