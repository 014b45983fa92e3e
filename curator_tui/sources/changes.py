"""A source's proposal as a difference: what it said, what it says now, and what holds here."""

from typing import NamedTuple

from curator_tui.model.entry import Entry
from curator_tui.model.links import latest
from curator_tui.model.strings import one_line
from curator_tui.sources.origins import (
    PROPOSED_FROM,
    differing,
    repo_title,
    source_wording,
    wording_of,
)
from curator_tui.store.workspace import Workspace


class FieldChange(NamedTuple):
    """One field in words. An empty one is not set."""

    name: str
    before: str
    there: str
    here: str

    @property
    def is_on_both_sides(self) -> bool:
        return len({self.before, self.there, self.here}) == 3


class SourceChange(NamedTuple):
    """What a source did to an entry, and who did it."""

    source: str
    by: str
    why: str
    commit: str
    ours: Entry | None
    """The entry here that it concerns, in whatever status. None if the proposal is a new one."""
    fields: list[FieldChange]
    """Those that either side has changed."""
    lost: list[str]
    """The fields that were changed here, and that approving would overwrite."""
    is_retirement: bool
    heading: str = ""
    """What it stands under at the source, unless that is among the fields that have changed."""

    @property
    def action(self) -> str:
        return "Retired" if self.is_retirement else "Changed" if self.ours else "Added"

    @property
    def headline(self) -> str:
        commit = f" (as of {self.commit[:7]})" if self.commit else ""
        return f"{self.action} in {self.source}" + (f" by {self.by}" if self.by else "") + commit

    @property
    def verdict_here(self) -> str:
        """What a person decided about the earlier wording, if they retired it."""
        if self.ours is None or self.ours.is_live:
            return ""
        why = f": {one_line(self.ours.status_why).rstrip('.')}" if self.ours.status_why else ""
        return f"The earlier wording was {self.ours.status} here{why}."

    def __str__(self) -> str:
        parts = [self.headline + (f": {self.why.rstrip('.')}." if self.why else ".")]
        if self.heading:
            parts.insert(0, f"Under “{self.heading}”.")
        for field in self.fields:
            name = field.name.capitalize()
            before, there, here = (f"“{one_line(v, 300)}”" if v else "none" for v in field[1:])
            if field.is_on_both_sides:
                parts.append(f"{name} changed on both sides: from {before} to {there} there,")
                parts.append(f"and to {here} here.")
            elif field.before != field.there:
                parts.append(f"{name}: {before} → {there}.")
            else:
                fate = "gives up" if field.name in self.lost else "keeps"
                parts.append(f"{name} here: {here}, which approving {fate}.")
        if self.is_retirement:
            parts.append("Approve retires it here too; reject keeps it.")
        return " ".join(filter(None, [*parts, self.verdict_here]))


def source_title(entry: Entry) -> str:
    """The name of the repo or the tool that an entry came from."""
    if repo := entry.origin.get("repo"):
        return repo_title(str(repo))
    from curator_tui.sources.catalog import BY_NAME

    name = str(entry.origin.get("source"))
    return BY_NAME[name].title if name in BY_NAME else name


def change_behind(workspace: Workspace, entry: Entry) -> SourceChange | None:
    """None unless it is a followed rule, or a source's rewording or retirement, that waits.

    What a follower has proposed here counts too.
    """
    origin, store = entry.origin, workspace.store(entry.scope)
    is_retirement = entry.withheld == "retirement"
    is_from_a_source = is_retirement or origin.keys() & {"after", "commit", PROPOSED_FROM}
    if not (entry.is_proposed and is_from_a_source):
        return None
    earlier = store.get(str(origin.get("after")))
    ours = store.get(entry.removes or entry.supersedes) or earlier
    ours, fields = ours and latest(ours, store.get), []
    if ours and not is_retirement:
        here = wording_of(ours.to_dict())
        before = source_wording(store, earlier) if earlier else here
        there = source_wording(store, entry)
        names = dict.fromkeys([*differing(before, there), *differing(before, here)])
        fields = [
            FieldChange(name, *(_in_words(side.get(name)) for side in (before, there, here)))
            for name in sorted(names, key=lambda name: name != "text")
        ]
    by, why, commit = (one_line(str(origin.get(key) or ""), 500) for key in ("by", "why", "commit"))
    # A reason that is given already is not shown a second time.
    fields = [f for f in fields if f.name != "why" or f.before or one_line(f.there, 500) != why]
    offered = wording_of(entry.to_dict())
    lost = [f.name for f in fields if f.here not in (f.before, _in_words(offered.get(f.name)))]
    source = source_title(entry) if origin.keys() & {"repo", "source"} else "an imported file"
    heading = _heading(ours if ours and is_retirement else entry)
    if earlier and earlier.field("under") and not is_retirement and _heading(earlier) != heading:
        fields.append(FieldChange("heading", _heading(earlier), heading, _heading(earlier)))
        heading = ""
    return SourceChange(source, by, why, commit, ours, fields, lost, is_retirement, heading)


def _heading(entry: Entry) -> str:
    under = entry.field("under")
    return one_line(" > ".join(under if isinstance(under, list) else entry.headings), 200)


def _in_words(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value or "")
