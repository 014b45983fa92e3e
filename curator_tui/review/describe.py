"""An entry's fields in words, for the command line and the screen alike."""

import re
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.model import times
from curator_tui.model.entry import Entry, Position, short
from curator_tui.model.fields import DURATION, ID, TIME
from curator_tui.model.guard import value_in_words
from curator_tui.model.lane import BODY, TITLE
from curator_tui.model.lanes import FIELDS, Comment, Note, Outcome, Pin, Thread
from curator_tui.model.strings import one_line

if TYPE_CHECKING:
    from curator_tui.model.correction import Citation, Correction

_LINKS = {"supersedes": "Replaces", "superseded_by": "Replaced by", "removes": "Removes"}
_SAID_ELSEWHERE = (BODY.name, TITLE.name, "notes", "approved", "tier", "supports", "flag")


class Detail(NamedTuple):
    """One labelled value of an entry."""

    field: str
    label: str
    value: str


def facts(entry: Entry) -> list[Detail]:
    """Labelled values of the fields that are set."""
    names = [f.name for f in entry.lane_info.all_fields if f.name not in _SAID_ELSEWHERE]
    if isinstance(entry, Pin) or entry.is_guard_offer:
        names.remove("kind")
    if entry.is_guard_offer and entry.is_proposed:
        names.remove("why")  # The inbox's sentence has it.
    labels = {name: FIELDS[name].label.capitalize() for name in (*names, "snoozed_until")}
    labels |= _LINKS | {"status_why": "Reason", "evidence": "Evidence", "withheld": "Not served"}
    found = [
        Detail(name, label, _worded(name, value))
        for name, label in labels.items()
        if (value := entry.field(name)) not in (None, "", [])
        and not (name == "withheld" and value in ("harvested", "correction", "guard", "retirement"))
    ]
    if isinstance(entry, Thread) and entry.handoff and not entry.field("handoff"):
        found.insert(0, Detail("handoff", "Handoff", entry.handoff))
    if entry.field("under") and not entry.files:
        found.insert(0, Detail("under", "Under", " > ".join(entry.headings)))
    if entry.description:
        found.insert(0, Detail("description", "About", entry.description))
    if file := entry.origin.get("file"):
        place = str(entry.origin.get("place"))
        found.append(Detail("origin", "From", str(file) if place.startswith("@") else place))
    if "commit" in entry.origin and "repo" in entry.origin:
        source = f"{entry.origin['repo']} at {str(entry.origin['commit'])[:7]}"
        found.append(Detail("origin", "From", source))
    if places := "\n".join(map(_place, entry.positions)):
        found.append(Detail("homes", "Shared, from" if entry.shared else "Adopted in", places))
    for name, sides in entry.disagreements.items():
        found += [
            Detail(
                "diverged",
                f"{name.capitalize()} in {short(s.change)}",
                f"{value_in_words(name, s.value)} ({s.actor})",
            )
            for s in sides
        ]
    return found


def evidence(entry: Entry) -> list[list[Detail]]:
    """What was said, and where, in the conversations that a harvested proposal rests on."""
    from curator_tui.model.harvested import harvested  # Every write loads this module.

    if (found := harvested(entry)) is None:
        return []
    blocks: dict[tuple[Detail, ...], list[Detail]] = {}
    for quote, transcript, time, before, after in found.evidence:
        if found.kind == "command":
            said = [
                ("quote", "Failed", quote),
                ("context", "Error", before),
                ("quote", "Worked", after),
            ]
        elif found.kind == "guard":
            said = [("quote", "Call", quote)]
        else:
            said = [
                ("context", "Agent", before),
                ("quote", "You", quote),
                ("context", "Agent", after),
            ]
        where = Detail("source", times.ago(time).capitalize() if time else "In", transcript)
        blocks.setdefault(tuple(Detail(*row) for row in said if row[2]), []).append(where)
    return [[*rows, *places] for rows, places in blocks.items()]


PROBLEM_TITLES = {
    "false": "No longer true",
    "conflict": "Conflicts with another passage",
    "duplicate": "Repeats another passage",
    "filler": "Filler",
}
"""By the problem that a correction is for."""


def citation(cited: "Citation") -> str:
    """Where a piece of an audit's evidence is, or what it says is there or missing."""
    match cited.kind:
        case "quote":
            return f"{cited.path}:{cited.line}"
        case "entry":
            return f"entry {short(cited.entry)}"
        case "absent":
            where = f"no file in {cited.path}" if cited.path else "no file"
            return f"{where} has “{one_line(cited.text, 100)}”"
    return f"{cited.path} {'exists' if cited.kind == 'exists' else 'does not exist'}"


def cited_lines(cited: "Citation") -> list[tuple[str, str, bool]]:
    """The quotation in its context: each line's number, its text, and whether it is quoted."""
    if cited.kind == "entry":
        return [("", line, True) for line in cited.text.split("\n")]
    from textwrap import dedent

    lines = dedent(cited.context.expandtabs(4)).split("\n")
    width = len(str(cited.context_line + len(lines) - 1))
    numbered = enumerate(lines, cited.context_line)
    return [(f"{at:{width}}", line, at in cited.lines) for at, line in numbered if line.strip()]


def word_diff(correction: "Correction") -> list[tuple[str, str]]:
    """Its lines in stretches, each marked "" for unchanged, "-" for old or "+" for new."""
    from difflib import SequenceMatcher

    before, after = correction.before, correction.after
    if not correction.new:
        if correction.new_lines == "":
            return [("-", correction.old_lines)]
        return [("", before), ("-", correction.old), ("", after)]
    old, new = (re.findall(r"\s+|\S+", words) for words in (correction.old, correction.new))
    changes: list[tuple[str, str]] = []
    for kind, start, end, first, last in SequenceMatcher(str.isspace, old, new).get_opcodes():
        removed, added = "".join(old[start:end]), "".join(new[first:last])
        is_gap = kind == "equal" and not removed.strip(" ")
        # Changes that only a space divides read better as one.
        if changes and changes[-1][0] != changes[-1][1] and (kind != "equal" or is_gap):
            changes[-1] = (changes[-1][0] + removed, changes[-1][1] + added)
        else:
            changes.append((removed, added))
    marked = ([("", a)] if a == b else [("-", a), ("+", b)] for a, b in changes)
    return [("", before), *(one for pair in marked for one in pair if one[1]), ("", after)]


def kind(entry: Entry) -> str:
    """Its lane, unless it is only stored there."""
    if entry.withheld == "retirement":
        return "retirement"
    if entry.is_guard_offer:
        return "guard"
    return "correction" if entry.is_correction else entry.lane


def summary(entry: Entry) -> str:
    """One line. An imported title may be a heading that many entries share, so the text follows."""
    if not (entry.title and entry.is_imported) or entry.text.startswith(entry.title):
        return entry.headline
    return one_line(": ".join(lead_and_rest(entry)))


def lead_and_rest(entry: Entry) -> tuple[str, str]:
    """Of a titled memory, the last of its headings, and what says most after that."""
    lead = (entry.title or "").rpartition(" > ")[2]
    is_slug = " " not in lead and entry.origin.get("source") != "adr"
    rest = ((is_slug and entry.description) or entry.text)[:800].replace("**", "")
    return one_line(lead), one_line(re.sub(r"\n\s*[-*] ", " · ", re.sub(r"^[-*] ", "", rest)))


def author(entry: Entry) -> str:
    who = f"{entry.actor}'s audit" if entry.origin.get("source") == "audit" else entry.actor
    return f"{who} on {entry.branch}" if entry.branch else who


def byline(entry: Entry) -> str:
    where = "" if entry.scope == "project" else f" · {entry.scope}"
    if entry.is_harvested:
        return f"Harvested by {entry.actor}, {times.ago(entry.created)}{where}"
    if entry.origin.get("source") == "bootstrap":
        return f"Adopted by {author(entry)}, written {times.ago(entry.created)}{where}"
    return f"By {author(entry)}, {times.ago(entry.created)}{where}"


def is_dropped(entry: Entry) -> bool:
    """Whether a verdict has put its words out of force."""
    return entry.status in ("rejected", "deprecated", "superseded") and not entry.is_placeholder


def marked(entry: Entry, words: str) -> str:
    """An entry's words for a line that an agent may read, where they must not pass for guidance."""
    return f"Not in force: “{words}”" if is_dropped(entry) else words


def state(entry: Entry) -> str:
    return "unverified" if entry.is_active and not entry.is_verified else entry.status


def label(entry: Entry) -> str:
    """The most telling word about an entry after its text: its kind, result or scope."""
    if isinstance(entry, Outcome) and entry.success is not None:
        return "success" if entry.success else "failure"
    if isinstance(entry, Pin):
        return _worded("on", entry.on or "")
    has_own_kind = isinstance(entry, (Note, Comment)) and not entry.is_guard_offer
    return str(entry.field("kind")) if has_own_kind else kind(entry)


def _worded(name: str, value: object) -> str:
    stored, text = FIELDS[name].kind, str(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(short(word) if name == "evidence" else word for word in value)
    if stored is DURATION:
        return times.span(float(text))
    if stored is TIME:
        return times.ago(text)
    if name == "on" and re.fullmatch("thread:[0-9a-f]{16}", text):
        return f"thread:{short(text.removeprefix('thread:'))}"
    if isinstance(value, float):
        return f"{value:.2f}"
    return short(text) if stored is ID else text


def _place(position: Position) -> str:
    return " > ".join(one_line(part, 60) for part in (position.path, *position.headings[-1:]))


def bar(share: float, width: int = 5) -> str:
    filled = round(max(0.0, min(share, 1.0)) * width)
    return "█" * filled + "░" * (width - filled)


def size_bar(size: int, largest: int, width: int = 8) -> str:
    """A bar in eighths of a cell. Anything above nothing shows."""
    whole, part = divmod(-(-8 * width * min(size, largest) // max(largest, 1)), 8)
    return ("█" * whole + " ▏▎▍▌▋▊▉"[part])[:width].ljust(width)
