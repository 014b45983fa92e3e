"""Which verdict applies to which entry. The commands, the app and MCP all go by this table."""

from collections.abc import Sequence
from typing import NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry, short
from curator_tui.model.lanes import LANES, STANDING
from curator_tui.model.names import LIVE, STATUSES, LaneName, Status, Verdict


class _Takes(NamedTuple):
    """The entries that one verdict applies to."""

    statuses: tuple[Status, ...] = LIVE
    lanes: tuple[LaneName, ...] = tuple(LANES)
    wrong_lane: str = ""
    """What to say to an entry of another lane."""
    settles: bool = True
    """Whether it also takes, in any status, an entry that branches disagree on."""


def _all_but(*lanes: LaneName) -> tuple[LaneName, ...]:
    return tuple(name for name in LANES if name not in lanes)


_NOT_REPLACED = tuple(status for status in STATUSES if status != "superseded")
_WEIGHING = _Takes(LIVE, ("observation",), "Only an observation has trust.", settles=False)

VERDICTS: dict[Verdict, _Takes] = {
    "approve": _Takes(_NOT_REPLACED),
    "reject": _Takes((*LIVE, "rejected")),
    "deprecate": _Takes((*LIVE, "deprecated")),
    "resolve": _Takes(
        (*LIVE, "resolved"),
        _all_but(*STANDING),
        "Such an entry is not resolved. Reject or deprecate it.",
    ),
    "snooze": _Takes(),
    "edit": _Takes(),
    "move": _Takes(),
    "share": _Takes(),
    "extract": _Takes(("active",), STANDING, "Only what is rendered is extracted."),
    "arrange": _Takes(LIVE, STANDING, "Only what is rendered has a place in a file."),
    "guard": _Takes(("active",), STANDING, "Only a rule has a guard.", settles=False),
    "supersede": _Takes(_NOT_REPLACED),
    "merge": _Takes(_NOT_REPLACED),
    "dismiss": _Takes(STATUSES),
    "settle": _Takes(STATUSES),
    "pin": _Takes(LIVE, _all_but("pin"), "A pin cannot be pinned.", settles=False),
    "answer": _Takes(("active",), ("note",), "Only a note is answered.", settles=False),
    "promote": _Takes(
        STATUSES, ("comment", "outcome"), "Only a comment or an outcome is promoted."
    ),
    "confirm": _WEIGHING,
    "contradict": _WEIGHING,
}


def why_not(verdict: Verdict, entry: Entry) -> str | None:
    """Why a verdict does not apply to an entry, or None if it does."""
    takes, name = VERDICTS[verdict], entry.short_id
    if verdict == "confirm" and entry.agent_verdict:
        return None
    if entry.is_purged:
        return f"{name} was purged. Write a new entry."
    if entry.is_correction:
        return _why_not_on_correction(verdict, entry)
    if verdict == "approve" and entry.status == "resolved" and entry.covered_by:
        return f"{name} is an item of {short(entry.covered_by)} already. Undo takes that back."
    if entry.is_guard_offer and entry.is_proposed and verdict == "guard":
        return None
    if entry.is_placeholder and verdict not in ("approve", "reject", "snooze", "deprecate"):
        changed = "a guard" if entry.is_guard_offer else "a file"
        changed = "its source" if entry.withheld == "retirement" else changed
        return f"{name} stands for a change to {changed}. Approve or reject it."
    if entry.is_harvested and verdict in ("supersede", "merge", "pin", "share", "arrange"):
        return f"{name} is from a transcript, and is not served. Edit it, or approve it first."
    if entry.lane not in takes.lanes:
        return f"{name} is {entry.lane_info.a_name}. {takes.wrong_lane}"
    if entry.scope == "private" and verdict in ("share", "extract", "arrange"):
        return f"{name} is private, so it is never rendered. Move it to the project first."
    if verdict == "settle" and not entry.disagreements:
        return f"No two branches disagree on {name}."
    if verdict == "pin" and entry.withheld == "flagged":
        return f"{name} is flagged, so a pin would not be served. Approve or edit it first."
    if entry.status in takes.statuses or (takes.settles and entry.disagreements):
        return None
    if entry.status == "superseded":
        return f"{name} is already replaced by {short(entry.superseded_by or '?')}. Use that one."
    if verdict == "guard" and entry.is_proposed:
        return f"{name} is only proposed. Approve it first."
    if verdict == "answer":
        return f"{name} is {entry.status}, not open."
    return f"{name} is {entry.status}. Approve it to bring it back."


def _why_not_on_correction(verdict: Verdict, entry: Entry) -> str | None:
    if verdict not in ("approve", "reject", "snooze", "edit", "resolve"):
        return f"{entry.short_id} is an audit's correction. Approve, edit or reject it."
    if verdict == "approve" and entry.scope != "project":
        return f"{entry.short_id} corrects a project's text, but is in another store. Reject it."
    is_repeated = (verdict, entry.status) in (("reject", "rejected"), ("resolve", "resolved"))
    if entry.is_proposed or verdict == "approve" or is_repeated or entry.disagreements:
        return None
    return f"{entry.short_id} is {entry.status} already. Undo takes that back."


def require(verdict: Verdict, entry: Entry) -> None:
    if reason := why_not(verdict, entry):
        raise CuratorError(reason)


def require_cover(cover: Entry, covered: Sequence[Entry]) -> None:
    """Refuse an entry that cannot be what makes these others needless."""
    name = cover.short_id
    if any(entry.id == cover.id for entry in covered):
        raise CuratorError(f"{name} cannot cover itself. Name the entry that says the same.")
    if cover.status == "superseded":
        raise CuratorError(f"{name} is replaced by {short(cover.superseded_by or '?')}. Name that.")
    if not cover.is_live:
        raise CuratorError(f"{name} is {cover.status}, so it covers nothing. Name one that holds.")
    if cover.is_placeholder or cover.is_harvested or cover.is_unrecorded or cover.is_elsewhere:
        raise CuratorError(f"{name} waits for a verdict of its own. Approve that first.")


def changes_nothing(verdict: Verdict, entry: Entry) -> bool:
    """Whether the verdict is allowed, but the entry is that way already."""
    if verdict == "approve":
        waits = entry.disagreements or entry.agent_verdict or entry.is_reworded_since_guard
        is_made = entry.is_correction and entry.status == "resolved"
        return (is_made or (entry.is_active and entry.is_verified)) and not waits
    return verdict == "share" and entry.shared


def refuse_injection(entry: Entry) -> None:
    """For a verdict that cannot leave its new text waiting in the inbox."""
    if entry.withheld == "flagged":
        raise CuratorError(f"The text {entry.flagged}, so nothing was saved. Reword it.")
