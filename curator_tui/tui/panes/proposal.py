"""The parts of the pane that set an entry beside others: what it repeats, replaces or disputes."""

from typing import TYPE_CHECKING

from textual.content import Content

from curator_tui.model.entry import Entry
from curator_tui.model.lanes import Note
from curator_tui.model.links import latest
from curator_tui.model.strings import estimate_tokens, one_line, plural
from curator_tui.tui import markdown, text
from curator_tui.tui.actions import SUPERSEDE_SIMILAR
from curator_tui.tui.panes import detail
from curator_tui.tui.panes.detail import Subject

if TYPE_CHECKING:
    from curator_tui.recall.similar import Similar
    from curator_tui.review.item_changes import ItemChange

_SHOWN_CHARACTERS = 200
_READ_AT_A_GLANCE = 80


def _quoted(words: str, most: int = _SHOWN_CHARACTERS) -> str:
    return one_line(markdown.words(words), most)


def lookalike(subject: Subject) -> Content | None:
    """The rejected or waiting entry that a proposal resembles."""
    found = subject.lookalike
    if found is None or not subject.entry.is_proposed:
        return None
    return text.lines(
        [
            detail.warning(f"It resembles the one below, which {found.fate.rstrip('.')}."),
            text.hanging(Content("  "), text.literal(f"“{_quoted(found.entry.text)}”")),
        ]
    )


def closest(subject: Subject) -> Content | None:
    """The entries that are most like a proposal, each after the key that replaces it."""
    keys, outlook, rows = subject.keys, subject.neighbours.outlook, []
    if outlook is None or not outlook.similar:
        return None
    for name, one in zip(SUPERSEDE_SIMILAR, outlook.similar, strict=False):
        said = [_similar(one)]
        if change := outlook.changes.get(one):
            said.append(text.literal(_effect(change), text.MUTED))
        rows.append(text.hanging(text.literal(f"{keys[name]} ", text.ACCENT), text.lines(said)))
    if outlook.cover:
        number = keys[SUPERSEDE_SIMILAR[outlook.similar.index(outlook.cover)]]
        rows.append(
            text.literal(f"{keys['covered']} ", text.ACCENT)
            + text.literal(f"already covered by {number}", text.MUTED)
        )
    return text.part("Closest · its number replaces it", *rows, in_view=True)


def _similar(one: "Similar") -> Content:
    # The number of a list's item would be taken for a key.
    said = text.literal(_quoted(one.item.text if one.item else one.text))
    relation = "" if one.relation == "similar" else one.relation
    marks = filter(None, (relation, "waiting" * one.entry.is_proposed))
    where = "".join(f" · {title}" for title in one.entry.headings[-1:])
    return (
        said
        + text.literal("".join(f" {m}" for m in marks), text.WARN)
        + text.literal(where, text.MUTED)
    )


def _effect(change: "ItemChange") -> str:
    if not change.is_taken_in:
        return f"Takes out only {change.item}, and approves this on its own"
    if change.item.kind == "row":
        return f"Changes only {change.item}, to {_quoted(change.new_lines)}"
    return f"Changes only {change.item} of its list"


def verdict(subject: Subject) -> Content | None:
    """What approving a proposal will do."""
    entry, outlook, rows = subject.entry, subject.neighbours.outlook, []
    if not entry.is_proposed:
        return None
    if change := detail.own_item_change(subject):
        where = "".join(f" under “{title}”" for title in change.holder.headings[-1:])
        does = "Replaces" if change.is_taken_in else "Takes out"
        rows.append(text.literal(f"{does} only {change.item}{where}. The others stay"))
    elif (old := detail.predecessor(subject)) and old.is_live:
        said = _quoted(old.text, _READ_AT_A_GLANCE)
        rows.append(text.fact("Retires" if entry.removes else "Replaces", said))
    if outlook and outlook.landing:
        from curator_tui.instructions.render.wording import lane_heading

        file, _, section = outlook.landing.place.partition("#")
        place = f"{file} > {section or lane_heading(entry)}"
        rows.append(text.literal("Lands in ", text.MUTED) + text.literal(place))
    if change and change.is_taken_in:
        more = estimate_tokens(change.text) - estimate_tokens(change.holder.text)
        rows.append(
            text.literal(f"About {plural(abs(more), 'token')} {'fewer' if more < 0 else 'more'}")
        )
    elif entry.lane_info.standing and not entry.is_placeholder:
        rows.append(text.literal(detail.cost(entry)))
    elif subject.item.reason == "unverified":
        rows.append(text.literal("Agents are no longer told that it is unverified"))
    return text.part("If you approve", *rows) if rows else None


def disputed(subject: Subject) -> Content | None:
    """The entry that a note disputes, cut down to the item at issue."""
    note = subject.entry
    if not (isinstance(note, Note) and (note.about or note.kind == "dispute")):
        return None
    from curator_tui.recall.similar import disputed

    if (found := disputed(subject.workspace, note)) is None:
        return None
    title = "Disputes" if note.kind == "dispute" else "About"
    return _beside(title if note.about else "It names no entry. The closest is", found)


def cover(subject: Subject) -> Content | None:
    """The entry that covers a rejected one, or that an approved one has become an item of."""
    entry = subject.entry
    if (found := subject.lookup(entry.covered_by)) is None:
        return None
    from curator_tui.recall.similar import narrowed

    title = "Already covered by" if entry.status == "rejected" else "Now part of"
    return _beside(title, narrowed(entry.text, latest(found, subject.lookup)))


def _beside(title: str, found: "Similar") -> Content:
    entry: Entry = found.entry
    where = " > ".join([*entry.files[:1], *entry.headings[-1:]])
    state = "" if entry.is_active else entry.status
    about = " · ".join(filter(None, (entry.short_id, state, where, found.item and str(found.item))))
    rows = (markdown.styled(found.text), text.literal(about, text.MUTED))
    return text.part(title, *rows, in_view=True)


def repeats(subject: Subject) -> Content | None:
    """How often a rule had to be said again."""
    from curator_tui.review.coverage import repeats

    if not (subject.entry.is_live and subject.entry.lane_info.starts == "proposed"):
        return None
    counts = repeats(subject.workspace).get(subject.entry.id)
    return counts and detail.warning(f"{counts}. It may need plainer words or a better place.")
