"""One proposal for each piece of guidance, however often and in whichever words it was typed."""

from collections.abc import Iterable, Iterator, Sequence

from curator_tui.checks.passage import Passage
from curator_tui.harvest.commands.safeguards import advises_skipping
from curator_tui.harvest.gathering import Seen
from curator_tui.harvest.guidance.cues import WORTH_OFFERING
from curator_tui.harvest.notes import Turn
from curator_tui.harvest.proposal import MOST_QUOTES, Proposal
from curator_tui.model.harvested import Harvested, Quote
from curator_tui.model.strings import one_line
from curator_tui.text.similarity.compare import says_the_same
from curator_tui.text.similarity.reading import read

Group = list[Seen[Turn]]
"""Turns that say the same. The first has the best cues."""

_MOST_GROUPS = 300
_MOST_KEYS = 200
_FOR_A_REPEAT = 0.75


def grouped(turns: Iterable[Seen[Turn]]) -> list[Group]:
    """Best first. A turn without any cue still counts as a repeat of one that has some."""
    groups: list[Group] = []
    by_term: dict[str, list[Group]] = {}
    for seen in sorted(turns, key=lambda seen: (seen.noted.score, seen.noted.time), reverse=True):
        text = seen.noted.text
        terms = sorted(read(text).terms) or [read(text).plain]
        near = {id(group): group for term in terms for group in by_term.get(term, ())[:20]}
        if same := next((g for g in near.values() if says_the_same(g[0].noted.text, text)), None):
            same.append(seen)
        elif len(groups) < _MOST_GROUPS:
            groups.append([seen])
            for term in terms:
                by_term.setdefault(term, []).append(groups[-1])
    return sorted(groups, key=score, reverse=True)


def conversations(group: Group) -> int:
    return len({seen.noted.conversation for seen in group})


def score(group: Group) -> float:
    """People also repeat chores, such as "commit and push", so a repeat only adds to a cue."""
    own = group[0].noted.score
    return own + _FOR_A_REPEAT * min(conversations(group) - 1, 4) * (own >= 1)


def quotations(groups: Iterable[Group], rules: Sequence[Passage]) -> Iterator[Proposal]:
    for group in groups:
        text = group[0].noted.text
        is_worth_it = score(group) >= WORTH_OFFERING and not advises_skipping(text)
        if is_worth_it and (proposal := proposal_from(group, text, rules)):
            yield proposal


def proposal_from(group: Group, text: str, rules: Sequence[Passage]) -> Proposal | None:
    """None if a rule says it, and there is no sign that the rule was ever disregarded."""
    count = conversations(group)
    apart = {seen.noted.conversation: seen for seen in reversed(group)}
    best = sorted(apart.values(), key=group.index)[:MOST_QUOTES]
    quotes = tuple(Quote(t.quote, file, t.time or None, t.before, t.after) for t, file in best)
    keys = tuple(dict.fromkeys(seen.noted.key for seen in group))[:_MOST_KEYS]
    day = f" on {quotes[0].time[:10]}" if quotes[0].time else ""
    summary = (
        f"You typed this in {count:,} conversations." if count > 1 else f"You typed this{day}."
    )
    found = Harvested("guidance", count, summary, quotes, keys)
    rule = next((rule for rule in rules if says_the_same(rule.claim, text)), None)
    if rule is None:
        return Proposal(score(group), "rule", text, found)
    if count == 1 and rule.entry and (quotes[0].time or "") < rule.entry.created:
        return None
    often = {1: "once", 2: "twice", 3: "three times"}.get(count, f"{count:,} times")
    state = "waits for approval" if rule.is_proposal else "may need plainer words or a better place"
    summary = f"{'Entry ' if rule.entry else ''}{rule.name} says it already, and {state}."
    note = f"You had to repeat this {often}: {one_line(rule.claim, 300)}"
    return Proposal(score(group), "note", note, found._replace(summary=summary, repeats=rule.key))
