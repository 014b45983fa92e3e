"""The right pane for what a source has added, changed or withdrawn."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from textual.content import Content

from curator_tui.tui import markdown, text
from curator_tui.tui.panes import detail

if TYPE_CHECKING:
    from curator_tui.sources.changes import FieldChange, SourceChange


def words(subject: detail.Subject) -> Content:
    """The entry's words, and each side's change. Any other entry gets the usual part."""
    entry, change = subject.entry, None
    if entry.is_proposed and entry.origin and not entry.rival:
        from curator_tui.sources.changes import change_behind

        change = change_behind(subject.workspace, entry)
    if change is None:
        return detail.words(subject)
    # The parts below say what the item's sentence and the usual comparison would.
    item = subject.item if entry.flagged else subject.item._replace(detail="")
    plain = subject._replace(item=item, lookup=lambda _: None)
    is_reworded = any(f.name == "text" and f.before != f.there for f in change.fields)
    sides = [_there(change, subject, headed=is_reworded or change.is_retirement), _here(change)]
    if is_reworded:
        return text.paragraphs([*sides, *detail.warnings(plain)])
    own = markdown.styled(entry.text) if change.is_retirement else detail.words(plain)
    return text.paragraphs([own, *sides])


def _there(change: "SourceChange", subject: detail.Subject, *, headed: bool) -> Content:
    """`headed` adds the heading, for when the entry's own fields are not shown."""
    changed = (field for field in change.fields if field.before != field.there)
    rows = [row for field in changed for row in _difference(field)]
    rows += [text.fact("Under", change.heading)] if change.heading and headed else []
    by = [change.by, change.commit and f"as of {change.commit[:7]}"]
    rows += [text.fact("By", " · ".join(filter(None, by)))] if change.by else []
    if change.why and (change.ours or change.why != subject.entry.why):
        rows.append(text.fact("Why", change.why))
    if change.is_retirement:
        rows.append(text.literal("Approve retires it here too. Reject keeps it.", text.WARN))
    return text.part(f"{change.action} in {change.source}", *rows)


def _here(change: "SourceChange") -> Content | None:
    if change.verdict_here:
        return text.part("Here", text.literal(change.verdict_here, text.WARN), in_view=True)
    changed = (field for field in change.fields if field.before != field.here)
    rows = [_label(f) + text.compared(f.before, f.here or "none")[1] for f in changed]
    if change.lost:
        said = f"Approving gives up the {' and '.join(change.lost)} that you have here."
        rows.append(text.literal(said, text.WARN))
    elif rows:
        rows.append(text.literal("Approving keeps this.", text.MUTED))
    return text.part("Changed here too", *rows, in_view=True) if rows else None


def _label(field: "FieldChange") -> Content:
    return text.literal("" if field.name == "text" else f"{field.name.capitalize()}: ", text.MUTED)


def _difference(field: "FieldChange") -> Iterator[Content]:
    label, (old, new) = _label(field), text.compared(field.before, field.there)
    if field.before:
        yield text.hanging(text.literal("- ", text.BAD), label + old)
    if field.there:
        yield text.hanging(text.literal("+ ", text.GOOD), label + new)
