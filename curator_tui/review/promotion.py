"""Making a decision, a fact or an anti-pattern out of a comment."""

import re
from collections.abc import Mapping

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lane import Lane, Values
from curator_tui.model.lanes import ANTI_PATTERN, DECISION, FACT, Comment, Outcome
from curator_tui.review.applicability import require
from curator_tui.review.comments import without_prefix
from curator_tui.review.receipts import Receipt
from curator_tui.review.writes import write
from curator_tui.store.workspace import Workspace

TARGETS = (DECISION, FACT, ANTI_PATTERN)


def suggested_lane(comment: Entry) -> Lane:
    kind = Comment.kind.of(comment)
    if kind in ("error", "blocker") or Outcome.success.of(comment) is False:
        return ANTI_PATTERN
    return DECISION if kind == "decision" else FACT


def drafted(comment: Entry, lane: Lane) -> Values:
    """As much of the new entry as the comment gives."""
    issue = Comment.issue.of(comment)
    text = Outcome.strategy.of(comment) or without_prefix(comment.text)
    where = f"in {issue}" if issue else "in an earlier task"
    if lane is FACT:
        return {"text": text, "source": issue}
    if split := re.fullmatch(r"(?s)(.{8,}?),? (?:because|since|due to) (.+)", text):
        return {"text": split[1], "why": split[2]}
    happened = "Decided" if lane is DECISION else "It went wrong"
    return {"text": text, "why": Outcome.error.of(comment) or f"{happened} {where}."}


def promote(
    workspace: Workspace, comment: Entry, lane: Lane, given: Mapping[str, object], *, approve: bool
) -> Receipt:
    """The comment stays as it is; the new entry names it as its evidence."""
    require("promote", comment)
    if lane not in TARGETS:
        raise CuratorError("A comment is promoted to a decision, a fact or an anti-pattern.")
    values = drafted(comment, lane) | dict(given)
    link: Values = {"evidence": [comment.id]}
    return write(
        workspace,
        lane,
        values,
        scope=comment.scope,
        approve=approve,
        screened=True,
        verb="promote",
        kept=link,
    )
