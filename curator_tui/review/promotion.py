"""Making a decision, a fact or an anti-pattern out of a comment."""

import re
from collections.abc import Mapping
from typing import Any

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Lane, Values
from curator_tui.model.lanes import ANTI_PATTERN, DECISION, FACT
from curator_tui.review.comments import without_prefix
from curator_tui.review.receipts import Receipt
from curator_tui.review.writes import write
from curator_tui.store.workspace import Workspace

TARGETS = (DECISION, FACT, ANTI_PATTERN)


def why_not(entry: Entry) -> str | None:
    if entry["lane"] in ("comment", "outcome") and not entry.get("purged"):
        return None
    return f"{entry.short_id} is {entry.lane.a_name}. Only a comment or an outcome is promoted."


def suggested_lane(comment: Entry) -> Lane:
    if comment.get("kind") in ("error", "blocker") or comment.get("success") is False:
        return ANTI_PATTERN
    return DECISION if comment.get("kind") == "decision" else FACT


def drafted(comment: Entry, lane: Lane) -> Values:
    """As much of the new entry as the comment gives."""
    text = comment.get("strategy") or without_prefix(comment.text)
    where = f"in {comment['issue']}" if comment.get("issue") else "in an earlier task"
    if lane is FACT:
        return {"text": text, "source": comment.get("issue")}
    if split := re.fullmatch(r"(?s)(.{8,}?),? (?:because|since|due to) (.+)", text):
        return {"text": split[1], "why": split[2]}
    happened = "Decided" if lane is DECISION else "It went wrong"
    return {"text": text, "why": comment.get("error") or f"{happened} {where}."}


def promote(
    workspace: Workspace, comment: Entry, lane: Lane, given: Mapping[str, Any], *, approve: bool
) -> Receipt:
    """The comment stays as it is; the new entry names it as its evidence."""
    if reason := why_not(comment):
        raise CuratorError(reason)
    if lane not in TARGETS:
        raise CuratorError("A comment is promoted to a decision, a fact or an anti-pattern.")
    values, link = drafted(comment, lane) | dict(given), {"evidence": [comment.id]}
    return write(
        workspace, lane, values, scope=comment["scope"], approve=approve, verb="promote", kept=link
    )
