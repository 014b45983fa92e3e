"""What a reviewer decided, in the words of the summary and the brief.

Neither quotes words that were rejected or retired: "Rejected: never use pip" reads as leave to use
it, though the proposal may only have repeated a rule. They name the topic, and give the reason.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from curator_tui.model import visibility
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import KNOWLEDGE, LANES, Pin
from curator_tui.model.links import Lookup, latest
from curator_tui.model.names import Verb
from curator_tui.model.strings import one_line
from curator_tui.model.visibility import Visible
from curator_tui.recall.search.keywords import keywords_in
from curator_tui.recall.wording import reason_for_verdict, summary, who_decided, without_fence
from curator_tui.review.item_changes import closest_items, items_of
from curator_tui.review.writes import question_and_answer
from curator_tui.store.change import Change, Edit
from curator_tui.store.derived import with_values
from curator_tui.text.english import TELLING
from curator_tui.text.markdown.items import Item, frame
from curator_tui.text.prose import is_negative_heading

Decided = Verb | Literal["keep"]

_VERDICTS: tuple[Verb, ...] = (
    *("approve", "reject", "deprecate", "resolve", "supersede", "merge", "edit", "move"),
    *("snooze", "settle", "promote", "pin", "answer", "share", "extract", "dismiss"),
)
_WRITES = [LANES[name].command for name in KNOWLEDGE]
DECIDING = (*_VERDICTS, *_WRITES)
"""The verbs of the changes that may hold a verdict. An entry can be approved as it is written."""
_TOPIC_WORDS = 5
_REPEAT = r"(?i)(it.s |it is )?(a )?(dup(e|licate)?|redundant|(already )?covered)\W*"


def verdicts_in(changes: Iterable[Change], lookup: Lookup) -> list[tuple[Decided, Visible]]:
    """Each entry that agents may see, with its last verdict in these changes."""
    last: dict[str, tuple[Decided, Visible]] = {}
    reworded: Counter[str] = Counter()
    for change in changes:
        for edit in change.edits if change.verb in DECIDING else ():
            # Most writes are proposals, which need not be looked up.
            is_proposal = (edit.get("create", {}) | edit.get("set", {})).get("status") == "proposed"
            entry = None if change.verb in _WRITES and is_proposal else lookup(edit["entry"])
            visible = entry and visibility.on_request(entry, lookup)
            if visible and (verb := _verdict(change.verb, edit, visible.entry)):
                last[visible.entry.id] = (verb, visible)
                reworded[visible.entry.id] += "text" in edit.get("create", {}) | edit.get("set", {})
    # A proposal that became an item of a list is told as that list, cut down to its new items.
    items: dict[str, list[str]] = defaultdict(list)
    for _, (entry, _) in list(last.values()):
        if entry.status == "resolved" and entry.covered_by in last:
            items[entry.covered_by].append(last.pop(entry.id)[1].content.text)
    for key, texts in items.items():
        holder = last[key][1]
        is_all_that_changed = reworded[key] <= len(texts)
        last[key] = ("edit", _items_for(texts, holder) if is_all_that_changed else holder)
    return list(last.values())


def _items_for(proposals: Iterable[str], holder: Visible) -> Visible:
    """The items that these became, as they are now: a later one may have replaced an earlier."""
    closest = [closest_items(text, holder.content) for text in proposals]
    return _with_only(holder, [found[0] for found in closest]) if all(closest) else holder


def _verdict(verb: Verb, edit: Edit, entry: Entry) -> Decided | None:
    """The verdict that a change was for one of its entries. An agent's own pin is no verdict."""
    status = (edit.get("create", {}) | edit.get("set", {})).get("status")
    if status == "superseded":
        return "supersede"
    if verb in _WRITES:
        return "approve" if status == "active" else None
    if verb == "pin" and not entry.is_verified:
        return None
    if verb == "answer" and not isinstance(entry, Pin):
        return "resolve"
    return "keep" if verb in ("supersede", "merge") else verb


def _topic_words(entry: Entry) -> str:
    """A few of an entry's words, which say what it is about and not what it says."""
    words: list[str] = []
    for keyword in keywords_in(entry.text):
        is_new = keyword.word.casefold() not in map(str.casefold, words)
        if keyword.weight == 1 and keyword.salience == TELLING and is_new:
            words.append(keyword.word)
    names = sorted(words, key=lambda word: f"`{word}" not in entry.text and word.isalpha())
    return ", ".join(sorted(names[:_TOPIC_WORDS], key=words.index))


def named(entry: Entry, *details: str, with_topic: bool = True) -> str:
    """An entry without its words, such as `rule 1a2b3c4d (topic: uv, pip)`."""
    words = _topic_words(entry) if with_topic else ""
    about = "; ".join(filter(None, [*details, words and f"topic: {words}"]))
    return without_fence(f"{entry.lane} {entry.short_id}" + (f" ({about})" if about else ""))


def with_reason(sentence: str, visible: Visible) -> str:
    reason = reason_for_verdict(visible)
    return f"{sentence} {who_decided(visible.entry)} said: {reason}" if reason else sentence


def not_adopted(visible: Visible, lookup: Lookup, *details: str) -> str:
    """What became of a proposal that was rejected."""
    entry = visible.entry
    covering = lookup(entry.covered_by)
    cover = covering and visibility.served(latest(covering, lookup), lookup)
    if cover:
        return (
            f"Proposed {entry.lane} {entry.short_id} was already covered."
            f" This still holds: {_line_about(entry, cover)}"
        )
    if was_a_repeat(entry):
        return f"Proposed {entry.lane} {entry.short_id} was not needed, as it repeated another."
    # Without a reason, the topic would only leave a reader guessing what was meant.
    proposal = named(entry, *details, with_topic=bool(reason_for_verdict(visible)))
    if entry.is_placeholder:
        proposal = f"change {entry.short_id} to an instruction file"
    elif entry.lane_info.starts == "active":
        return with_reason(f"The {proposal} was set aside.", visible)
    return with_reason(f"Proposed {proposal} was not adopted.", visible)


def was_a_repeat(entry: Entry) -> bool:
    """Whether it was rejected as already covered, or with a reason that says no more than that."""
    return bool(entry.covered_by or re.fullmatch(_REPEAT, entry.status_why or ""))


def _line_about(proposal: Entry, cover: Visible) -> str:
    """The cover in a line. Of a list or a table, that is the item most like the proposal."""
    closest = closest_items(proposal.text, cover.content)[:1]
    return summary(_with_only(cover, closest) if closest else cover)


def new_part(visible: Visible, old: Entry | None) -> Visible:
    """A successor cut down to its new items, if it changes only some of a list or a table."""
    if old is None or frame(old.text) != frame(visible.content.text):
        return visible
    own, kept = items_of(visible.content), {item.text for item in items_of(old)}
    new = [item for item in own if item.text not in kept]
    return _with_only(visible, new) if 0 < len(new) < len(own) else visible


def _with_only(visible: Visible, chosen: Sequence[Item]) -> Visible:
    """A list with only these items, their parents, and a lead-in such as "Never:"."""
    text = visible.content.text
    lines, lead = text.split("\n"), frame(text)
    names = [item.name for item in chosen]
    kept = [lead] if is_negative_heading(lead) else []
    for item in items_of(visible.content):
        if any(f"{name}.".startswith(f"{item.name}.") for name in names):
            kept += lines[item.lines.start : item.lines.stop]
    return visible._replace(content=with_values(visible.content, {"text": "\n".join(kept)}))


def exchange(pin: Entry) -> tuple[str, str] | None:
    """The question and the answer in a pin that `answer` wrote, safe to quote."""
    found = question_and_answer(pin)
    return found and (without_fence(one_line(found[0], 400)), without_fence(found[1]))
