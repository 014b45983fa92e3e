"""What the commits of a git range do to memory, for whoever reviews them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.strings import plural
from curator_tui.review import describe
from curator_tui.store import branches
from curator_tui.store.change import Change
from curator_tui.store.derived import as_entry
from curator_tui.store.fold import fold, settle_successions, steps_by_entry
from curator_tui.store.workspace import Workspace

_HEADINGS = ("Now active", "Changed", "Proposed", "Retired", "Taken out")
_LISTED = 100


class Difference(NamedTuple):
    """One entry that the range changes, before and after."""

    entry: Entry
    """As it was last, in the range."""
    before: Entry | None
    after: Entry | None
    actors: list[str]

    @property
    def heading(self) -> str:
        if self.after is None:
            return "Taken out"
        if self.before and self.before.status == self.after.status:
            return "Changed"
        if self.after.is_live:
            return "Now active" if self.after.is_active else "Proposed"
        return "Retired"

    def to_dict(self) -> dict[str, object]:
        before, after = (entry and entry.to_dict() for entry in (self.before, self.after))
        return {"id": self.entry.id, "before": before, "after": after, "actors": self.actors}

    def lines(self) -> Iterator[str]:
        entry, actors = self.entry, _plain(", ".join(self.actors))
        about = f"{entry.lane}, {describe.state(entry)}, `{entry.short_id}`"
        yield f"- {_plain(entry.text)} ({about}{f', by {actors}' if actors else ''})"
        old = _facts(self.before or entry)
        new = _facts(entry)
        if self.before and self.before.text != entry.text:
            yield f"  - was: {_plain(self.before.text)}"
        for name in {**new, **old}:
            if old.get(name) != new.get(name):
                was, now = (_plain(facts.get(name, "none")) for facts in (old, new))
                yield f"  - {name}: {now} (was {was})"
            elif self.heading != "Changed":
                yield f"  - {name}: {_plain(new[name])}"


class BranchReport(NamedTuple):
    """All the entries that a range changes, and the files of the log that could not be read."""

    git_range: str
    differences: list[Difference]
    damaged: list[str]

    def markdown(self) -> str:
        parts = [f"# Memory in {_plain(self.git_range)}"]
        for heading in _HEADINGS:
            if found := [one for one in self.differences if one.heading == heading]:
                # What agents will be told is never cut short, unlike an import's facts.
                found.sort(key=lambda one: not one.entry.lane_info.standing)
                shown = max(_LISTED, sum(one.entry.lane_info.standing for one in found))
                lines = [line for one in found[:shown] for line in one.lines()]
                if more := len(found[shown:]):
                    lines.append(f"- and {plural(more, 'more entry')}, which `--json` lists")
                parts += [f"## {heading} ({len(found):,})", "\n".join(lines)]
        return "\n\n".join(parts if self.differences else [*parts, "No entry changes."])


def _facts(entry: Entry) -> dict[str, str]:
    title = {"title": entry.title} if entry.title else {}
    return title | {name: value for _, name, value in describe.facts(entry)}


def _plain(text: str) -> str:
    """The text on one line, with no markup that could hide words from a reviewer."""
    return re.sub(r"[\\<\[`]|^[#>]", r"\\\g<0>", " ".join(text.split()))


def compare(workspace: Workspace, git_range: str) -> BranchReport:
    """Fold the log at both ends of a range, and list the entries that differ."""
    root = workspace.root
    old_files, new_files = (
        branches.files_at(root, end) for end in branches.ends_of(root, git_range)
    )
    old: dict[str, Change] = {}
    new: dict[str, Change] = {}
    damaged: list[str] = []
    for blob, change in branches.read_blobs(root, old_files | new_files, damaged):
        for changes, files in ((old, old_files), (new, new_files)):
            if blob in files:
                changes[change.id] = change
    # Changes are compared, not files: packing moves them, and someone may have edited one.
    actors: dict[str, set[str]] = defaultdict(set)
    for changes, others in ((old, new), (new, old)):
        for change in (c for c in changes.values() if others.get(c.id) != c):
            for edit in change.edits:
                actors[edit["entry"]].update([change.actor] if changes is new else [])
    before, after = _entries(old.values()), _entries(new.values())
    differences = []
    for entry_id, names in actors.items():
        was, now, here = before.get(entry_id), after.get(entry_id), workspace.get(entry_id)
        if here and here.is_purged:
            was, now = was and here, now and here
        if entry := now or was:
            differences.append(Difference(entry, was, now, sorted(names)))
    differences.sort(key=lambda one: (one.entry.created, one.entry.id))
    return BranchReport(git_range, differences, damaged)


def _entries(changes: Iterable[Change]) -> dict[str, Entry]:
    steps = steps_by_entry(sorted(changes, key=lambda change: (change.number, change.id)))
    folded = {key: found for key, own in steps.items() if (found := fold(own))}
    settle_successions(folded)
    return {entry_id: as_entry(found, "project") for entry_id, found in folded.items()}
