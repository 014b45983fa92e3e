"""The right pane: all that a verdict on the selected row needs."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from textual.content import Content

from curator_tui.api import Curator
from curator_tui.checks.findings import Finding
from curator_tui.inbox.groups import Group
from curator_tui.inbox.reasons import InboxItem
from curator_tui.inbox.unrecorded import Unrecorded
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.harvested import predecessor_id
from curator_tui.model.lanes import Note, Pin, Thread
from curator_tui.model.links import Lookup
from curator_tui.model.strings import estimate_tokens, one_line, plural
from curator_tui.recall.usage import usage_of
from curator_tui.review import describe
from curator_tui.review.succession import chain
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from curator_tui.tui import markdown, text
from curator_tui.tui.actions import Keys
from curator_tui.tui.panes.lists import INBOX, SidebarPlace

if TYPE_CHECKING:
    from curator_tui.inbox.lookalikes import Lookalike
    from curator_tui.instructions.file_list import FileList
    from curator_tui.recall.outlook import Outlook
    from curator_tui.review.item_changes import ItemChange

_SHOWN_LINKS = 12
_SHOWN_AS_LINKS = (
    "supersedes",
    "superseded_by",
    "removes",
    "entry",
    "thread",
    "evidence",
    "in",
    "about",
)
_TOUCHED = ("paths", "providers", "origin", "homes")
_TRUST = ("trust", "confirmed_count", "contradicted_count", "last_confirmed")
_SHOWN_APART = ("replaces", "earlier", "replaced by", "about", "covered by")


class Subject(NamedTuple):
    """The entry that the pane is about, with all that its parts draw on."""

    workspace: Workspace
    lookup: Lookup
    item: InboxItem
    keys: Keys
    findings: Sequence[Finding]
    neighbours: "Neighbours"
    changed: bool = False
    """Whether it has changed under the cursor."""
    unrecorded: Unrecorded = Unrecorded()
    lookalike: "Lookalike | None" = None

    @property
    def entry(self) -> Entry:
        return self.item.entry


PanePart = Callable[[Subject], Content | None]
"""One part of the pane. It gives None when it has nothing to say."""


def title(entry: Entry) -> str:
    """What it is, in words: "Proposed rule"."""
    state = describe.state(entry)
    kind = describe.label(entry) if isinstance(entry, Note) and not entry.is_guard_offer else ""
    named = (state if state != "active" else "", kind, describe.kind(entry))
    return " ".join(filter(None, named)).capitalize()


def links(workspace: Workspace, lookup: Lookup, item: InboxItem) -> list[tuple[str, Entry]]:
    """The entries that can be reached from this one, each with how it relates."""
    entry = item.entry
    store = workspace.store(entry.scope)
    lineage = chain(entry, store)
    here = next(at for at, member in enumerate(lineage) if member.id == entry.id)
    found = [("replaces" if at == here - 1 else "earlier", lineage[at]) for at in range(here)][::-1]
    found += [("replaced by", new) for new in lineage[here + 1 :]]
    named: dict[str, Sequence[str | None]] = {
        "removes": [entry.removes],
        "about": [Note.about.of(entry)],
        "covered by": [entry.covered_by],
        "pins": [Pin.entry.of(entry)],
        "in thread": [
            entry.target
            if isinstance(entry, Pin) and entry.kind == "thread"
            else Note.thread.of(entry)
        ],
        "evidence": entry.evidence,
        "see": list(item.related),
    }
    if isinstance(entry, Thread):
        found += [(label.lower(), other) for label, other in Curator(workspace).links(entry)]
        notes = (lookup(note.id) for note in entry.notes[:-51:-1])
        found += [(describe.label(note), note) for note in notes if note]
    seen = {member.id for member in lineage}
    for relation, ids in named.items():
        for other in filter(None, map(lookup, filter(None, ids[:50]))):
            if other.id not in seen:
                seen.add(other.id)
                found.append((relation, other))
    pins = store.entries(Slice(["pin"], having={"entry": [entry.id]}))
    return found + [("pinned", pin) for pin in pins]


def words(subject: Subject) -> Content:
    """The text with its fields, and what is at issue."""
    entry = subject.entry
    has_heading = entry.title and not entry.text.startswith(entry.title)
    heading = [text.literal(entry.title or "", "bold")] if has_heading else []
    facts = [
        text.literal(f"{name}: ", text.MUTED) + markdown.styled(value)
        for field, name, value in describe.facts(entry)
        if field not in (*_SHOWN_AS_LINKS, *_TOUCHED, *_TRUST)
        and not _is_in_the_title(entry, field)
    ]
    body = text.lines([*heading, markdown.styled(entry.text), *facts])
    # Below a long text, what is at issue would be out of view.
    is_long = len(entry.text) > 300 or entry.text.count("\n") > 4
    at_issue = warnings(subject)
    return text.paragraphs((*at_issue, body) if is_long or subject.changed else (body, *at_issue))


def warnings(subject: Subject) -> list[Content]:
    """Why it is in the inbox, what the checks have found, and whether it has just changed."""
    item, findings = subject.item, subject.findings
    if item.finding:
        findings = [f for f in findings if f.check == item.finding.check] or [item.finding]
    changed = warning("This changed while you were looking at it.").stylize("bold")
    return [changed] * subject.changed + list(_at_issue(subject, findings))


def _is_in_the_title(entry: Entry, field: str) -> bool:
    return field == "kind" and isinstance(entry, Note)


def predecessor(subject: Subject) -> Entry | None:
    """What a proposal would replace."""
    return subject.lookup(predecessor_id(subject.entry)) if subject.entry.is_proposed else None


def own_item_change(subject: Subject) -> "ItemChange | None":
    """What approving a proposal does, if it is meant for one item of the list that it names."""
    old = predecessor(subject)
    if not (old and old.is_live and "\n" in old.text):
        return None
    from curator_tui.review.item_changes import successors_change

    return successors_change(subject.entry, old)


def evidence(subject: Subject) -> Content | None:
    """What was said in the conversations that a harvested proposal rests on."""
    blocks = list(map(_evidence, describe.evidence(subject.entry)))
    return text.part("Evidence", text.paragraphs(blocks)) if blocks else None


def touches(subject: Subject) -> Content | None:
    """The files that it stands in or applies to, and the entries that it is tied to."""
    entry = subject.entry
    rows = [text.fact(f.label, f.value) for f in describe.facts(entry) if f.field in _TOUCHED]
    if entry.lane_info.standing and entry.is_active and not entry.is_placeholder:
        rows.append(text.literal(cost(entry), text.MUTED))
    quoted = {other.id for f in subject.findings if f.check != "budget" for other in f.related}
    related = [
        _link(relation, other)
        for relation, other in links(subject.workspace, subject.lookup, subject.item)
        if other.id not in quoted and relation not in _SHOWN_APART
    ]
    rows += related[:_SHOWN_LINKS]
    return text.part("Touches", *rows) if rows else None


def history(subject: Subject) -> Content | None:
    """Each supersession that led to it or came after it, newest first, with its date and reason."""
    entry, rows = subject.entry, []
    lineage = chain(entry, subject.workspace.store(entry.scope))
    by_id, here = {one.id: one for one in lineage}, [one.id for one in lineage].index(entry.id)
    for at, old in enumerate(lineage):
        if old.status == "superseded" and (new := by_id.get(old.superseded_by or "")):
            verb, other = ("replaced", old) if at < here else ("replaced by", new)
            said = one_line(markdown.words(other.text), _SHOWN_CHARACTERS)
            step = [text.literal(f"{old.updated[:10]} ") + text.literal(verb, text.MUTED)]
            step.append(text.hanging(Content("  "), text.literal(said)))
            if why := old.status_why or (new.why if new.why != old.why else None):
                step.append(text.hanging(Content("  "), text.fact("Why", one_line(why))))
            rows.append(text.lines(step))
    return text.part("History", *rows[::-1][:_SHOWN_LINKS]) if rows else None


def footnote(subject: Subject) -> Content:
    """Who wrote it, and what has been done with it."""
    workspace, entry = subject.workspace, subject.entry
    notes = [describe.byline(entry)]
    if audited := Curator(workspace).last_audited(entry):
        notes.append(f"Last audited {times.ago(audited)}")
    # Only what agents have to ask for is worse off for never having been served.
    is_asked_for = entry.lane_info.starts == "proposed" and not entry.lane_info.standing
    if (used := usage_of(workspace, entry)).times_served or (is_asked_for and entry.is_live):
        notes.append(str(used))
    return text.literal("\n".join(notes), text.MUTED)


def _evidence(block: Sequence[describe.Detail]) -> Content:
    return text.lines(
        text.literal(f"{name}: ", text.MUTED)
        + text.literal(
            value if role != "source" else PurePath(value).name,
            "" if role == "quote" else text.MUTED,
        )
        for role, name, value in block
    )


def _at_issue(subject: Subject, findings: Sequence[Finding]) -> Iterator[Content]:
    item = subject.item
    if change := own_item_change(subject):
        yield _before_and_after(change.old_lines, change.new_lines)
    elif old := predecessor(subject):
        yield _before_and_after(old.text, item.entry.text)
    if (reason := item.detail.replace(item.routine, "").strip()) and not item.finding:
        yield text.literal(" ".join(reason.split()), text.WARN)
    for finding in findings:
        yield warning(finding.detail)
        if finding.fix and finding.fix.text:
            yield _before_and_after(item.entry.text, finding.fix.text)


def warning(sentence: str) -> Content:
    return text.hanging(text.literal("! "), text.literal(sentence)).stylize(text.WARN)


def _before_and_after(old: str, new: str) -> Content:
    """Only the lines that differ."""
    olds, news = old.split("\n"), new.split("\n")
    changes = [c for c in SequenceMatcher(None, olds, news).get_opcodes() if c[0] != "equal"]
    if changes:
        old = "\n".join(line for _, start, end, _, _ in changes for line in olds[start:end])
        new = "\n".join(line for _, _, _, start, end in changes for line in news[start:end])
    before, after = text.compared(old, new)
    return text.lines(
        [
            *changed_words(old, new),
            text.hanging(text.literal("- ", text.BAD), before),
            text.hanging(text.literal("+ ", text.GOOD), after),
        ]
    )


def _link(relation: str, other: Entry) -> Content:
    said = describe.label(other) if relation == "pinned" else markdown.words(other.headline)
    if other.lane == "outcome":
        said = f"{describe.label(other)}: {said}"
    return text.fact(relation.capitalize(), said)


def cost(entry: Entry) -> str:
    rendered = [
        entry.text,
        *(str(entry.field(f.name) or "") for f in entry.lane_info.fields if f.required),
    ]
    tokens = plural(estimate_tokens(" ".join(rendered)), "token")
    where = "prompts about its paths" if entry.paths else "every prompt"
    if entry.files and not (entry.shared or entry.scope == "global"):
        from curator_tui.instructions.agents.registry import kind_of

        where = where if any(map(kind_of, entry.files)) else entry.files[0]
    if entry.is_harvested:
        return f"Approval commits the wording alone, and adds about {tokens} to {where}"
    if entry.scope == "private":
        return f"Never rendered. The hook adds about {tokens} to your own conversations"
    return f"Adds about {tokens} to {where}"


def group_view(group: Group, keys: Keys) -> Content:
    size = len(group.entries)
    intro = text.literal(
        f"{plural(size, 'entry')} {'to review' if group.is_due else 'that can wait'}.\n\n"
        f"{keys['open']} unfolds or folds them. {keys['mark']} selects them all, for one verdict.\n"
    )
    first = list(filter(None, map(group.entries.get, range(min(size, _SHOWN_LINKS)))))
    if first and first[0].lane_info.standing:
        intro += text.literal("Each that you approve goes into every prompt.\n", text.WARN)
    samples = (
        text.hanging(text.literal("• "), text.literal(one_line(markdown.words(said), 90))).stylize(
            text.MUTED
        )
        for said in map(describe.summary, first)
    )
    return text.lines([intro, *samples])


def no_files_view(file_list: "FileList | None") -> Content:
    if file_list is None:
        return text.literal("Reading the files…")
    return text.literal("\n\n".join(file_list.problems) or "There are no instruction files yet.")


def empty_view(
    place: SidebarPlace, keys: Keys, *, filtered: bool, has_store: bool, checking: bool
) -> Content:
    if filtered:
        words = f"Nothing matches here. {keys['back']} clears the filter." + (
            "" if place.name == "all" else " Everything, the last lane, has all entries."
        )
    elif place.lane:
        words = (
            f"{place.lane.purpose}\n\n{keys['new']} writes one."
            f" Agents use `curator {place.lane.command}`."
        )
    elif not has_store:
        words = (
            f"This repo has no store yet.\n\n{keys['bootstrap']} adopts its instruction files."
            f"\n{keys['harvest']} looks through your agents' transcripts."
            f"\n{keys['new']} writes a first entry."
        )
    elif place.name == INBOX and checking:
        words = "Nothing is waiting so far.\n\nThe checks are running…"
    elif place.name == INBOX:
        words = (
            "The inbox is clear. Proposals, notes and failed tasks arrive here as agents write"
            f" them.\n\n{keys['render']} renders what is approved.\n{keys['new']} writes an entry."
        )
    else:
        words = f"There are no entries yet. {keys['new']} writes one."
    return text.literal(words)


_SHOWN_CHARACTERS = 200
_READ_AT_A_GLANCE = 80
_MOST_CHANGES = 3
_MOST_WORDS = 1500


class Neighbours(NamedTuple):
    """What is shown beside a proposal: the entries that are like it, and where it would land."""

    proposal: Entry | None = None
    generations: tuple[int, ...] = ()
    """The state of the stores that were searched."""
    outlook: "Outlook | None" = None
    seconds: float = 0
    """The processor time that the search took."""

    def are_of(self, entry: Entry) -> bool:
        ours = self.proposal
        return ours is not None and (ours.id, ours.version) == (entry.id, entry.version)


def find_neighbours(proposal: Entry, generations: tuple[int, ...], curator: Curator) -> Neighbours:
    """This searches the stores, so it is a job for the reader."""
    from curator_tui.recall.outlook import outlook

    started = time.thread_time()
    found = outlook(curator.workspace, proposal)
    return Neighbours(proposal, generations, found, time.thread_time() - started)


def changed_words(old: str, new: str) -> list[Content]:
    """A line for each change, where a few would be hard to find in a long text."""
    olds, news = re.findall(r"\S+", old), re.findall(r"\S+", new)
    if max(len(old), len(new)) <= _READ_AT_A_GLANCE or len(olds) + len(news) > _MOST_WORDS:
        return []
    opcodes = SequenceMatcher(None, olds, news, autojunk=False).get_opcodes()
    changes = dict.fromkeys(
        (" ".join(olds[start:end]) or "(nothing)", " ".join(news[first:last]) or "(nothing)")
        for kind, start, end, first, last in opcodes
        if kind != "equal"
    )
    return [
        text.literal(one_line(before, _SHOWN_CHARACTERS), text.BAD)
        + text.literal(" → ")
        + text.literal(one_line(after, _SHOWN_CHARACTERS), text.GOOD)
        for before, after in (changes if len(changes) <= _MOST_CHANGES else ())
    ]
