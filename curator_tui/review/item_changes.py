"""Verdicts on one item of a list, or one row of a table, that an entry holds.

The entry is reworded in place, as it is by an audit's correction. So it keeps its id, and two
branches that change different items of it merge.
"""

from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.instructions.render.neighbours import label_for
from curator_tui.instructions.render.wording import wording
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import AntiPattern, is_prohibition
from curator_tui.text.markdown.form import bold_label, form_of
from curator_tui.text.markdown.items import MARKER, Item, frame, items, with_item, without_item
from curator_tui.text.prose import is_negative_heading
from curator_tui.text.similarity.topic import closeness

WHOLE = "all"
"""In place of an item's number: the whole entry."""
_NEARLY_AS_CLOSE = 0.75


class ItemChange(NamedTuple):
    """What becomes of a list or table when another entry replaces one of its items."""

    holder: Entry
    item: Item
    text: str
    """The holder's new text."""
    is_taken_in: bool
    """Whether the new words become that item. If not, it goes, and they stay an entry."""

    @property
    def old_lines(self) -> str:
        lines = self.item.lines
        stop = lines.stop if self.is_taken_in else self.item.end
        return "\n".join(self.holder.text.split("\n")[lines.start : stop])

    @property
    def new_lines(self) -> str:
        lines = self.text.split("\n")
        grown = len(lines) - len(self.holder.text.split("\n"))
        own = lines[self.item.lines.start : self.item.lines.stop + grown]
        return "\n".join(own) if self.is_taken_in else ""


def items_of(entry: Entry) -> list[Item]:
    """None unless there are several, as a verdict on the only one is a verdict on the entry."""
    found = items(entry.text) if "\n" in entry.text else []
    return found if found[1:] else []


def closest_items(text: str, holder: Entry) -> list[Item]:
    """The item that a text is about, and any that it may be about instead.

    There is none if the text is a list itself, or is closer to what introduces the items.
    """
    if not (found := items_of(holder)) or ("\n" in text and items(text)[1:]):
        return []
    *scores, of_frame = closeness(text, [*(item.text for item in found), frame(holder.text)])
    ranked = sorted(zip(scores, found, strict=True), key=lambda pair: -pair[0])
    if (best := ranked[0][0]) <= of_frame / 2:
        return []
    return [item for score, item in ranked if score >= _NEARLY_AS_CLOSE * best]


def item_named(holder: Entry, name: str | int) -> Item:
    found = items_of(holder)
    if item := next((one for one in found if one.name == str(name).strip().rstrip(".")), None):
        return item
    if not found:
        raise CuratorError(f"{holder.short_id} holds no list or table, so it has no item {name}.")
    raise CuratorError(
        f"{holder.short_id} has no {found[0].kind} {name}."
        f" They go from {found[0].name} to {found[-1].name}."
    )


def item_change(new: Entry, holder: Entry, name: str | int | None = None) -> ItemChange | None:
    """For `new` in place of the named item, or else the closest. None if it replaces all."""
    if name == WHOLE:
        return None
    chosen = closest_items(new.text, holder) if name is None else [item_named(holder, name)]
    if not chosen:
        return None
    item = chosen[0]
    above = " ".join([*holder.headings[-1:], frame(holder.text) * (item.kind == "item")])
    # Under "Never:", a rule would read as its opposite.
    is_reversed = is_negative_heading(above) and not (
        isinstance(new, AntiPattern) or is_prohibition(new.text)
    )
    is_one_store = new.scope == holder.scope or new.is_harvested
    is_for_the_same = is_one_store and new.providers in ((), holder.providers)
    if (
        is_reversed
        or items_of(new)
        or not (new.is_proposed and holder.is_active and is_for_the_same)
    ):
        return ItemChange(holder, item, without_item(holder.text, item), is_taken_in=False)
    words = wording(new, "", scoped=new.paths != holder.paths, heading=above)
    text = reworded(holder, item, words, label_for(new))
    return ItemChange(holder, item, text, is_taken_in=True)


def reworded(holder: Entry, item: Item, words: str, label: str | None = None) -> str:
    """The holder's text with these words as the item, in the form of those beside it."""
    if item.kind == "item":
        parent = item.name.rpartition(".")[0]
        siblings = [one for one in items(holder.text) if one.name.rpartition(".")[0] == parent]
        form = form_of([one.text for one in siblings])
        bare = words[marker.end() :] if (marker := MARKER.match(words)) else words
        if named := bold_label(item.text):
            form, label = form._replace(label_end=named[2]), named[1]
        words = form.given_to(bare, label)
    return with_item(holder.text, item, words)


def successors_change(proposal: Entry, old: Entry) -> ItemChange | None:
    """What approving a successor does, if it is meant for one item of its predecessor."""
    # One that was read from a file, or from another tool, has all of the items that are to stay.
    is_read = proposal.edited_file or (proposal.origin and not proposal.is_harvested)
    return item_change(proposal, old) if proposal.is_proposed and not is_read else None


def item_at(entry: Entry, line: int) -> Item | None:
    """The item that has this line of the entry's text, counted from 0."""
    return next((item for item in items_of(entry) if line in item.lines), None)
